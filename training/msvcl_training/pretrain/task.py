"""MSVCL+ and its ablations. They differ only in their `Pairing`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from torch import Tensor

from msvcl_core.exam.image import View
from msvcl_core.networks.backbone import Backbone
from msvcl_core.networks.patches import Footprints, upload
from msvcl_training.augment.geometry import randomly_moved
from msvcl_training.augment.source import PatchSource, vendor_balanced
from msvcl_training.engine import processes
from msvcl_training.engine.cache import CachedBreast, breast_pairs
from msvcl_training.engine.task import Losses, Task, weighted_mean
from msvcl_training.preset import PretrainSchedule
from msvcl_training.pretrain.objectives import OBJECTIVES
from msvcl_training.pretrain.pairs import PAIRINGS, UNKNOWN, Masks, Origins, style_masks, view_masks

VIEW_NUMBERS: dict[View | None, int] = {View.CC: 0, View.MLO: 1}


class ContrastiveBatch(NamedTuple):
    patches: Tensor
    origins: Tensor  # N x 5, the columns of `Origins`


class ContrastiveTask(Task[ContrastiveBatch]):
    def __init__(
        self,
        backbone: Backbone,
        breasts: Sequence[CachedBreast],
        source: PatchSource,
        schedule: PretrainSchedule,
    ) -> None:
        super().__init__()
        self.schedule, self.pairing = schedule, PAIRINGS[schedule.method]
        self.source = replace(source, blended=self.pairing.plus)
        self.augment = schedule.augment.model_copy(update={"restyle": float(self.pairing.restyled)})
        self.network: Backbone = backbone
        self.objective = OBJECTIVES[schedule.objective](backbone, schedule)
        pairs = breast_pairs(breasts)
        paired = {breast for pair in pairs for breast in pair}
        self.groups: list[tuple[CachedBreast, ...]] = [
            *pairs,
            *((one,) for one in breasts if one not in paired),
        ]
        self.chances = vendor_balanced([group[0] for group in self.groups])
        patients = dict.fromkeys(breast.image.patient for breast in breasts)
        self.patient_numbers = {patient: number for number, patient in enumerate(patients)}
        self.examples = len(breasts)

    def draw(self, random: np.random.Generator, size: int, step: int) -> ContrastiveBatch:
        """`size` images, the two views of a breast together, each in two versions."""
        self.objective.prepare(step)
        chosen = random.choice(len(self.groups), size, replace=size > len(self.groups), p=self.chances)
        drawn = [(number, breast) for number, group in enumerate(chosen) for breast in self.groups[group]][
            :size
        ]
        origins = np.array(
            [
                (
                    self.patient_numbers[breast.image.patient],
                    number + size * processes.rank(),
                    breast.index,
                    VIEW_NUMBERS.get(breast.image.view, UNKNOWN),
                    version,
                )
                for number, breast in drawn
                for version in (0, 1)
            ]
        )
        schedule, indices = self.schedule, origins[:, 2]
        sizes_mm = self.source.cache.at(schedule.pixel_mm).sizes_mm[indices]
        sides = sizes_mm.max(1) * random.uniform(schedule.min_crop, 1, len(indices))
        slack = np.maximum(sizes_mm - sides[:, None], 0) * random.uniform(-0.5, 0.5, sizes_mm.shape)
        footprints = randomly_moved(
            Footprints.upright(indices, sizes_mm / 2 + slack, sides), self.augment, random
        )
        patches = self.source.cut(footprints, schedule.pixel_mm, schedule.size_px, self.augment, random)
        return ContrastiveBatch(patches.greys, upload(origins, self.source.device))

    def forward(self, batch: ContrastiveBatch) -> Losses:
        similarities, everywhere = self.objective.compare(batch.patches, processes.gathered(batch.origins))
        here = Origins(*batch.origins.T)
        losses = {}
        if self.pairing.same_image:
            losses["style"] = self._loss(similarities, style_masks(here, everywhere, self.pairing.plus))
        if self.pairing.other_view:
            masks = view_masks(here, everywhere, self.pairing.plus)
            losses["view"] = self.schedule.view_weight * self._loss(similarities, masks)
        return losses

    def _loss(self, similarities: Tensor, masks: Masks) -> Tensor:
        return weighted_mean(self.objective.losses(similarities, masks), masks.positive.any(1))
