"""Trains the detector on crops. Many hold no mass, so it cannot learn that there always is one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import generalized_box_iou_loss

from msvcl_core.networks.detector import Detector, Predictions
from msvcl_core.networks.patches import Windows, upload
from msvcl_training.augment.geometry import boxes_in_patch, jostled
from msvcl_training.augment.source import PatchSource, vendor_balanced
from msvcl_training.engine import processes
from msvcl_training.engine.cache import Breast
from msvcl_training.engine.task import Losses, weighted_mean
from msvcl_training.preset import DetectorSchedule
from msvcl_training.tasks.supervised import LabelledBatch, SupervisedTask, binary_divergence

STRIDES_PER_MASS = 6  # a mass goes to the pyramid level where it is about this many places wide
PLACES_PER_MASS = 5  # the sum of a usual mass's Gaussian
NOWHERE = (-1e4, -1e4, -1e4 + 10, -1e4 + 10)  # pads the lists of boxes


class BoxLabels(NamedTuple):
    boxes: Tensor  # N x K x 4, in pixels of the patch


class DetectionTask(SupervisedTask[Detector, Predictions, BoxLabels]):
    def __init__(
        self,
        network: Detector,
        breasts: Sequence[Breast],
        source: PatchSource,
        schedule: DetectorSchedule,
        parent: Detector | None = None,
    ) -> None:
        """`breasts` must be fully annotated."""
        super().__init__(network, source, schedule, parent)
        self.crop_px, self.near_mass = schedule.crop_px, schedule.near_mass
        self.breasts, self.with_mass = breasts, [breast for breast in breasts if breast.sample.masses]
        self.chances, self.mass_chances = vendor_balanced(breasts, 0.3), vendor_balanced(self.with_mass, 0.3)
        self.examples = len(breasts)

    def choose(self, random: np.random.Generator, size: int) -> tuple[Windows, int, BoxLabels]:
        pixel_mm = self.network.settings.pixel_mm
        near = random.binomial(size, self.near_mass)
        chosen = [
            self.with_mass[place] for place in random.choice(len(self.with_mass), near, p=self.mass_chances)
        ]
        chosen += [
            self.breasts[place] for place in random.choice(len(self.breasts), size - near, p=self.chances)
        ]
        indices, side_mm = [breast.index for breast in chosen], self.crop_px * pixel_mm
        sizes_mm = self.source.cache.bank(pixel_mm).sizes_mm[indices]
        centres = sizes_mm * random.random((size, 2))
        for place, breast in enumerate(chosen[:near]):
            box = breast.boxes_mm[random.integers(len(breast.boxes_mm))]
            centres[place] = (box[:2] + box[2:]) / 2 + side_mm * random.uniform(-0.35, 0.35, 2)
        # A crop that hangs far over the edge wastes its step on nothing.
        inset = np.minimum(0.38 * side_mm, sizes_mm / 2)
        centres = np.clip(centres, inset, sizes_mm - inset)
        windows = jostled(Windows.upright(indices, centres, side_mm), self.schedule.augment, random)
        boxes = np.tile(NOWHERE, (size, max(1, *(len(breast.boxes_mm) for breast in chosen)), 1))
        for padded, breast in zip(boxes, chosen, strict=True):
            padded[: len(breast.boxes_mm)] = breast.boxes_mm
        boxes_px = upload(boxes_in_patch(boxes, windows, self.crop_px), self.source.device)
        return windows, self.crop_px, BoxLabels(boxes_px)

    def predict(self, network: Detector, maps: list[Tensor], batch: LabelledBatch[BoxLabels]) -> Predictions:
        return network.predict(maps)

    def losses(self, outputs: Predictions, labels: BoxLabels) -> Losses:
        """Quality focal loss (Li et al. 2020) towards a Gaussian on each mass, and GIoU near its centre."""
        closeness = _closeness(outputs, labels.boxes, self.network.settings.strides)
        wanted, nearest = closeness.max(2)
        errors = functional.binary_cross_entropy_with_logits(outputs.logits, wanted, reduction="none")
        # A large mass covers more places than a small one, but must not count for more.
        areas = closeness.sum(1).clamp(min=1).gather(1, nearest)
        on_mass = wanted > 0.1
        weights = torch.where(on_mass, (PLACES_PER_MASS / areas).clamp(0.3, 2), 1)
        focal = weights * errors * (outputs.logits.sigmoid() - wanted).square()
        shares = on_mass * wanted / areas
        true_boxes = labels.boxes.gather(1, nearest[..., None].expand(-1, -1, 4))
        return {
            "score": focal.sum() / processes.averaged(shares.sum()).clamp(min=1) / 3,
            "box": 2 * weighted_mean(generalized_box_iou_loss(outputs.boxes, true_boxes), shares),
        }

    def drift(self, outputs: Predictions, parents: Predictions, restyled: Tensor) -> Tensor:
        return weighted_mean(binary_divergence(outputs.logits, parents.logits).sum(1), restyled)


def _closeness(outputs: Predictions, boxes: Tensor, strides: Sequence[int]) -> Tensor:
    """N x P x K, from 0 to 1: how near each place is to each mass's centre, on that mass's level."""
    centres, sizes = (boxes[..., :2] + boxes[..., 2:]) / 2, boxes[..., 2:] - boxes[..., :2]
    stride = (2 ** torch.log2(sizes.amax(2) / STRIDES_PER_MASS).round()).clamp(strides[0], strides[-1])
    spread = torch.maximum(sizes / 6, 0.55 * stride[..., None])
    offsets = (outputs.places[:, None] - centres[:, None]) / spread[:, None]
    closeness = torch.exp(-offsets.square().sum(3) / 2) * (outputs.strides[:, None] == stride[:, None])
    # The best place of a mass scores 1, wherever the mass falls between places.
    return closeness / closeness.amax(1, keepdim=True).clamp(min=0.4)
