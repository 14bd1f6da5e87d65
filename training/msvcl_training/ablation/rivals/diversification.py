"""Domain Diversification (Kim et al. 2019): train on generated domains, and hide the domain from a critic."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from timm.layers.norm import LayerNorm2d
from torch import Tensor, nn
from torch.nn import functional

from msvcl_core.imaging.prepare import FLOOR
from msvcl_core.networks.patches import Indices, upload
from msvcl_training.ablation.rivals.rival import AnyTask, Rival
from msvcl_training.augment.style_pool import style_pool
from msvcl_training.engine.task import Losses
from msvcl_training.tasks.supervised import LabelledBatch

WEIGHT = 0.1
REVERSAL = 0.1
CRITIC_WIDTH = 512


class DomainBatch(NamedTuple):
    labelled: LabelledBatch[Any]
    domains: Tensor


class DomainDiversification(Rival[DomainBatch]):
    def __init__(self, task: AnyTask) -> None:
        super().__init__(task)
        assert task.source.restyled is not None
        self.restyled = task.source.restyled
        self.vendor_of = np.array([breast.image.vendor for breast in task.source.cache.breasts])
        self.vendors = sorted(set(self.vendor_of))
        channels = task.network.backbone.channels[-1]
        self.critic = nn.Sequential(
            LayerNorm2d(channels),
            nn.Conv2d(channels, CRITIC_WIDTH, 1),
            nn.ReLU(),
            nn.Conv2d(CRITIC_WIDTH, len(self.vendors) + len(self.restyled.names), 1),
        )

    def draw(self, random: np.random.Generator, size: int, step: int) -> DomainBatch:
        task, device, styles = self.task, self.task.source.device, self.restyled.names
        footprints, size_px, labels, implant = task.choose(random, size)
        cut = task.source.cut(
            footprints, task.network.settings.pixel_mm, size_px, task.schedule.augment, random, implant
        )
        chosen = style_pool(len(styles), blended=False).drawn(random, size)
        greys = (cut.greys + self.restyled.change(footprints, size_px, chosen)).clamp(min=FLOOR) * (
            cut.greys > 0
        )
        domains = domains_of(self.vendor_of[footprints.pictures].tolist(), chosen.first, self.vendors, styles)
        generated = upload(domains >= len(self.vendors), device)
        return DomainBatch(LabelledBatch(greys, generated, labels), upload(domains, device))

    def forward(self, batch: DomainBatch) -> Losses:
        maps = self.task.network.backbone(batch.labelled.patches)
        verdicts = self.critic(reversed_gradient(maps[-1], REVERSAL)).float().flatten(2)
        at_each_place = batch.domains[:, None].expand(-1, verdicts.shape[2])
        domain = WEIGHT * functional.cross_entropy(verdicts, at_each_place)
        return self.task_losses(maps, batch.labelled) | {"domain": domain}


def domains_of(own: Sequence[str], chosen: Indices, vendors: Sequence[str], styles: Sequence[str]) -> Indices:
    """Each vendor's real images are a domain, and after them come the images generated in each style."""
    return np.array(
        [
            vendors.index(vendor) if vendor == styles[style] else len(vendors) + style
            for vendor, style in zip(own, chosen, strict=True)
        ]
    )


def reversed_gradient(features: Tensor, strength: float) -> Tensor:
    """The same values, but what helps the critic pushes the backbone the other way."""
    return features.detach() - strength * (features - features.detach())
