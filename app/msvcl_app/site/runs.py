"""A training run that the window started. All that is known of it is in its folder."""

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from msvcl_app.durable import Stored
from msvcl_app.site.data_set import Exported, export, site_labels, with_unlabelled
from msvcl_app.site.folders import pictures_folder, site_folder
from msvcl_app.site.process import ComparingProcess, TrainerProcess
from msvcl_core.analysis.manifest import MANIFEST_FILE
from msvcl_core.errors import UserError
from msvcl_core.tables.images import IMAGE_TABLE

_ORDER_FILE = "order.json"


class _Order(Stored):
    parent: Path = Path()
    minutes: int = 0
    device: str | None = None


class Phase(Enum):
    TRAINING = "Preparing the images"
    STOPPED = "Stopped"
    FAILED = "The run ended early. Its last words are below."
    READY = "The new model is ready. It is not used until you activate it."
    COMPARING = "Comparing the models on the held-out cases"
    COMPARISON_FAILED = "The comparison ended early. Its last words are below."

    @property
    def busy(self) -> bool:
        return self in (Phase.TRAINING, Phase.COMPARING)

    @property
    def unfinished(self) -> bool:
        return self in (Phase.STOPPED, Phase.FAILED)

    @property
    def has_model(self) -> bool:
        return self in (Phase.READY, Phase.COMPARISON_FAILED)


@dataclass(frozen=True)
class Stage:
    name: str
    steps: int
    losses: list[tuple[int, float]]  # step, and the sum of its terms

    @property
    def done(self) -> int:
        return self.losses[-1][0] if self.losses else 0


class SiteRun:
    def __init__(self, folder: Path) -> None:
        self.folder, self._out = folder, folder / "run"
        self.model, self._data = self._out / "model", folder / "data" / IMAGE_TABLE
        self.training, self.comparing = TrainerProcess(folder, "training"), ComparingProcess(folder)

    @property
    def phase(self) -> Phase:
        if self.training.running:
            return Phase.TRAINING
        if self.comparing.running:
            return Phase.COMPARING
        if (self.model / MANIFEST_FILE).exists():
            return Phase.COMPARISON_FAILED if self.comparing.failed else Phase.READY
        return Phase.STOPPED if self.training.stopped else Phase.FAILED

    def stages(self) -> list[Stage]:
        """Those that have begun, in order."""
        steps = json.loads(_text(self._out / "plan.json") or "{}").get("steps", {})
        return [Stage(name, count, self._losses(name)) for name, count in steps.items()]

    def train(self) -> None:
        """Starts it, or resumes it."""
        require_idle()
        order, own = self._order(), site_folder() / "preset.toml"
        self.training.start(
            *("run", self._data, "--out", self._out, "--from", order.parent),
            *("--preset", own if own.exists() else "site", "--minutes", str(order.minutes)),
            device=order.device,
        )

    def compare(self, old: Path) -> None:
        require_idle()
        self.comparing.compare(old.absolute(), self.model, self._data, device=self._order().device)

    def _order(self) -> _Order:
        return _Order.load(self.folder / _ORDER_FILE)

    def _losses(self, stage: str) -> list[tuple[int, float]]:
        lines = map(json.loads, _text(self._out / "losses" / f"{stage}.jsonl").splitlines())
        return [(line.pop("step"), sum(line.values())) for line in lines]


def all_runs() -> list[SiteRun]:
    """The latest comes first."""
    orders = sorted((site_folder() / "runs").glob(f"*/{_ORDER_FILE}"), reverse=True)
    return [SiteRun(order.parent) for order in orders]


def latest_run() -> SiteRun | None:
    return next(iter(all_runs()), None)


def require_idle() -> None:
    if (run := latest_run()) and run.phase.busy:
        raise UserError("A run is still working. Wait for it, or stop it.")


def new_run(
    parent: Path,
    minutes: int,
    unlabelled: Sequence[Path],
    device: str | None,
    progress: Callable[[int], object],
) -> Exported:
    """Starts a run on its own copy of the labels, so that it can resume whatever is read meanwhile."""
    require_idle()
    before = latest_run()
    folder = site_folder() / "runs" / f"{int(before.folder.name) + 1 if before else 1:05}"
    exported = export(
        with_unlabelled(site_labels(), unlabelled), folder / "data", pictures_folder(), progress
    )
    _Order(parent=parent.absolute(), minutes=minutes, device=device).save(folder / _ORDER_FILE)
    SiteRun(folder).train()
    if before:
        shutil.rmtree(before.folder / "run" / "cache", ignore_errors=True)
    return exported


def _text(file: Path) -> str:
    try:
        return file.read_text("utf-8")
    except (FileNotFoundError, PermissionError):  # not yet written, or being replaced on Windows
        return ""
