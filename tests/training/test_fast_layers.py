"""The fast forms of layers give what torch's own give."""

import copy

import pytest
import torch
from torch import nn

from msvcl_core.networks.generator import Doubling, Generator, InstanceNorm
from msvcl_core.networks.settings import GeneratorSettings
from msvcl_training.engine.depthwise import speed_up_depthwise


def results(layer, maps, half):
    maps = maps.clone().requires_grad_()
    with torch.autocast("cpu", torch.bfloat16, half):
        output = layer(maps)
    (output.float() * torch.linspace(-1, 2, output.numel()).view(output.shape).sin()).sum().backward()
    return [output.float(), maps.grad, *(parameter.grad for parameter in layer.parameters())]


@pytest.mark.parametrize("half", [False, True])
@pytest.mark.parametrize(
    ("kernel", "padding", "bias", "shape"),
    [(7, 3, True, (13, 18)), (7, 3, True, (2, 1)), (5, 2, False, (9, 6)), ((3, 9), (0, 2), True, (8, 11))],
)
def test_depthwise_gradients_in_strips_are_torchs_own(kernel, padding, bias, shape, half):
    torch.manual_seed(0)
    plain = nn.Conv2d(24, 24, kernel, padding=padding, groups=24, bias=bias)
    fast, maps = copy.deepcopy(plain), torch.randn(3, 24, *shape).to(memory_format=torch.channels_last)
    speed_up_depthwise(fast)
    assert type(fast) is not type(plain)
    for got, wanted in zip(results(fast, maps, half), results(plain, maps, False), strict=True):
        assert (got - wanted).norm() < (0.02 if half else 1e-5) * wanted.norm()


@pytest.mark.parametrize(("instance_norm", "count"), [(False, 2), (True, 1), (True, 2)])
def test_generator_gives_what_its_stock_layers_give(instance_norm, count):
    torch.manual_seed(0)
    fast = Generator(GeneratorSettings(pixel_mm=0.4, width=4, dilations=(2,), instance_norm=instance_norm))
    nn.init.normal_(fast.output.weight)
    plain, pictures = copy.deepcopy(fast).double(), torch.rand(count, 1, 20, 28, dtype=torch.double)
    for part in plain.modules():
        if isinstance(part, Doubling | InstanceNorm):
            part.__class__ = type(part).__base__
    torch.testing.assert_close(results(fast.double(), pictures, False), results(plain, pictures, False))
