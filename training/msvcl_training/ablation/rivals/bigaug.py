"""BigAug (Zhang et al. 2020): nine stacked changes of quality, appearance and layout, each half the time."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from msvcl_core.imaging.prepare import FLOOR
from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.masses import sides_of
from msvcl_core.networks.patches import Footprints, download, upload
from msvcl_training.ablation.rivals.rival import Rival
from msvcl_training.augment.geometry import boxes_in_patch
from msvcl_training.engine.task import Losses
from msvcl_training.tasks.detection import BoxLabels
from msvcl_training.tasks.masses import MassLabels
from msvcl_training.tasks.supervised import LabelledBatch

CHANCE = 0.5
BLUR_PX = (0.25, 1.5)
SHARPENING = (10, 30)
NOISE = (0.1, 1.0)  # of the tissue's deviation: of the whole grey range, it would leave no mass to find
SHIFT = (-0.1, 0.1)
TURN_DEGREES = 20
ZOOM = (0.4, 1.6)
WARP_PX, WARP_SPACING_PX = 2.2, 32  # the most that tissue moves, as a deviation, and how smoothly


class BigAug(Rival[LabelledBatch[Any]]):
    def draw(self, random: np.random.Generator, size: int, step: int) -> LabelledBatch[Any]:
        task, device = self.task, self.task.source.device
        footprints, size_px, labels, implant = task.choose(random, size)
        turns = np.where(random.random(size) < CHANCE, random.uniform(-TURN_DEGREES, TURN_DEGREES, size), 0)
        zooms = np.where(random.random(size) < CHANCE, random.uniform(*ZOOM, size), 1)
        footprints, labels = turned_and_zoomed(footprints, labels, size_px, turns, zooms)
        cut = task.source.cut(
            footprints, task.network.settings.pixel_mm, size_px, task.schedule.augment, random, implant
        )
        return LabelledBatch(stacked(cut.greys), upload(cut.restyled, device), labels)

    def forward(self, batch: LabelledBatch[Any]) -> Losses:
        return self.task.forward(batch)


def turned_and_zoomed(
    footprints: Footprints, labels: Any, size_px: int, degrees: Floats, zooms: Floats
) -> tuple[Footprints, Any]:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    change = np.stack([cos, -sin, sin, cos], 1).reshape(-1, 2, 2) / zooms[:, None, None]
    moved = replace(footprints, axes_mm=footprints.axes_mm @ change)
    if isinstance(labels, BoxLabels):
        in_old_patch = Footprints(
            footprints.pictures, np.full((len(zooms), 2), size_px / 2), change * size_px
        )
        turned = (boxes_in_patch(download(boxes), in_old_patch, size_px) for boxes in labels)
        labels = BoxLabels(*(upload(boxes, labels.boxes.device) for boxes in turned))
    elif isinstance(labels, MassLabels):
        labels = labels._replace(sides_mm=sides_of(moved, labels.sides_mm.device))
    return moved, labels


def stacked(patches: Tensor) -> Tensor:
    """The seven changes that leave the labels as they are. What is outside the breast stays 0."""

    def between(low: float, high: float) -> Tensor:
        return patches.new_empty(len(patches), 1, 1, 1).uniform_(low, high)

    def sometimes(changed: Tensor, unchanged: Tensor) -> Tensor:
        return torch.where(between(0, 1) < CHANCE, changed, unchanged)

    greys = sometimes(warped(patches, between(0, WARP_PX)), patches)
    breast = greys > 0
    greys = sometimes(sharpened(greys, between(*BLUR_PX), between(*SHARPENING)), greys)
    greys = sometimes(blurred(greys, between(*BLUR_PX)), greys)
    noise = torch.randn_like(greys) * tissue_deviation(patches) * between(*NOISE)
    greys = sometimes(greys + noise, greys)
    greys = sometimes(greys + between(*SHIFT), greys).clamp(0, 1)
    greys = sometimes(greys ** sometimes(between(0.5, 1), between(1, 4.5)), greys)
    greys = sometimes(greys * (1 + between(*SHIFT)) + between(*SHIFT), greys)
    return greys.clamp(min=FLOOR) * breast


def tissue_deviation(patches: Tensor) -> Tensor:
    area = (patches > 0).sum((2, 3), keepdim=True).clamp(min=1)
    mean, mean_square = (values.sum((2, 3), keepdim=True) / area for values in (patches, patches.square()))
    return (mean_square - mean.square()).clamp(min=0).sqrt()


def blurred(patches: Tensor, sigmas_px: Tensor) -> Tensor:
    """A Gaussian of its own for each patch."""
    reach, count = 4, len(patches)
    taps = torch.exp(-((torch.arange(-reach, reach + 1, device=patches.device) / sigmas_px) ** 2) / 2)
    taps = taps / taps.sum(3, keepdim=True)
    padded = functional.pad(patches.transpose(0, 1), (reach,) * 4, "replicate")
    across = functional.conv2d(padded, taps, groups=count)
    return functional.conv2d(across, taps.transpose(2, 3), groups=count).transpose(0, 1)


def sharpened(patches: Tensor, sigmas_px: Tensor, strengths: Tensor) -> Tensor:
    """The paper's unsharp mask, which works on the blurred picture."""
    once = blurred(patches, sigmas_px)
    return once + (once - blurred(once, sigmas_px)) * strengths


def warped(patches: Tensor, deviations_px: Tensor) -> Tensor:
    count, size = len(patches), patches.shape[-1]
    knots = size // WARP_SPACING_PX + 2
    coarse = torch.randn(count, 2, knots, knots, device=patches.device) * deviations_px
    moves = functional.interpolate(coarse, (size, size), mode="bicubic").permute(0, 2, 3, 1)
    steps = torch.arange(size, device=patches.device) + 0.5
    places = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1) + moves
    return functional.grid_sample(patches, 2 * places / size - 1, padding_mode="border", align_corners=False)
