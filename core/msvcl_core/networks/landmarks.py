"""A small U-Net that finds the nipple and the pectoral muscle."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from msvcl_core.imaging.landmarks import Landmarks, wall_along
from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.backbone import as_input, conv_block
from msvcl_core.networks.patches import Pictures, download

PIXEL_MM = 2.0
SIZE_PX = 128  # holds nearly every breast, and is what training sees
WIDTHS = (8, 16, 32, 48, 48, 48)
NIPPLE_REACH_PX = 4


class LandmarkNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = conv_block(1, WIDTHS[0])
        self.down = nn.ModuleList(
            nn.Sequential(conv_block(finer, coarser, 2), conv_block(coarser, coarser))
            for finer, coarser in pairwise(WIDTHS)
        )
        self.up = nn.ModuleList(conv_block(finer + coarser, finer) for finer, coarser in pairwise(WIDTHS))
        self.output = nn.Conv2d(WIDTHS[0], 2, 3, padding=1)

    def forward(self, pictures: Tensor) -> Tensor:
        """N x 1 x H x W to N x 2 x H x W logits: where the nipple is, and what is muscle."""
        maps = [self.stem(as_input(pictures, self))]
        for down in self.down:
            maps.append(down(maps[-1]))
        features = maps.pop()
        for up in reversed(self.up):
            skip = maps.pop()
            features = up(torch.cat([skip, functional.interpolate(features, skip.shape[2:])], 1))
        logits: Tensor = self.output(features)
        return logits.float()

    def locate(self, pictures: Pictures, indices: Sequence[int]) -> list[Landmarks]:
        flat = pictures.at(PIXEL_MM)
        found = []
        for index in indices:
            height, width = flat.shapes[index]
            nipple, muscle = download(self(flat.whole([index], SIZE_PX)))[0, :, :height, :width]
            found.append(Landmarks(_peak(nipple) * PIXEL_MM, wall_along(muscle > 0, PIXEL_MM)))
        return found


def _peak(logits: Floats) -> Floats:
    """The x, y of the likeliest place, finer than a pixel."""
    places = np.indices(logits.shape).reshape(2, -1).T[:, ::-1] + 0.5
    near = np.abs(places - places[logits.argmax()]).max(1) <= NIPPLE_REACH_PX
    peak: Floats = np.average(places[near], axis=0, weights=np.exp(logits.ravel()[near] - logits.max()))
    return peak
