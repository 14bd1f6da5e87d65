"""Trains and scores one cell."""

import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import torch

from msvcl_core.analysis.device import fast_precision
from msvcl_core.analysis.weights import Network, build_networks
from msvcl_training.ablation import examples, records, scoring
from msvcl_training.ablation.budget import searched_percent, steps_of
from msvcl_training.ablation.cells import Cell
from msvcl_training.ablation.holdout import labelled_patients
from msvcl_training.ablation.methods import WITH_BACKBONE
from msvcl_training.ablation.records import CellResult, GridPlan
from msvcl_training.ablation.resources import LANDMARKS, GridResources
from msvcl_training.ablation.rivals.bigaug import BigAug
from msvcl_training.ablation.rivals.diversification import DomainDiversification
from msvcl_training.ablation.rivals.eisnet import EISNet
from msvcl_training.engine.task import Task
from msvcl_training.evaluation.history import read_losses
from msvcl_training.tasks.breasts import Candidate, labelled_candidates, mine_candidates
from msvcl_training.tasks.stage import Finetuning

RIVALS: dict[str, Callable[[Any], Task[Any]]] = {
    "bigaug": BigAug,
    "dd": DomainDiversification,
    "eisnet": EISNet,
}


class CellFinetuning(Finetuning):
    def __init__(self, resources: GridResources, cell: Cell, plan: GridPlan) -> None:
        run = resources.cell_run(cell, steps_of(cell, plan.steps, plan.preset))
        breasts = run.training
        if not cell.all_tasks:
            patients = labelled_patients([breast.sample for breast in breasts], cell.percent, cell.seed)
            breasts = [breast for breast in breasts if breast.image.patient in patients]
        super().__init__(run, resources.source(cell.recipe.finetunes_on_styles), breasts)
        self.resources = resources
        self.searched_percent = searched_percent(plan.steps, plan.preset, plan.images["boxed"])
        if rival := cell.recipe.rival:
            for stage in WITH_BACKBONE:
                self.tasks[stage] = partial(lambda make: RIVALS[rival](make()), self.tasks[stage])

    @cached_property
    def candidates(self) -> list[Candidate]:
        samples = [breast.sample for breast in self.breasts]
        patients = labelled_patients(samples, self.searched_percent, self.run.preset.seed)
        searched = [one for one in self.breasts if one.sample.annotated and one.image.patient in patients]
        others = set(self.breasts) - set(searched)
        mined = mine_candidates(self.trained_detector(), searched, self.run.cache)
        return mined + [
            one for breast in self.breasts if breast in others for one in labelled_candidates(breast)
        ]

    def ready(
        self, stage: str, build: Callable[[], Network], precision: torch.dtype | None = None
    ) -> Network:
        if stage == LANDMARKS:
            return self.resources.known_landmarks  # type: ignore[return-value]
        return super().ready(stage, build, precision)


def train_cell(resources: GridResources, cell: Cell, plan: GridPlan) -> None:
    """Leaves its figures, and none of its weights."""
    started = time.monotonic()
    finetuning = CellFinetuning(resources, cell, plan)
    run = finetuning.run
    if cell.all_tasks:
        networks = build_networks(run.architecture, finetuning.all_weights().__getitem__)
        networks.make_fast(run.device, fast_precision(run.device))
        validation, held = scoring.all_tasks(
            replace(networks, landmarks=resources.known_landmarks), run, resources.scored
        )
    else:
        validation, held = scoring.detector_alone(finetuning.trained_detector(), run, resources.scored)
    result = CellResult(
        plan=plan.id,
        cell=cell,
        losses=read_losses(run.folder.path),
        scores=scoring.by_vendor(held),
        validation=scoring.scores_of(validation),
        examples=examples.results_on(resources.scored, held) if cell.all_tasks else {},
        features=scoring.start_features(run, resources.scored) if cell.all_tasks else None,
        seconds=round(time.monotonic() - started, 1),
    )
    records.write(records.cell_file(resources.out, cell), result)
    shutil.rmtree(run.folder.path)
