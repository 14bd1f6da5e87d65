"""Two small networks: one finds specks of calcium, and one judges the group that they form."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from msvcl_core.networks.backbone import as_input, conv_block

SPECK_STRIDE = 2
GROUP_MM = 20  # the side of what the group network sees: enough to show a vessel's course
GROUP_WIDTHS = (16, 32, 48, 64)


class SpeckNetwork(nn.Module):
    def __init__(self, width: int = 16) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv_block(SPECK_STRIDE**2, width),
            conv_block(width, width),
            nn.Conv2d(width, width, 3, padding=2, dilation=2, bias=False),
            nn.BatchNorm2d(width),
            nn.ReLU(),
            conv_block(width, width),
        )
        self.output = nn.Conv2d(width, 1, 1)
        nn.init.constant_(self.output.bias, -5)  # type: ignore[arg-type]

    def forward(self, fine: Tensor) -> Tensor:
        """N x 1 x H x W of fine detail to N x 1 x H/2 x W/2 logits."""
        logits: Tensor = self.output(self.body(as_input(_folded(fine), self)))
        return logits.float()


class GroupNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        stages = (
            nn.Sequential(conv_block(finer, coarser, 2), conv_block(coarser, coarser))
            for finer, coarser in pairwise(GROUP_WIDTHS)
        )
        self.body = nn.Sequential(conv_block(SPECK_STRIDE**2 + 2, GROUP_WIDTHS[0], 2), *stages)
        self.output = nn.Linear(2 * GROUP_WIDTHS[-1], 1)

    def forward(self, fine: Tensor, broad: Tensor, specks: Tensor) -> Tensor:
        """N logits that a suspicious group lies at the centre. `specks` are probabilities."""
        broad = functional.interpolate(_compressed(broad / 2), specks.shape[2:], mode="bilinear")
        maps = self.body(as_input(torch.cat([_folded(fine), broad, 4 * specks], 1), self))
        pooled = torch.cat([maps[..., 2:-2, 2:-2].mean((2, 3)), maps.mean((2, 3))], 1)
        logits: Tensor = self.output(pooled)
        return logits[:, 0].float()


def _folded(fine: Tensor) -> Tensor:
    """Half the size with no pixel lost. A convolution is slow on one channel."""
    return functional.pixel_unshuffle(_compressed(fine), SPECK_STRIDE)


def _compressed(detail: Tensor) -> Tensor:
    """Linear where tissue and faint specks lie, while metal stays within a few units."""
    return detail * (16 + detail.square() / 4 + 2 * detail.abs()).rsqrt() * 2
