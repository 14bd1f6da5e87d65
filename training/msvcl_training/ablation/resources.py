"""What one worker keeps for all its cells: the pictures, and the stages that cells share."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import torch
from filelock import FileLock

from msvcl_core.analysis.weights import Weights
from msvcl_core.networks.settings import Architecture
from msvcl_training.ablation import landmarks
from msvcl_training.ablation.cells import Cell
from msvcl_training.ablation.holdout import Holdout
from msvcl_training.ablation.methods import RECIPES
from msvcl_training.augment.source import PatchSource
from msvcl_training.engine.cache import PictureCache
from msvcl_training.engine.run import Run
from msvcl_training.engine.run_folder import Plan, RunFolder
from msvcl_training.preset import Preset
from msvcl_training.pretrain.stage import train_backbone
from msvcl_training.styles.stage import known_styles, patch_source, train_styles
from msvcl_training.tasks.stage import Finetuning

CACHE_FOLDER, STAGES_FOLDER = "cache", "stages"
STYLES, LANDMARKS, TRIAL = "styles", "landmarks", "trial"


class BorrowingFolder(RunFolder):
    """Takes some finished stages from other folders."""

    lenders: Mapping[str, RunFolder] = {}

    def finished(self, stage: str) -> Weights | None:
        return self.lenders[stage].finished(stage) if stage in self.lenders else super().finished(stage)


class GridResources:
    def __init__(
        self, out: Path, holdout: Holdout, preset: Preset, architecture: Architecture, device: torch.device
    ) -> None:
        self.out, self.preset, self.architecture, self.device = out, preset, architecture, device
        # Two caches, so that no stage can reach a scored image, whatever split it draws from.
        self.learning, self.scored = (
            PictureCache(samples, out / CACHE_FOLDER, architecture.pixel_mm, device)
            for samples in (holdout.learning, holdout.scored)
        )
        self.steps: dict[str, int] = {}  # of each stage, once the grid is planned

    def path(self, name: str) -> Path:
        return self.out / STAGES_FOLDER / name

    def shared_run(self, name: str) -> Run:
        """Styles and landmarks depend on no method, and are trained with the first seed alone."""
        return self._run(name, RECIPES["random"].applied(self.preset, self.preset.seed), self.steps, {})

    def start_run(self, cell: Cell) -> Run:
        recipe = next(recipe for recipe in RECIPES.values() if recipe.start == cell.recipe.start)
        return self._run(cell.start_name, recipe.applied(self.preset, cell.seed), self.steps, {})

    def cell_run(self, cell: Cell, steps: Mapping[str, int]) -> Run:
        lenders = {LANDMARKS: self._landmarks_folder} if cell.all_tasks else {}
        if cell.recipe.start.pretrained:
            lenders["pretrain"] = self.start_run(cell).folder
        return self._run(cell.name, cell.recipe.applied(self.preset, cell.seed), steps, lenders)

    def source(self, styled: bool) -> PatchSource:
        return self._styled_source if styled else PatchSource(self.learning)

    def train_styles(self) -> None:
        train_styles(self.shared_run(STYLES))
        self.source(styled=True)

    def train_landmarks(self) -> None:
        run = self.shared_run(LANDMARKS)
        weights = Finetuning(run, self.source(styled=False)).weights(LANDMARKS)
        landmarks.locate_all(weights, (self.learning, self.scored), self.path(LANDMARKS))

    def train_start(self, cell: Cell) -> None:
        train_backbone(self.start_run(cell), self.source(cell.recipe.start.styled))

    @cached_property
    def known_landmarks(self) -> landmarks.KnownLandmarks:
        return landmarks.KnownLandmarks((self.learning, self.scored), self.path(LANDMARKS))

    @cached_property
    def _landmarks_folder(self) -> RunFolder:
        return self.shared_run(LANDMARKS).folder

    @cached_property
    def _styled_source(self) -> PatchSource:
        run = self.shared_run(STYLES)
        return patch_source(run, known_styles(run))

    def _run(
        self, name: str, preset: Preset, steps: Mapping[str, int], lenders: Mapping[str, RunFolder]
    ) -> Run:
        plan = Plan(preset=preset, data="", parent=None)  # the grid's own plan has checked the data
        with FileLock(self.out / STAGES_FOLDER / "opening.lock"):  # Windows cannot replace a file in use
            folder = BorrowingFolder(self.path(name), plan, (), self.device)
        folder.plan.steps.update(steps)
        folder.lenders = lenders
        return Run(folder, self.learning, self.architecture, None)
