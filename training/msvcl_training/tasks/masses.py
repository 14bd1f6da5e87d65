"""Trains the mass network on true and false boxes: mass or not, BI-RADS, and pathology."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from msvcl_core.exam.findings import Birads
from msvcl_core.networks.masses import DESCRIPTORS, MassNetwork, MassOutputs, sides_of
from msvcl_core.networks.patches import Windows, upload
from msvcl_training.augment.geometry import jostled
from msvcl_training.augment.source import PatchSource
from msvcl_training.engine.task import Losses, weighted_mean
from msvcl_training.preset import Schedule
from msvcl_training.samples import LabelledMass
from msvcl_training.tasks.breasts import Candidate
from msvcl_training.tasks.supervised import LabelledBatch, SupervisedTask, binary_divergence, class_divergence

# A plain 4 is a partial label. 0, 1 and 6 say nothing about how suspicious a mass looks.
CLASSES_OF: dict[str, set[Birads]] = {rating.value: {rating} for rating in Birads} | {
    "2": {Birads.LOWER},
    "3": {Birads.LOWER},
    "4": {Birads.B4A, Birads.B4B, Birads.B4C},
}
# The middle of each category's band of risk stands in where there is no pathology.
RISK_OF = {Birads.LOWER: 0.01, Birads.B4A: 0.06, Birads.B4B: 0.3, Birads.B4C: 0.72, Birads.B5: 0.97}
TRUE_SHARE = 0.55
SMOOTHING = 0.05


class MassLabels(NamedTuple):
    sides_mm: Tensor
    is_mass: Tensor
    risk: Tensor  # negative where unknown
    birads: Tensor  # N x 5 flags of the classes that the label allows
    descriptors: Tensor  # N x len(DESCRIPTORS) flags; none is set where unknown


class MassTask(SupervisedTask[MassNetwork, MassOutputs, MassLabels]):
    def __init__(
        self,
        network: MassNetwork,
        candidates: Sequence[Candidate],
        source: PatchSource,
        schedule: Schedule,
        parent: MassNetwork | None = None,
    ) -> None:
        super().__init__(network, source, schedule, parent)
        self.pictures = np.array([one.breast.index for one in candidates])
        self.boxes_mm = np.array([one.box_mm for one in candidates])
        self.labels = np.array([_label_row(one.mass) for one in candidates], np.float32)
        true = np.array([one.mass is not None for one in candidates])
        false = ~true * np.array([one.score for one in candidates])  # the likelier a false box, the oftener
        chances = TRUE_SHARE * true / true.sum() + (1 - TRUE_SHARE) * false / max(false.sum(), 1e-9)
        self.chances = chances / chances.sum()
        self.examples = 2 * len({id(one.mass) for one in candidates if one.mass})

    def choose(self, random: np.random.Generator, size: int) -> tuple[Windows, int, MassLabels]:
        chosen = random.choice(len(self.chances), size, p=self.chances)
        windows = self.network.windows(self.pictures[chosen], self.boxes_mm[chosen])
        windows = jostled(windows, self.schedule.augment, random)
        rows = upload(self.labels[chosen], self.source.device)
        birads, descriptors = rows[:, 2:].split([len(Birads), len(DESCRIPTORS)], 1)
        labels = MassLabels(
            sides_of(windows, self.source.device), rows[:, 0], rows[:, 1], birads > 0, descriptors
        )
        return windows, self.network.settings.size_px, labels

    def predict(
        self, network: MassNetwork, maps: list[Tensor], batch: LabelledBatch[MassLabels]
    ) -> MassOutputs:
        return network.predict(maps, batch.labels.sides_mm)

    def losses(self, outputs: MassOutputs, labels: MassLabels) -> Losses:
        return {
            "mass": _binary(outputs.is_mass, labels.is_mass).mean(),
            "malignant": weighted_mean(
                _binary(outputs.malignant, labels.risk.clamp(min=0)), labels.risk >= 0
            ),
            "birads": 0.5
            * weighted_mean(partial_label_loss(outputs.birads, labels.birads), labels.birads.any(1)),
            "descriptors": weighted_mean(
                _binary(outputs.descriptors, labels.descriptors).mean(1), labels.descriptors.any(1)
            ),
        }

    def drift(self, outputs: MassOutputs, parents: MassOutputs, restyled: Tensor) -> Tensor:
        """On every patch: this also holds the outputs that a site has no labels for."""
        return (
            binary_divergence(outputs.is_mass, parents.is_mass).mean()
            + binary_divergence(outputs.malignant, parents.malignant).mean()
            + class_divergence(outputs.birads, parents.birads).mean()
            + functional.mse_loss(outputs.features, parents.features)
        )


def partial_label_loss(logits: Tensor, allowed: Tensor) -> Tensor:
    """Minus the log of the probability that falls on any allowed class."""
    allowed = allowed | ~allowed.any(1, keepdim=True)
    return logits.logsumexp(1) - logits.masked_fill(~allowed, -torch.inf).logsumexp(1)


def is_rated(mass: LabelledMass) -> bool:
    return mass.birads in CLASSES_OF


def _binary(logits: Tensor, wanted: Tensor) -> Tensor:
    smoothed = wanted * (1 - SMOOTHING) + SMOOTHING / 2
    return functional.binary_cross_entropy_with_logits(logits, smoothed, reduction="none")


def _label_row(mass: LabelledMass | None) -> list[float]:
    if mass is None:
        return [0, -1, *[0] * (len(Birads) + len(DESCRIPTORS))]
    classes = CLASSES_OF.get(mass.birads, set())
    rated_risk = float(np.mean([RISK_OF[rating] for rating in classes])) if classes else -1
    words = {*mass.shape.split("-"), *mass.margins.split("-")}
    return [
        1,
        rated_risk if mass.malignant is None else mass.malignant,
        *(rating in classes for rating in Birads),
        *(word in words for word in DESCRIPTORS),
    ]
