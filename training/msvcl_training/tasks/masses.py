"""Trains the mass network on true and false boxes: mass or not, BI-RADS, and pathology."""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from msvcl_core.exam.findings import Birads
from msvcl_core.exam.geometry import Box
from msvcl_core.networks.masses import DESCRIPTORS, MassNetwork, MassOutputs, sides_of
from msvcl_core.networks.patches import upload
from msvcl_training.augment.geometry import randomly_moved
from msvcl_training.augment.source import PatchSource
from msvcl_training.engine.task import Losses, weighted_mean
from msvcl_training.preset import Schedule
from msvcl_training.samples import LabelledMass
from msvcl_training.tasks.mass_examples import NO_BAG, Example, MassExamples
from msvcl_training.tasks.supervised import (
    Choice,
    LabelledBatch,
    SupervisedTask,
    binary_divergence,
    class_divergence,
)

BAG_WEIGHT = 2  # of a bag, against one labelled patch
SMOOTHING = 0.05


class MassLabels(NamedTuple):
    sides_mm: Tensor
    is_mass: Tensor
    risk: Tensor  # negative where unknown
    birads: Tensor  # N x 5 flags of the classes that the label allows
    descriptors: Tensor  # N x len(DESCRIPTORS) flags; none is set where unknown
    bags: Tensor  # in a bag, `risk` and `birads` are the breast's, and `is_mass` is unknown


class MassTask(SupervisedTask[MassNetwork, MassOutputs, MassLabels]):
    def __init__(
        self,
        network: MassNetwork,
        examples: MassExamples,
        source: PatchSource,
        schedule: Schedule,
        parent: MassNetwork | None = None,
    ) -> None:
        super().__init__(network, source, schedule, parent)
        self.supply, self.examples = examples, examples.count

    def choose(self, random: np.random.Generator, size: int) -> Choice[MassLabels]:
        chosen, device = self.supply.drawn(random, size), self.source.device
        places = [one.candidate for one in chosen]
        footprints = self.network.footprints(
            np.array([place.breast.index for place in places]), np.array([place.box_mm for place in places])
        )
        footprints = randomly_moved(footprints, self.schedule.augment, random)
        rows = upload(np.array([_label_row(one) for one in chosen], np.float32), device)
        birads, descriptors = rows[:, 2:].split([len(Birads), len(DESCRIPTORS)], 1)
        bags = upload(np.array([one.bag for one in chosen]), device)
        labels = MassLabels(
            sides_of(footprints, device), rows[:, 0], rows[:, 1], birads > 0, descriptors, bags
        )
        implant = partial(self.supply.implanter.added, implants=[one.implant for one in chosen])
        return Choice(footprints, self.network.settings.size_px, labels, implant)

    def predict(
        self, network: MassNetwork, maps: list[Tensor], batch: LabelledBatch[MassLabels]
    ) -> MassOutputs:
        return network.predict(maps, batch.labels.sides_mm)

    def losses(self, outputs: MassOutputs, labels: MassLabels) -> Losses:
        alone, proven = labels.bags == NO_BAG, labels.risk >= 0
        cancer = functional.logsigmoid(outputs.is_mass) + functional.logsigmoid(outputs.malignant)
        # A breast's labels are those of its most suspicious place (multiple-instance learning).
        rivals = torch.where(labels.bags[:, None] == labels.bags, cancer, -torch.inf)
        worst = ~alone & (cancer >= rivals.amax(1))
        of_breast = _binary(torch.logit(cancer.exp(), 1e-5), labels.risk.clamp(min=0))
        rated = labels.birads.any(1) & (alone | worst)
        return {
            "mass": weighted_mean(_binary(outputs.is_mass, labels.is_mass), alone),
            "malignant": weighted_mean(_binary(outputs.malignant, labels.risk.clamp(min=0)), alone & proven),
            "breast": BAG_WEIGHT * (of_breast * (worst & proven)).mean(),
            "birads": 0.5 * weighted_mean(partial_label_loss(outputs.birads, labels.birads), rated),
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


def _binary(logits: Tensor, wanted: Tensor) -> Tensor:
    smoothed = wanted * (1 - SMOOTHING) + SMOOTHING / 2
    return functional.binary_cross_entropy_with_logits(logits, smoothed, reduction="none")


def _label_row(example: Example) -> list[float]:
    mass, sample = example.candidate.mass, example.candidate.breast.sample
    if example.bag != NO_BAG:
        mass = LabelledMass(
            box=Box(0, 0, 1, 1), birads=sample.breast_birads, malignant=sample.breast_malignant
        )
    if mass is None:
        return [0, -1, *[0] * (len(Birads) + len(DESCRIPTORS))]
    words = {*mass.shape.split("-"), *mass.margins.split("-")}
    return [
        1,
        -1 if mass.risk is None else mass.risk,
        *(rating in mass.categories for rating in Birads),
        *(word in words for word in DESCRIPTORS),
    ]
