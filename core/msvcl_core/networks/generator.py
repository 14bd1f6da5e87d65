"""CycleGAN's ResNet generator (Zhu et al. 2017). It predicts a change, so anatomy is kept by default."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from msvcl_core.networks.backbone import as_input
from msvcl_core.networks.filters import smoothed, with_grain
from msvcl_core.networks.settings import GeneratorSettings

STRIDE = 4


class InstanceNorm(nn.InstanceNorm2d):
    def forward(self, input: Tensor) -> Tensor:
        """torch's own leaves the channels-last layout, and so slows every layer around it."""
        if len(input) == 1:
            return functional.batch_norm(input, None, None, training=True, eps=self.eps)
        return super().forward(input)


class Doubling(nn.Sequential):
    """Repeats each pixel 2 x 2, then a 3 x 3 convolution with its norm, then an activation."""

    def forward(self, input: Tensor) -> Tensor:
        """Taps that meet the same pixel are added up first, which leaves 4 products of the 9."""
        conv, norm = self[1].children()
        taps = 4 * functional.avg_pool2d(conv.get_parameter("weight"), 2, stride=1, padding=1)
        taps = taps.flip(2, 3).transpose(0, 1).contiguous(memory_format=torch.channels_last)
        maps: Tensor = self[2](
            norm(functional.conv_transpose2d(input, taps, conv.get_parameter("bias"), 2, 1))
        )
        return maps


class Generator(nn.Module):
    def __init__(self, settings: GeneratorSettings) -> None:
        super().__init__()
        norm = InstanceNorm if settings.instance_norm else nn.Identity

        def conv(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
            return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation), norm(outputs))

        def up(inputs: int, outputs: int) -> nn.Sequential:
            return Doubling(nn.Upsample(scale_factor=2), conv(inputs, outputs), nn.LeakyReLU(0.1))

        width = settings.width
        self.stem = nn.Sequential(nn.Conv2d(2, width, 7, padding=3), norm(width), nn.LeakyReLU(0.1))
        self.down = nn.Sequential(
            conv(width, 2 * width, 2), nn.LeakyReLU(0.1), conv(2 * width, 4 * width, 2), nn.LeakyReLU(0.1)
        )
        self.blocks = nn.ModuleList(
            nn.Sequential(
                conv(4 * width, 4 * width, 1, step), nn.LeakyReLU(0.1), conv(4 * width, 4 * width, 1, step)
            )
            for step in settings.dilations
        )
        self.up = nn.Sequential(up(4 * width, 2 * width), up(2 * width, width))
        self.mix = nn.Sequential(conv(width, width), nn.LeakyReLU(0.1))
        self.radii_px = [mm / settings.pixel_mm for mm in settings.detail_mm]
        self.output = nn.Conv2d(width, 1 + len(self.radii_px), 3, padding=1)
        nn.init.zeros_(self.output.weight)
        self.output.bias = nn.Parameter(self.output.weight.new_zeros(self.output.out_channels))

    def forward(self, pictures: Tensor) -> Tensor:
        """N x 1 x H x W, with sides that STRIDE divides, to the same in the target's style."""
        fine = self.stem(as_input(with_grain(pictures), self))
        coarse = self.down(fine)
        for block in self.blocks:
            coarse = coarse + block(coarse)
        offset, *gains = self.output(self.mix(self.up(coarse) + fine)).float().split(1, 1)
        # Turning a band of real detail up or down changes the look without inventing anything.
        layers = [pictures, *(smoothed(pictures, radius) for radius in self.radii_px)]
        change: Tensor = offset / 4
        for gain, (finer, coarser) in zip(gains, pairwise(layers), strict=True):
            change = change + 4 * gain * (finer - coarser)
        return pictures + change * (pictures > 0)
