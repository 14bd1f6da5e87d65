"""Fine-tunes the five networks, each from the start backbone or from the parent."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import torch

from msvcl_core.analysis.device import fast_precision, make_fast
from msvcl_core.analysis.weights import Network, Weights, with_weights
from msvcl_core.errors import UserError
from msvcl_core.networks.density import DensityNetwork
from msvcl_core.networks.detector import Detector
from msvcl_core.networks.landmarks import LandmarkNetwork
from msvcl_core.networks.masses import MassNetwork
from msvcl_core.networks.matcher import Matcher
from msvcl_training.augment.source import PatchSource
from msvcl_training.engine.cache import CachedBreast
from msvcl_training.engine.progress import say
from msvcl_training.engine.run import Run
from msvcl_training.engine.task import Task
from msvcl_training.pretrain.stage import load_start, mass_start_weights, start_weights
from msvcl_training.tasks.breasts import Candidate, mine_bags, mine_candidates
from msvcl_training.tasks.density import DensityTask
from msvcl_training.tasks.detection import DetectionTask
from msvcl_training.tasks.landmarks import LandmarkTask
from msvcl_training.tasks.mass_examples import MassExamples
from msvcl_training.tasks.masses import MassTask
from msvcl_training.tasks.matching import MatchingTask, has_linked_lesions

STAGES = ("detector", "landmarks", "masses", "matcher", "density")
NEEDS = {
    "detector": "boxes on an image with annotated = yes",
    "landmarks": "landmark masks",
    "masses": "masses or breasts with a BI-RADS rating",
    "matcher": "lesions with the same id in CC and MLO",
    "density": "densities",
}


def unlabelled_stages(run: Run) -> list[str]:
    """Those that keep the parent's weights. Raises UserError if there is no parent to keep them from."""
    breasts = run.training
    labelled = {
        "detector": any(breast.sample.annotated and breast.sample.masses for breast in breasts),
        # Labels from geometry can start a network, but teach nothing to one that already learnt from them.
        "landmarks": run.parent is None or any(breast.sample.landmarks for breast in breasts),
        "masses": any(mass.categories for breast in breasts for mass in breast.sample.masses)
        or (run.parent is not None and _has_both_outcomes(breasts)),
        "matcher": has_linked_lesions(breasts),
        "density": any(breast.sample.density for breast in breasts),
    }
    missing = [stage for stage in STAGES if not labelled[stage]]
    if missing and run.parent is None:
        needs = "; ".join(NEEDS[stage] for stage in missing)
        raise UserError(f"The train split lacks {needs}. Add these labels, or continue --from a model.")
    if run.preset.masses.anew and {"masses", "matcher"} & set(missing):
        raise UserError(
            f"A new mass network needs {NEEDS['masses']}, and {NEEDS['matcher']}. Add these labels."
        )
    return missing


def _has_both_outcomes(breasts: Sequence[CachedBreast]) -> bool:
    """Breasts of one outcome alone would only teach the network to say that one."""
    return {True, False} <= {breast.sample.breast_malignant for breast in breasts}


def _patients_teaching(stage: str, breasts: Sequence[CachedBreast]) -> int:
    label = stage if stage in ("landmarks", "density") else "masses"
    teaching = [breast for breast in breasts if getattr(breast.sample, label)]
    if stage == "masses":
        teaching += [breast for breast in breasts if breast.sample.breast_malignant]
    return len({breast.image.patient for breast in teaching})


class Finetuning:
    """`weights(stage)` trains that stage, and any that it needs, unless the run's folder holds it."""

    def __init__(self, run: Run, source: PatchSource, breasts: Sequence[CachedBreast] | None = None) -> None:
        self.run, self.source, self.breasts = run, source, breasts or run.training
        self.kept = sorted({*unlabelled_stages(run), *(run.preset.keep if run.parent else ())})
        self.tasks: dict[str, Callable[[], Task[Any]]] = {
            "detector": self._detection,
            "landmarks": self._landmarks,
            "masses": self._masses,
            "matcher": self._matching,
            "density": self._density,
        }

    def all_weights(self) -> dict[str, Weights]:
        for stage in unlabelled_stages(self.run):
            say(f"The {stage} network keeps the parent's weights: there are no {NEEDS[stage]}.")
        return {stage: self.weights(stage) for stage in STAGES}

    def weights(self, stage: str) -> Weights:
        if self.run.parent and stage in self.kept:
            return self.run.parent.weights(stage)
        trained = self.run.folder.train(stage, self.tasks[stage])
        if not (self.run.parent and self.run.preset.parent_patients) or self._is_new(stage):
            return trained
        # A few patients teach mostly their own accidents, so the weights go only part of the way.
        patients = _patients_teaching(stage, self.breasts)
        share = patients / (patients + self.run.preset.parent_patients)
        parents = self.run.parent.weights(stage)
        return {
            name: parents[name].to(value.dtype).lerp(value, share) if value.is_floating_point() else value
            for name, value in trained.items()
        }

    def trained_detector(self) -> Detector:
        return self._ready("detector", lambda: Detector(self.run.architecture.detector))

    def _detection(self) -> DetectionTask:
        schedule = self.run.preset.detector
        network, parent = self._start(
            "detector", lambda: Detector(self.run.architecture.detector, schedule.drop)
        )
        load_start(network.backbone, start_weights(self.run))
        annotated = [breast for breast in self.breasts if breast.sample.annotated]
        return DetectionTask(network, annotated, self.source, schedule, parent)

    def _landmarks(self) -> LandmarkTask:
        network, _ = self._start("landmarks", LandmarkNetwork)
        return LandmarkTask(network, self.breasts, self.source, self.run.preset.landmarks)

    def _masses(self) -> MassTask:
        schedule, candidates = self.run.preset.masses, self._candidates
        network, parent = self._start(
            "masses", lambda: MassNetwork(self.run.architecture.masses, schedule.drop)
        )
        if parent is None:
            load_start(network.backbone, mass_start_weights(self.run))
        implanter = self.source.implanter(self.breasts, network.settings.pixel_mm, schedule.implants)
        examples = MassExamples(candidates, mine_bags(self._miner, self.breasts, self.run.cache), implanter)
        return MassTask(network, examples, self.source, schedule, parent)

    def _matching(self) -> MatchingTask:
        masses = self._ready("masses", lambda: MassNetwork(self.run.architecture.masses))
        landmarks, candidates = self._ready("landmarks", LandmarkNetwork, torch.float32), self._candidates
        network, _ = self._start("matcher", lambda: Matcher(masses.feature_count))
        return MatchingTask(network, candidates, masses, landmarks, self.run.cache, self.run.preset.matcher)

    def _density(self) -> DensityTask:
        schedule, settings = self.run.preset.density, self.run.architecture.density
        network, parent = self._start("density", lambda: DensityNetwork(settings, schedule.drop))
        if parent is None:
            load_start(network.backbone, start_weights(self.run))
        graded = [breast for breast in self.breasts if breast.sample.density]
        return DensityTask(network, graded, self.source, schedule, parent)

    @cached_property
    def _candidates(self) -> list[Candidate]:
        boxed = [breast for breast in self.breasts if breast.sample.annotated or breast.sample.masses]
        return mine_candidates(self._miner, boxed, self.run.cache)

    @cached_property
    def _miner(self) -> Detector:
        """A parent's detector has not just learnt these images, so it errs on them as on new ones."""
        if self.run.parent is None:
            return self.trained_detector()
        detector = with_weights(
            lambda: Detector(self.run.architecture.detector), self.run.parent.weights("detector")
        )
        make_fast(detector, self.run.device, fast_precision(self.run.device))
        return detector

    def _is_new(self, stage: str) -> bool:
        """The matcher reads the mass network's features, so it starts anew with it."""
        return self.run.preset.masses.anew and stage in ("masses", "matcher")

    def _start(self, stage: str, build: Callable[[], Network]) -> tuple[Network, Network | None]:
        """The network to train, and the parent's."""
        if self.run.parent is None or self._is_new(stage):
            torch.manual_seed(self.run.preset.seed)
            return build(), None
        weights = self.run.parent.weights(stage)
        return with_weights(build, weights), with_weights(build, weights)

    def _ready(
        self, stage: str, build: Callable[[], Network], precision: torch.dtype | None = None
    ) -> Network:
        network = with_weights(build, self.weights(stage))
        make_fast(network, self.run.device, precision or fast_precision(self.run.device))
        return network
