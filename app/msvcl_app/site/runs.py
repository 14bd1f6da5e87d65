"""A training run that the window started. All that is known of it is in its folder."""

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msvcl_app.durable import Stored
from msvcl_app.site.data_set import Exported, export, site_labels, with_unlabelled
from msvcl_app.site.job import Job
from msvcl_app.site.pseudonyms import site_folder
from msvcl_core.analysis.manifest import MANIFEST_FILE
from msvcl_core.comparison import COMPARISON_FILE
from msvcl_core.errors import UserError
from msvcl_core.tables.images import IMAGE_TABLE

_ORDER_FILE = "order.json"


class _Order(Stored):
    parent: Path = Path()
    minutes: int = 0
    device: str | None = None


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
        self.training, self.comparing = Job(folder, "training"), Job(folder, "comparing")

    @property
    def busy(self) -> bool:
        return self.training.running or self.comparing.running

    @property
    def trained(self) -> bool:
        return (self.model / MANIFEST_FILE).exists() and not self.training.running

    @property
    def comparison_failed(self) -> bool:
        ended = bool(self.comparing.said) and not self.comparing.running
        return ended and not (self.folder / COMPARISON_FILE).exists()

    def stages(self) -> list[Stage]:
        """Those that have begun, in order."""
        steps = json.loads(_text(self._out / "plan.json") or "{}").get("steps", {})
        return [Stage(name, count, self._losses(name)) for name, count in steps.items()]

    def train(self) -> None:
        """Starts it, or resumes it."""
        order, own = self._order(), site_folder() / "preset.toml"
        self._start(
            self.training,
            *("run", self._data, "--out", self._out, "--from", order.parent),
            *("--preset", own.absolute() if own.exists() else "site", "--minutes", str(order.minutes)),
        )

    def compare(self, old: Path) -> None:
        (self.folder / COMPARISON_FILE).unlink(missing_ok=True)
        self._start(self.comparing, "compare", old.absolute(), self.model, self._data, "--out", self.folder)

    def _start(self, job: Job, *arguments: str | Path) -> None:
        require_idle()
        device = self._order().device
        job.start(*arguments, *(("--device", device) if device else ()))

    def _order(self) -> _Order:
        return _Order.load(self.folder / _ORDER_FILE)

    def _losses(self, stage: str) -> list[tuple[int, float]]:
        lines = map(json.loads, _text(self._out / "losses" / f"{stage}.jsonl").splitlines())
        return [(line.pop("step"), sum(line.values())) for line in lines]


def latest_run() -> SiteRun | None:
    orders = sorted((site_folder().absolute() / "runs").glob(f"*/{_ORDER_FILE}"))
    return SiteRun(orders[-1].parent) if orders else None


def require_idle() -> None:
    if (run := latest_run()) and run.busy:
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
    before, site = latest_run(), site_folder().absolute()
    folder = site / "runs" / f"{int(before.folder.name) + 1 if before else 1:05}"
    exported = export(
        with_unlabelled(site_labels(), unlabelled), folder / "data", site / "pictures", progress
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
