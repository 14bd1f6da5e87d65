"""A faster backward pass, on a CPU, for wide depthwise convolutions such as ConvNeXt's."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.grad import conv2d_weight

# oneDNN's kernel for the weights' gradient takes no wider filter, and its fallback is ten times slower.
STRIP = 3


def speed_up_depthwise(network: nn.Module) -> None:
    """In place. Weights, their names and the results stay the same."""
    for part in network.modules():
        if (
            type(part) is nn.Conv2d
            and part.groups == part.in_channels == part.out_channels > 1
            and part.kernel_size[1] > STRIP
            and part.stride == part.dilation == (1, 1)
            and part.padding_mode == "zeros"
            and not isinstance(part.padding, str)
        ):
            part.__class__ = _WideDepthwise


class _WideDepthwise(nn.Conv2d):
    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        precision = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else input.dtype
        maps: Tensor = _InStrips.apply(input.to(precision), weight.to(precision), bias, self.padding)
        return maps


class _InStrips(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, maps: Tensor, weight: Tensor, bias: Tensor | None, padding: tuple[int, int]
    ) -> Tensor:
        ctx.save_for_backward(maps, weight)
        ctx.padding = padding
        return functional.conv2d(maps, weight, bias, padding=padding, groups=len(weight))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor | None, None]:
        (maps, weight), (rows, columns) = ctx.saved_tensors, ctx.padding
        gradient = gradient.contiguous(memory_format=torch.channels_last)
        padded, strips = functional.pad(maps, (columns, columns)), []
        for left in range(0, weight.shape[3], STRIP):
            shape = weight[..., left : left + STRIP].shape
            under = padded[..., left : left + gradient.shape[3] + shape[3] - 1]
            under = under.contiguous(memory_format=torch.channels_last)
            strips.append(conv2d_weight(under, shape, gradient, padding=(rows, 0), groups=len(weight)))
        # The maps' gradient is a convolution too: with the filter turned round.
        rest = (weight.shape[2] - 1 - rows, weight.shape[3] - 1 - columns)
        of_maps = functional.conv2d(gradient, weight.flip(2, 3), padding=rest, groups=len(weight))
        of_bias = gradient.sum((0, 2, 3)) if ctx.needs_input_grad[2] else None
        return of_maps, torch.cat(strips, 3), of_bias, None
