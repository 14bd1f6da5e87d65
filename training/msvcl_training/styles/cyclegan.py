"""One CycleGAN (Zhu et al. 2017) for each pair of vendors. The pairs take turns, a step each."""

from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise, permutations
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional

from msvcl_core.networks.backbone import as_input
from msvcl_core.networks.filters import smoothed, with_grain
from msvcl_core.networks.generator import Generator, InstanceNorm
from msvcl_core.networks.patches import Footprints
from msvcl_core.networks.settings import GeneratorSettings
from msvcl_training.augment.geometry import randomly_moved
from msvcl_training.augment.source import PatchSource
from msvcl_training.engine.cache import CachedBreast
from msvcl_training.engine.task import Losses, Task
from msvcl_training.preset import StyleSchedule

MASS_BAND_MM = (1.2, 8)  # detail between these radii makes or unmakes a mass


class Critic(nn.Module):
    """A PatchGAN discriminator."""

    def __init__(self, width: int, layers: int, instance_norm: bool) -> None:
        super().__init__()
        widths = [2, *(width * 2 ** min(layer, 3) for layer in range(layers - 1))]
        self.layers = nn.Sequential()
        for layer, (inputs, outputs) in enumerate(pairwise(widths)):
            self.layers.append(nn.Conv2d(inputs, outputs, 4, 2 if layer < layers - 2 else 1, 1))
            if instance_norm and layer:
                self.layers.append(InstanceNorm(outputs))
            self.layers.append(nn.LeakyReLU(0.2))
        self.layers.append(nn.Conv2d(widths[-1], 1, 4, 1, 1))

    def forward(self, patches: Tensor) -> Tensor:
        verdicts: Tensor = self.layers(as_input(with_grain(patches), self))
        return verdicts.float()


class StyleBatch(NamedTuple):
    vendors: tuple[str, str]
    patches: tuple[Tensor, Tensor]  # as many from each


def directions_between(vendors: Sequence[str]) -> list[tuple[str, str]]:
    return list(permutations(vendors, 2))


class StyleTask(Task[StyleBatch]):
    def __init__(
        self,
        by_vendor: Mapping[str, Sequence[CachedBreast]],
        source: PatchSource,
        settings: GeneratorSettings,
        schedule: StyleSchedule,
    ) -> None:
        super().__init__()
        self.by_vendor, self.source, self.settings, self.schedule = by_vendor, source, settings, schedule
        self.directions = directions_between(list(by_vendor))
        self.pairs = list(combinations(by_vendor, 2))
        self.network: nn.ModuleList = nn.ModuleList(Generator(settings) for _ in self.directions)
        self.critics = nn.ModuleList(
            Critic(schedule.critic_width, schedule.critic_layers, settings.instance_norm)
            for _ in self.directions
        )
        self.sorters = nn.ModuleList(
            Critic(schedule.critic_width, schedule.critic_layers, False)
            for _ in self.pairs
            if schedule.distinct
        )
        self.examples = sum(min(len(by_vendor[a]), len(by_vendor[b])) for a, b in self.pairs)

    def draw(self, random: np.random.Generator, size: int, step: int) -> StyleBatch:
        first, second = self.pairs[step % len(self.pairs)]
        pixel_mm, size_px, augment = self.settings.pixel_mm, self.schedule.crop_px, self.schedule.augment
        indices = [
            self.by_vendor[vendor][place].index
            for vendor in (first, second)
            for place in random.integers(len(self.by_vendor[vendor]), size=size)
        ]
        sizes_mm = self.source.cache.at(pixel_mm).sizes_mm[indices]
        centres = sizes_mm * random.uniform([0.1, 0.1], [0.9, 0.9], sizes_mm.shape)
        # On whole pixels, since interpolating would blur the very grain that tells vendors apart.
        footprints = Footprints.upright(indices, np.round(centres / pixel_mm) * pixel_mm, size_px * pixel_mm)
        greys = self.source.cut(
            randomly_moved(footprints, augment, random), pixel_mm, size_px, augment, random
        ).greys
        return StyleBatch((first, second), (greys[:size], greys[size:]))

    def forward(self, batch: StyleBatch) -> Losses:
        first, second = batch.patches
        as_second, there = self._one_way(batch.vendors, first, second)
        as_first, back = self._one_way(batch.vendors[::-1], second, first)
        losses = {name: there[name] + back[name] for name in there}
        if self.schedule.distinct:
            # Two vendors can be so alike that doing nothing fools a critic. A sorter learns from real patches
            # what does tell them apart, and the generators must get that right.
            real = self.sorters[self.pairs.index(batch.vendors)](torch.cat([first, second])).chunk(2)
            losses["sorter"] = _sorting_loss(real[0], 0) + _sorting_loss(real[1], 1)
            losses["distinct"] = (
                self.schedule.distinct
                * torch.stack(
                    [
                        _sorting_loss(_frozen(sorter, fake), pair.index(target))
                        for target, fake in zip(batch.vendors, (as_first, as_second), strict=True)
                        for pair, sorter in zip(self.pairs, self.sorters, strict=True)
                        if target in pair
                    ]
                ).sum()
            )
        return losses

    def _one_way(self, direction: tuple[str, str], source: Tensor, target: Tensor) -> tuple[Tensor, Losses]:
        place, reverse = self.directions.index(direction), self.directions.index(direction[::-1])
        fake, critic = self.network[place](source), self.critics[place]
        on_real, on_fake = critic(torch.cat([target, fake.detach()])).chunk(2)
        return fake, {
            "generator": (_frozen(critic, fake) - 1).square().mean(),
            "critic": ((on_real - 1).square().mean() + on_fake.square().mean()) / 2,
            "cycle": self.schedule.cycle * functional.l1_loss(self.network[reverse](fake), source),
            "structure": self.schedule.structure * structure_loss(source, fake, self.settings.pixel_mm),
        }


def _frozen(critic: nn.Module, patches: Tensor) -> Tensor:
    """Both sides learn in one backward pass, so a generator must face a critic that it cannot change."""
    weights = {name: parameter.detach() for name, parameter in critic.named_parameters()}
    verdicts: Tensor = functional_call(critic, weights, patches)
    return verdicts


def _sorting_loss(verdicts: Tensor, place_in_pair: int) -> Tensor:
    return functional.softplus(verdicts.mean((1, 2, 3)) * (-1 if place_in_pair else 1)).mean()


def structure_loss(original: Tensor, restyled: Tensor, pixel_mm: float) -> Tensor:
    """One minus the local correlation of mass-sized detail: its contrast may change, but not its shape."""
    fine, coarse = (mm / pixel_mm for mm in MASS_BAND_MM)
    inside = (smoothed((original > 0).float(), coarse) > 0.97).float()  # the skin line is free to change
    a, b = (smoothed(picture, fine) - smoothed(picture, coarse) for picture in (original, restyled))
    ab, aa, bb = functional.avg_pool2d(torch.cat([a * b, a * a, b * b], 1), 16, ceil_mode=True).unbind(1)
    weights = functional.avg_pool2d(inside, 16, ceil_mode=True)[:, 0]
    correlation = (ab + 1e-5) / ((aa + 1e-5) * (bb + 1e-5)).sqrt()
    return ((1 - correlation) * weights).sum() / weights.sum().clamp(min=1)
