"""Times a few steps of every stage, on a few images, before the grid starts."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import torch

from msvcl_core.analysis.device import fast_precision
from msvcl_core.analysis.weights import Weights, build_networks
from msvcl_training.ablation.methods import RECIPES
from msvcl_training.ablation.records import Timing
from msvcl_training.ablation.resources import TRIAL, GridResources
from msvcl_training.augment.source import PatchSource
from msvcl_training.engine.cache import CachedBreast, breast_pairs
from msvcl_training.engine.loop import Trainer
from msvcl_training.engine.run import Run
from msvcl_training.engine.run_folder import Plan, RunFolder
from msvcl_training.engine.task import Task
from msvcl_training.model.calibrate import observe_cases
from msvcl_training.pretrain.stage import train_backbone
from msvcl_training.styles.stage import train_styles
from msvcl_training.tasks.stage import Finetuning

EACH = 2  # images with each kind of label
TIMED_IMAGES = 16


class TrialFolder(RunFolder):
    """Measures a stage instead of training it."""

    def __init__(self, resources: GridResources, plan: Plan) -> None:
        super().__init__(resources.path(TRIAL) / "timing", plan, (), resources.device)
        self.step: dict[str, float] = {}
        self.setup: dict[str, float] = {}
        self._weights: dict[str, Weights] = {}

    def finished(self, stage: str) -> Weights | None:
        return self._weights.get(stage)

    def train(self, stage: str, make_task: Callable[[], Task[Any]]) -> Weights:
        if stage not in self._weights:
            started = time.monotonic()
            trainer = Trainer(stage, make_task(), getattr(self.plan.preset, stage), 0, self.device)
            self.setup[stage] = time.monotonic() - started
            self.step[stage] = trainer.seconds_per_step()
            self._weights[stage] = {name: value.cpu() for name, value in trainer.kept.items()}
        return self._weights[stage]


def measure(resources: GridResources) -> Timing:
    # From random weights, which take as long and need no download.
    preset = RECIPES["simclr-scratch"].applied(resources.preset, 0)
    folder = TrialFolder(resources, Plan(preset=preset, data="", parent=None))
    run, source = (
        Run(folder, resources.learning, resources.architecture, None),
        PatchSource(resources.learning),
    )
    finetuning = Finetuning(run, source, _few(run.training))
    train_styles(run)
    train_backbone(run, source)
    networks = build_networks(run.architecture, finetuning.all_weights().__getitem__)
    networks.make_fast(run.device, fast_precision(run.device))
    timed = run.training[:: math.ceil(len(run.training) / TIMED_IMAGES)]
    for _ in range(2):  # the first pass also plans the device's kernels
        started = time.monotonic()
        observe_cases(networks, run.cache, timed)
    image = (time.monotonic() - started) / len(timed)
    torch.cuda.empty_cache()
    return Timing(step=folder.step, setup=folder.setup, image=image)


def _few(breasts: Sequence[CachedBreast]) -> list[CachedBreast]:
    linked = [
        one
        for cc, mlo in breast_pairs(breasts)
        if cc.sample.lesions & mlo.sample.lesions
        for one in (cc, mlo)
    ]
    boxed = [one for one in breasts if one.sample.annotated and one.sample.masses]
    rated = [one for one in breasts if any(mass.categories for mass in one.sample.masses)]
    graded = [one for one in breasts if one.sample.density]
    return list(dict.fromkeys(one for kind in (linked, boxed, rated, graded) for one in kind[:EACH]))
