"""What `ablate` was asked to do. It is small, and goes to each worker."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msvcl_training.ablation.cells import Cell
from msvcl_training.preset import Preset


@dataclass(frozen=True)
class GridRequest:
    data: Sequence[Path]
    unseen: Sequence[str]
    out: Path
    preset: Preset
    grid: Sequence[Cell]  # the whole of it, which the time budget is for
    cells: Sequence[Cell]  # those to train here
    workers: int
    device: str | None
    plan_only: bool
    started: float = field(default_factory=time.time)
