"""Trains the detector on crops. Many hold no mass, so it cannot learn that there always is one."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import generalized_box_iou_loss

from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.detector import Detector, Predictions
from msvcl_core.networks.patches import Footprints, upload
from msvcl_training.augment.geometry import boxes_in_patch, randomly_moved
from msvcl_training.augment.implants import Implant
from msvcl_training.augment.source import PatchSource, vendor_balanced
from msvcl_training.engine import processes
from msvcl_training.engine.cache import CachedBreast, by_vendor
from msvcl_training.engine.task import Losses, weighted_mean
from msvcl_training.preset import DetectorSchedule
from msvcl_training.tasks.supervised import Choice, LabelledBatch, SupervisedTask, binary_divergence

STRIDES_PER_MASS = 6  # a mass goes to the pyramid level where it is about this many places wide
PLACES_PER_MASS = 5  # the sum of a usual mass's Gaussian
NOWHERE = (-1e4, -1e4, -1e4 + 10, -1e4 + 10)  # pads the lists of boxes


class BoxLabels(NamedTuple):
    boxes: Tensor  # N x K x 4, in pixels of the patch
    unsure: Tensor  # the same, of places that teach nothing


class _Crop(NamedTuple):
    breast: CachedBreast
    focus_mm: Floats  # a point that it will hold
    boxes_mm: Floats
    implant: Implant | None


class DetectionTask(SupervisedTask[Detector, Predictions, BoxLabels]):
    def __init__(
        self,
        network: Detector,
        breasts: Sequence[CachedBreast],
        source: PatchSource,
        schedule: DetectorSchedule,
        parent: Detector | None = None,
    ) -> None:
        """`breasts` must be fully annotated."""
        super().__init__(network, source, schedule, parent)
        self.crop_px, self.near_mass = schedule.crop_px, schedule.near_mass
        self.breasts, self.chances = breasts, vendor_balanced(breasts)
        self.with_mass = [breast for breast in breasts if breast.sample.masses]
        self.with_mass_of = by_vendor(self.with_mass, lambda breast: breast)
        self.implanter = source.implanter(breasts, network.settings.pixel_mm, schedule.implants)
        self.examples = len(breasts)

    def choose(self, random: np.random.Generator, size: int) -> Choice[BoxLabels]:
        near = random.binomial(size, self.near_mass)
        drawn = [self.breasts[place] for place in random.choice(len(self.breasts), size, p=self.chances)]
        crops = [self._with_mass(one, random) for one in drawn[:near]]
        crops += [self._anywhere(one, random) for one in drawn[near:]]
        indices, pixel_mm = [crop.breast.index for crop in crops], self.network.settings.pixel_mm
        sizes_mm, side_mm = self.source.cache.at(pixel_mm).sizes_mm[indices], self.crop_px * pixel_mm
        centres = np.array([crop.focus_mm for crop in crops]) + side_mm * random.uniform(
            -0.35, 0.35, (size, 2)
        )
        # A crop that hangs far over the edge wastes its step on nothing.
        inset = np.minimum(0.38 * side_mm, sizes_mm / 2)
        centres = np.clip(centres, inset, sizes_mm - inset)
        footprints = randomly_moved(
            Footprints.upright(indices, centres, side_mm), self.schedule.augment, random
        )
        labels = BoxLabels(
            self._in_patches([crop.boxes_mm for crop in crops], footprints),
            self._in_patches([crop.breast.unsure_mm for crop in crops], footprints),
        )
        implant = partial(self.implanter.added, implants=[crop.implant for crop in crops])
        return Choice(footprints, self.crop_px, labels, implant)

    def _with_mass(self, drawn: CachedBreast, random: np.random.Generator) -> _Crop:
        """In the drawn breast's vendor, so that every vendor has masses equally often."""
        if random.random() < self.implanter.share(drawn.image.vendor):
            implant = self.implanter.mass_in(drawn, random)
            return _Crop(drawn, implant.centre_mm, np.vstack([drawn.boxes_mm, implant.box_mm]), implant)
        breasts = self.with_mass_of.get(drawn.image.vendor, self.with_mass)
        breast = breasts[random.integers(len(breasts))]
        box = breast.boxes_mm[random.integers(len(breast.boxes_mm))]
        return _Crop(breast, (box[:2] + box[2:]) / 2, breast.boxes_mm, None)

    def _anywhere(self, breast: CachedBreast, random: np.random.Generator) -> _Crop:
        site = self.implanter.site_in(breast, random)
        if random.random() < 0.5:  # the skin, the nipple and the armpit must be learnt too
            size_mm = self.source.cache.at(self.network.settings.pixel_mm).sizes_mm[breast.index]
            return _Crop(breast, size_mm * random.random(2), breast.boxes_mm, None)
        return _Crop(breast, site, breast.boxes_mm, self.implanter.plain_tissue(site, random))

    def _in_patches(self, boxes_mm: Sequence[Floats], footprints: Footprints) -> Tensor:
        padded = np.tile(NOWHERE, (len(boxes_mm), max(1, *map(len, boxes_mm)), 1))
        for row, boxes in zip(padded, boxes_mm, strict=True):
            row[: len(boxes)] = boxes
        return upload(boxes_in_patch(padded, footprints, self.crop_px), self.source.device)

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
        weights = torch.where(
            on_mass, (PLACES_PER_MASS / areas).clamp(0.3, 2), ~_within(outputs, labels.unsure)
        )
        focal = weights * errors * (outputs.logits.sigmoid() - wanted).square()
        shares = on_mass * wanted / areas
        true_boxes = labels.boxes.gather(1, nearest[..., None].expand(-1, -1, 4))
        return {
            "score": focal.sum() / processes.averaged(shares.sum()).clamp(min=1) / 3,
            "box": 2 * weighted_mean(generalized_box_iou_loss(outputs.boxes, true_boxes), shares),
        }

    def drift(self, outputs: Predictions, parents: Predictions, restyled: Tensor) -> Tensor:
        return weighted_mean(binary_divergence(outputs.logits, parents.logits).sum(1), restyled)


def _within(outputs: Predictions, boxes: Tensor) -> Tensor:
    """N x P: whether each place lies in any of its patch's boxes."""
    places, corners = outputs.places[None, :, None], boxes[:, None]
    return ((places >= corners[..., :2]) & (places <= corners[..., 2:])).all(3).any(2)


def _closeness(outputs: Predictions, boxes: Tensor, strides: Sequence[int]) -> Tensor:
    """N x P x K, from 0 to 1: how near each place is to each mass's centre, on that mass's level."""
    centres, sizes = (boxes[..., :2] + boxes[..., 2:]) / 2, boxes[..., 2:] - boxes[..., :2]
    stride = (2 ** torch.log2(sizes.amax(2) / STRIDES_PER_MASS).round()).clamp(strides[0], strides[-1])
    spread = torch.maximum(sizes / 6, 0.55 * stride[..., None])
    offsets = (outputs.places[:, None] - centres[:, None]) / spread[:, None]
    closeness = torch.exp(-offsets.square().sum(3) / 2) * (outputs.strides[:, None] == stride[:, None])
    # The best place of a mass scores 1, wherever the mass falls between places.
    return closeness / closeness.amax(1, keepdim=True).clamp(min=0.4)
