"""Trains the landmark network, on a site's masks where it has them and on geometry elsewhere."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from msvcl_core.imaging.landmarks import wall_along
from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.landmarks import PIXEL_MM, SIZE_PX, LandmarkNetwork
from msvcl_core.networks.patches import Footprints, download, upload
from msvcl_core.threads import map_ahead
from msvcl_training.augment.geometry import randomly_moved
from msvcl_training.augment.source import PatchSource, vendor_balanced
from msvcl_training.engine.cache import CachedBreast, PictureCache
from msvcl_training.engine.task import Losses, Task, weighted_mean
from msvcl_training.preset import Schedule
from msvcl_training.tasks import skin_line

MUSCLE, NIPPLE = 1, 2  # the greys of a mask
NIPPLE_SPREAD_PX = 2.0


class LandmarkBatch(NamedTuple):
    patches: Tensor
    points: Tensor  # N x 3 x 2: the nipple, and the top and bottom of the wall, which can be NaN


class LandmarkTask(Task[LandmarkBatch]):
    def __init__(
        self,
        network: LandmarkNetwork,
        breasts: Sequence[CachedBreast],
        source: PatchSource,
        schedule: Schedule,
    ) -> None:
        super().__init__()
        self.network: LandmarkNetwork = network
        self.source, self.augment = source, schedule.augment
        self.pictures = np.array([breast.index for breast in breasts])
        source.cache.at(skin_line.PIXEL_MM)  # made once, before the threads need it
        self.points = np.array(list(map_ahead(lambda breast: _label(breast, source.cache), breasts)))
        self.chances = vendor_balanced(breasts)
        self.examples = len(breasts)

    def draw(self, random: np.random.Generator, size: int, step: int) -> LandmarkBatch:
        chosen = random.choice(len(self.chances), size, p=self.chances)
        side_mm = SIZE_PX * PIXEL_MM
        footprints = Footprints.upright(self.pictures[chosen], np.zeros((size, 2)), side_mm)
        axes = randomly_moved(footprints, self.augment, random).axes_mm
        # In use the breast lies in the top left corner, so here it lies near it.
        centres = (axes @ random.uniform(0.42, 0.52, (size, 2, 1)))[..., 0]
        footprints = Footprints(footprints.pictures, centres, axes)
        patches = self.source.cut(footprints, PIXEL_MM, SIZE_PX, self.augment, random).greys
        return LandmarkBatch(
            patches, upload(footprints.to_patch(self.points[chosen], SIZE_PX), self.source.device)
        )

    def forward(self, batch: LandmarkBatch) -> Losses:
        nipple_logits, muscle_logits = self.network(batch.patches).flatten(2).unbind(1)
        steps = torch.arange(SIZE_PX, device=batch.patches.device) + 0.5
        places = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1).view(-1, 2)
        nipple, top, bottom = batch.points[:, :, None].unbind(1)
        near = torch.exp(-(places - nipple).square().sum(2) / (2 * NIPPLE_SPREAD_PX**2))
        wall, offsets = bottom - top, places - top
        behind_wall = offsets[..., 0] * wall[..., 1] < offsets[..., 1] * wall[..., 0]
        muscle = behind_wall & (batch.patches.flatten(1) > skin_line.SKIN_GREY)
        errors = functional.binary_cross_entropy_with_logits(muscle_logits, muscle.float(), reduction="none")
        return {
            "nipple": functional.cross_entropy(nipple_logits, near / near.sum(1, keepdim=True).clamp(min=1)),
            "muscle": 30 * weighted_mean(errors.mean(1), top[:, 0, 0].isfinite()),
        }


def _label(breast: CachedBreast, cache: PictureCache) -> Floats:
    picture = download(cache.at(skin_line.PIXEL_MM).picture(breast.index))
    guess = skin_line.find_nipple(picture, breast.image.view)
    if breast.sample.landmarks is None:
        wall = skin_line.find_wall(picture, breast.image.view)
        return np.vstack([guess, np.full((2, 2), np.nan) if wall is None else wall])
    mask = np.asarray(cv2.imdecode(np.fromfile(breast.sample.landmarks, np.uint8), cv2.IMREAD_GRAYSCALE))
    nipple, muscle = (
        breast.transform.points_to_model(np.argwhere(mask == grey)[:, ::-1] + 0.5)
        for grey in (NIPPLE, MUSCLE)
    )
    edges = [np.arange(0, length + 1, 2) for length in picture.shape]
    covered = np.histogram2d(muscle[:, 1], muscle[:, 0], edges)[0] > 0
    return np.vstack([nipple.mean(0) if len(nipple) else guess, wall_along(covered, 2 * skin_line.PIXEL_MM)])
