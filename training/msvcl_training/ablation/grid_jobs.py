"""The jobs of a grid, and what each needs before it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch

from msvcl_core.imaging import look
from msvcl_core.networks import landmarks
from msvcl_core.networks.settings import Architecture
from msvcl_training.ablation import examples
from msvcl_training.ablation.cells import Cell
from msvcl_training.ablation.holdout import Holdout
from msvcl_training.ablation.job_board import GridJob
from msvcl_training.ablation.records import GridPlan, cell_file
from msvcl_training.ablation.resources import CACHE_FOLDER, LANDMARKS, STYLES, GridResources
from msvcl_training.ablation.training import train_cell
from msvcl_training.engine import atomic
from msvcl_training.engine.cache import PictureCache
from msvcl_training.tasks import skin_line

IMAGES_PER_JOB = 100
DONE = "done"


def decoding_jobs(
    out: Path, holdout: Holdout, architecture: Architecture, device: torch.device
) -> list[GridJob]:
    cache, samples = out / CACHE_FOLDER, holdout.learning + holdout.scored

    def decode(first: int) -> None:
        PictureCache(samples[first : first + IMAGES_PER_JOB], cache, architecture.pixel_mm, device)

    firsts = range(0, len(samples), IMAGES_PER_JOB)
    return [_marked(cache / "jobs" / f"images-{first}", partial(decode, first)) for first in firsts]


def resampling_jobs(resources: GridResources) -> list[GridJob]:
    """One for each pixel size in use, so that no two workers write the same file."""
    architecture = resources.architecture
    networks = (architecture.detector, architecture.masses, architecture.density, resources.preset.pretrain)
    both = {*(network.pixel_mm for network in networks), landmarks.PIXEL_MM}
    in_training = {architecture.generator.pixel_mm, skin_line.PIXEL_MM, look.PIXEL_MM}
    return [
        _marked(resources.out / CACHE_FOLDER / "jobs" / f"{name}-{mm:g}mm", partial(pictures.at, mm))
        for name, pictures, sizes_mm in (
            ("learning", resources.learning, both | in_training),
            ("scored", resources.scored, both | {examples.PIXEL_MM}),
        )
        for mm in sorted(sizes_mm)
    ]


def cell_job(resources: GridResources, cell: Cell, plan: GridPlan) -> GridJob:
    recipe, styles = cell.recipe, _marked(resources.path(STYLES), resources.train_styles)
    needs = [styles] if recipe.finetunes_on_styles else []
    if cell.all_tasks:
        needs.append(_marked(resources.path(LANDMARKS), resources.train_landmarks))
    if recipe.start.pretrained:
        before = [styles] if recipe.start.styled else []
        needs.append(_marked(resources.path(cell.start_name), partial(resources.train_start, cell), before))
    return GridJob(
        cell.name, cell_file(resources.out, cell), partial(train_cell, resources, cell, plan), needs
    )


def _marked(folder: Path, run: Callable[[], object], needs: Sequence[GridJob] = ()) -> GridJob:
    def run_and_mark() -> None:
        run()
        atomic.write(folder / DONE, b"")

    return GridJob(folder.name, folder / DONE, run_and_mark, needs)
