"""Fine-tunes the networks, each from its start or from the parent. A new task is one entry in `STAGE_OF`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import torch

from msvcl_core.analysis.device import fast_precision, make_fast
from msvcl_core.analysis.weights import Network, Weights, with_weights
from msvcl_core.errors import UserError
from msvcl_core.imaging.detail import FINE_UP_TO_MM, is_searchable
from msvcl_core.networks.calcifications import GroupNetwork, SpeckNetwork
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
from msvcl_training.preset import Preset
from msvcl_training.pretrain.stage import load_start, mass_start_weights, start_weights
from msvcl_training.samples import Sample
from msvcl_training.simulation.tissue import FinePictures, PlainTissue, is_host, teaching_breasts
from msvcl_training.tasks.breasts import Candidate, mine_bags, mine_candidates
from msvcl_training.tasks.density import DensityTask
from msvcl_training.tasks.detection import DetectionTask
from msvcl_training.tasks.groups import GroupTask
from msvcl_training.tasks.landmarks import LandmarkTask
from msvcl_training.tasks.mass_examples import MassExamples
from msvcl_training.tasks.masses import MassTask
from msvcl_training.tasks.matching import MatchingTask, has_linked_lesions
from msvcl_training.tasks.specks import SpeckTask


@dataclass(frozen=True, kw_only=True)
class Stage:
    """How one network learns. Its name in `STAGE_OF` is also that of its preset entry and its file."""

    task: Callable[["Finetuning"], Task[Any]]
    needs: str  # its labels, in words
    has_labels: Callable[[Run], bool]
    taught_by: Callable[[Sample], object]  # true for the images whose patients weigh against the parent
    anew: Callable[[Preset], bool] = lambda _: False  # whether it starts afresh although there is a parent
    in_model: Callable[[Run], bool] = lambda _: True


def stages_of(run: Run) -> list[str]:
    """The networks that the run's model will have."""
    return [name for name, stage in STAGE_OF.items() if stage.in_model(run)]


def unlabelled_stages(run: Run) -> list[str]:
    """Those that keep the parent's weights. Raises UserError if there are none to keep."""
    missing = [name for name in stages_of(run) if not STAGE_OF[name].has_labels(run)]
    if lacking := [name for name in missing if _is_new(run, name)]:
        needs = "; ".join(STAGE_OF[name].needs for name in lacking)
        if run.parent:
            raise UserError(f"A new network needs {needs}. Add these labels to the train split.")
        raise UserError(f"The train split lacks {needs}. Add these labels, or continue --from a model.")
    return missing


def _is_new(run: Run, name: str) -> bool:
    return run.parent is None or STAGE_OF[name].anew(run.preset)


class Finetuning:
    """`weights(stage)` trains that stage, and any that it needs, unless the run's folder holds it."""

    def __init__(self, run: Run, source: PatchSource, breasts: Sequence[CachedBreast] | None = None) -> None:
        self.run, self.source, self.breasts = run, source, breasts or run.training
        asked = set(run.preset.keep if run.parent else ()).intersection(stages_of(run))
        self.kept = sorted({*unlabelled_stages(run), *asked})
        self.tasks: dict[str, Callable[[], Task[Any]]] = {
            name: partial(stage.task, self) for name, stage in STAGE_OF.items()
        }

    def all_weights(self) -> dict[str, Weights]:
        for name in unlabelled_stages(self.run):
            if name not in self.run.preset.keep and getattr(self.run.preset, name):
                say(f"The {name} network keeps the parent's weights: there are no {STAGE_OF[name].needs}.")
        return {name: self.weights(name) for name in stages_of(self.run)}

    def weights(self, stage: str) -> Weights:
        if self.run.parent and stage in self.kept:
            return self.run.parent.weights(stage)
        trained = self.run.folder.train(stage, self.tasks[stage])
        if not (self.run.parent and self.run.preset.parent_patients) or _is_new(self.run, stage):
            return trained
        # A few patients teach mostly their own accidents, so the weights go only part of the way.
        patients = len({one.image.patient for one in self.breasts if STAGE_OF[stage].taught_by(one.sample)})
        share = patients / (patients + self.run.preset.parent_patients)
        parents = self.run.parent.weights(stage)
        return {
            name: parents[name].to(value.dtype).lerp(value, share) if value.is_floating_point() else value
            for name, value in trained.items()
        }

    def start(self, stage: str, build: Callable[[], Network]) -> tuple[Network, Network | None]:
        """The network to train, and the parent's."""
        if self.run.parent is None or _is_new(self.run, stage):
            torch.manual_seed(self.run.preset.seed)
            return build(), None
        weights = self.run.parent.weights(stage)
        return with_weights(build, weights), with_weights(build, weights)

    def ready(
        self, stage: str, build: Callable[[], Network], precision: torch.dtype | None = None
    ) -> Network:
        """A finished stage's network, for a later stage to run."""
        network = with_weights(build, self.weights(stage))
        make_fast(network, self.run.device, precision or fast_precision(self.run.device))
        return network

    def trained_detector(self) -> Detector:
        return self.ready("detector", lambda: Detector(self.run.architecture.detector))

    @cached_property
    def candidates(self) -> list[Candidate]:
        boxed = [breast for breast in self.breasts if breast.sample.annotated or breast.sample.masses]
        return mine_candidates(self.miner, boxed, self.run.cache)

    @cached_property
    def fine_pictures(self) -> FinePictures:
        return FinePictures(self.run.cache, teaching_breasts(self.breasts))

    @cached_property
    def miner(self) -> Detector:
        """A parent's detector has not just learnt these images, so it errs on them as on new ones."""
        if self.run.parent is None:
            return self.trained_detector()
        detector = with_weights(
            lambda: Detector(self.run.architecture.detector), self.run.parent.weights("detector")
        )
        make_fast(detector, self.run.device, fast_precision(self.run.device))
        return detector


def _detection(tuning: Finetuning) -> DetectionTask:
    schedule = tuning.run.preset.detector
    network, parent = tuning.start(
        "detector", lambda: Detector(tuning.run.architecture.detector, schedule.drop)
    )
    load_start(network.backbone, start_weights(tuning.run))
    annotated = [breast for breast in tuning.breasts if breast.sample.annotated]
    return DetectionTask(network, annotated, tuning.source, schedule, parent)


def _landmarks(tuning: Finetuning) -> LandmarkTask:
    network, _ = tuning.start("landmarks", LandmarkNetwork)
    return LandmarkTask(network, tuning.breasts, tuning.source, tuning.run.preset.landmarks)


def _masses(tuning: Finetuning) -> MassTask:
    schedule, candidates = tuning.run.preset.masses, tuning.candidates
    network, parent = tuning.start(
        "masses", lambda: MassNetwork(tuning.run.architecture.masses, schedule.drop)
    )
    if parent is None:
        load_start(network.backbone, mass_start_weights(tuning.run))
    implanter = tuning.source.implanter(tuning.breasts, network.settings.pixel_mm, schedule.implants)
    examples = MassExamples(candidates, mine_bags(tuning.miner, tuning.breasts, tuning.run.cache), implanter)
    return MassTask(network, examples, tuning.source, schedule, parent)


def _matching(tuning: Finetuning) -> MatchingTask:
    masses = tuning.ready("masses", lambda: MassNetwork(tuning.run.architecture.masses))
    landmarks, candidates = tuning.ready("landmarks", LandmarkNetwork, torch.float32), tuning.candidates
    network, _ = tuning.start("matcher", lambda: Matcher(masses.feature_count))
    return MatchingTask(network, candidates, masses, landmarks, tuning.run.cache, tuning.run.preset.matcher)


def _density(tuning: Finetuning) -> DensityTask:
    schedule, settings = tuning.run.preset.density, tuning.run.architecture.density
    network, parent = tuning.start("density", lambda: DensityNetwork(settings, schedule.drop))
    if parent is None:
        load_start(network.backbone, start_weights(tuning.run))
    graded = [breast for breast in tuning.breasts if breast.sample.density]
    return DensityTask(network, graded, tuning.source, schedule, parent)


def _specks(tuning: Finetuning) -> SpeckTask:
    network, _ = tuning.start("specks", SpeckNetwork)
    return SpeckTask(network, PlainTissue(tuning.fine_pictures), tuning.run.device)


def _groups(tuning: Finetuning) -> GroupTask:
    specks = tuning.ready("specks", SpeckNetwork)
    network, _ = tuning.start("groups", GroupNetwork)
    return GroupTask(network, specks, tuning.fine_pictures, tuning.run.device)


def _searches(run: Run) -> bool:
    return bool(run.preset.specks or (run.parent and run.parent.manifest.calcifications))


def _can_teach_groups(run: Run) -> bool:
    """Made-up groups can start the network, but only real ones teach it anything further."""
    has_boxes = any(one.sample.places and is_searchable(one.image) for one in run.training)
    return bool(run.preset.groups and (run.preset.specks or has_boxes) and _any_image(is_host)(run))


def _any_image(has: Callable[[Sample], object]) -> Callable[[Run], bool]:
    return lambda run: any(has(breast.sample) for breast in run.training)


def _has_ratings(run: Run) -> bool:
    """Breasts of one outcome alone would only teach the network to say that one."""
    samples = [breast.sample for breast in run.training]
    both_outcomes = {True, False} <= {
        one.breast_malignant for one in samples if one.masses or not one.annotated
    }
    return any(mass.categories for one in samples for mass in one.masses) or (
        run.parent is not None and both_outcomes
    )


STAGE_OF = {
    "detector": Stage(
        task=_detection,
        needs="boxes on an image with annotated = yes",
        has_labels=_any_image(lambda sample: sample.annotated and sample.masses),
        taught_by=lambda sample: sample.masses,
    ),
    "landmarks": Stage(
        task=_landmarks,
        needs="landmark masks",
        # Labels from geometry can start a network, but teach nothing to one that already learnt from them.
        has_labels=lambda run: run.parent is None or any(one.sample.landmarks for one in run.training),
        taught_by=lambda sample: sample.landmarks,
    ),
    "masses": Stage(
        task=_masses,
        needs="masses or breasts with a BI-RADS rating",
        has_labels=_has_ratings,
        taught_by=lambda sample: sample.masses or sample.breast_malignant,
        anew=lambda preset: preset.masses.anew,
    ),
    "matcher": Stage(
        task=_matching,
        needs="lesions with the same id in CC and MLO",
        has_labels=lambda run: has_linked_lesions(run.training),
        taught_by=lambda sample: sample.masses,
        anew=lambda preset: preset.masses.anew,  # it reads the mass network's features
    ),
    "density": Stage(
        task=_density,
        needs="densities",
        has_labels=_any_image(lambda sample: sample.density),
        taught_by=lambda sample: sample.density,
    ),
    "specks": Stage(
        task=_specks,
        needs=f"images with pixels of at most {FINE_UP_TO_MM} mm and no cancer",
        has_labels=lambda run: run.preset.specks is not None and _any_image(is_host)(run),
        taught_by=is_host,
        anew=lambda preset: preset.specks is not None,
        in_model=_searches,
    ),
    "groups": Stage(
        task=_groups,
        needs="boxes in calcifications.csv, beside fine images without any",
        has_labels=_can_teach_groups,
        taught_by=lambda sample: sample.places,
        anew=lambda preset: preset.specks is not None,  # it reads the speck network's map
        in_model=_searches,
    ),
}
STAGES = tuple(STAGE_OF)
