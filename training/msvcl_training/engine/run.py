"""Everything that the stages of one run share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from msvcl_core.analysis.manifest import Manifest, read_manifest
from msvcl_core.analysis.weights import Weights, read_weights
from msvcl_core.atomic import PARTIAL
from msvcl_core.errors import UserError
from msvcl_core.home import active_model
from msvcl_core.networks.settings import Architecture
from msvcl_core.splits import Split
from msvcl_training.data.review import with_reviews
from msvcl_training.engine import atomic, processes
from msvcl_training.engine.cache import CachedBreast, PictureCache, digest
from msvcl_training.engine.run_folder import MODEL_FOLDER, PLAN_FILE, Plan, RunFolder
from msvcl_training.preset import Preset
from msvcl_training.samples import Sample


@dataclass(frozen=True)
class Parent:
    """The model that a run continues from."""

    folder: Path
    manifest: Manifest

    def weights(self, name: str) -> Weights:
        return read_weights(self.folder, self.manifest, name)


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    cache: PictureCache
    architecture: Architecture
    parent: Parent | None

    @property
    def preset(self) -> Preset:
        return self.folder.plan.preset

    @property
    def device(self) -> torch.device:
        return self.cache.device

    @property
    def training(self) -> list[CachedBreast]:
        return self.cache.split(Split.TRAIN)

    @property
    def validation(self) -> list[CachedBreast]:
        return self.cache.split(Split.VAL)


def parent_for(preset: Preset, folder: Path | None) -> Parent | None:
    folder = folder or (active_model() if preset.start == "active" else None)
    return Parent(folder, read_manifest(folder)) if folder else None


@contextmanager
def open_run(
    samples: Sequence[Sample],
    out: Path,
    preset: Preset,
    stages: Sequence[str],
    parent: Parent | None,
    device: torch.device,
) -> Iterator[Run]:
    """`stages` are those that will be trained, in order. Test images are never even cached."""
    architecture = _architecture(preset, parent)
    if parent and parent.folder.resolve().is_relative_to(out.resolve()):
        raise UserError(f"{parent.folder} lies in {out}, and would be replaced. Choose another --out.")
    if (out / MODEL_FOLDER).exists() and not (out / PLAN_FILE).exists():
        raise UserError(
            f"{out / MODEL_FOLDER} is not from a run, and would be replaced. Choose another --out."
        )
    samples = with_reviews([sample for sample in samples if sample.split is not Split.TEST])
    plan = Plan(
        preset=preset, data=_fingerprint(samples, preset), parent=parent.manifest.version if parent else None
    )
    lock = FileLock(out / "run.lock", timeout=0)
    processes.by_leader(lambda: _claim(out, lock))
    try:
        folder = RunFolder(out, plan, [stage for stage in stages if getattr(preset, stage)], device)
        cache = processes.leader_first(
            lambda: PictureCache(samples, out / "cache", architecture.pixel_mm, device)
        )
        if not cache.split(Split.TRAIN):
            raise UserError("No usable image is in the train split. Add some, or change the split column.")
        yield Run(folder, cache, architecture, parent)
    finally:
        lock.release()


def _architecture(preset: Preset, parent: Parent | None) -> Architecture:
    chosen = parent.manifest.architecture if parent else preset.architecture
    masses_of = preset.architecture if preset.masses.anew else chosen
    if chosen is None or masses_of is None:
        raise UserError(f"The preset {preset.name} has no architecture. Add one, or continue --from a model.")
    detector = chosen.detector
    if preset.detector.min_score is not None:
        detector = detector.model_copy(update={"min_score": preset.detector.min_score})
    return chosen.model_copy(update={"masses": masses_of.masses, "detector": detector})


def _claim(out: Path, lock: FileLock) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise UserError(f"Another run is using {out}. Wait for it, or choose another --out.") from error
    except OSError as error:
        raise atomic.cannot_write(out, error) from error
    for left_by_a_kill in out.glob(f"*/*{PARTIAL}"):
        left_by_a_kill.unlink()


def _fingerprint(samples: Sequence[Sample], preset: Preset) -> str:
    """Free of folder names, so that a run can move to another machine with its data."""
    return digest(
        (
            *(one.image.path.name, _size(one.image.path), one.landmarks and _size(one.landmarks)),
            *(one.image.vendor, one.image.side, one.image.view, one.image.spacing),
            *(one.split, one.annotated, one.density, one.masses),
            *filter(None, (one.review, one.breast_birads, one.breast_malignant)),
            *filter(None, (one.places, one.groups_annotated) if preset.groups else ()),
        )
        for one in samples
    )


def _size(file: Path) -> int:
    return file.stat().st_size if file.is_file() else 0  # a member of a ZIP is no file
