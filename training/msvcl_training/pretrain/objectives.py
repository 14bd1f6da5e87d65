"""SimCLR, MoCo v2 and BYOL: three ways to learn from the same positive pairs."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from msvcl_core.networks.backbone import Backbone
from msvcl_training.engine import processes
from msvcl_training.preset import PretrainSchedule
from msvcl_training.pretrain.momentum import EMPTY, Memory, Trailing
from msvcl_training.pretrain.pairs import Masks, Origins, nt_xent

MOCO_MOMENTUM, MOCO_QUEUE = 0.999, 4096
BYOL_MOMENTUM = 0.996


class Encoder(nn.Module):
    def __init__(self, backbone: Backbone, head: nn.Module) -> None:
        super().__init__()
        self.backbone, self.head = backbone, head

    def forward(self, patches: Tensor) -> Tensor:
        embeddings: Tensor = self.head(self.backbone.pooled(patches))
        return embeddings


class Comparison(NamedTuple):
    similarities: Tensor  # anchors x candidates
    candidates: Origins


class Objective(nn.Module, ABC):
    def __init__(self, encoder: Encoder, temperature: float) -> None:
        super().__init__()
        self.encoder, self.temperature = encoder, temperature

    def prepare(self, step: int) -> None:
        """Before each step."""

    @abstractmethod
    def compare(self, patches: Tensor, origins: Tensor) -> Comparison: ...

    def losses(self, similarities: Tensor, masks: Masks) -> Tensor:
        """One for each anchor."""
        return nt_xent(similarities, masks, self.temperature)


class SimCLR(Objective):
    """Chen et al. 2020: the candidates are the batch itself."""

    def __init__(self, backbone: Backbone, schedule: PretrainSchedule) -> None:
        super().__init__(projected(backbone, schedule.projection), schedule.temperature)

    def compare(self, patches: Tensor, origins: Tensor) -> Comparison:
        anchors = unit(self.encoder(patches))
        similarities = cosines(anchors, processes.gathered(anchors))
        return Comparison(similarities, Origins(*processes.gathered(origins).T))


class MoCo(Objective):
    """Chen et al. 2020, v2: the candidates come from a trailing encoder, and a queue of its past keys."""

    def __init__(self, backbone: Backbone, schedule: PretrainSchedule) -> None:
        super().__init__(projected(backbone, schedule.projection), schedule.temperature)
        self.trailing = Trailing(self.encoder, MOCO_MOMENTUM)
        self.queue = Memory(MOCO_QUEUE, schedule.projection, len(Origins._fields))

    def prepare(self, step: int) -> None:
        self.trailing.follow(self.encoder, step)

    def compare(self, patches: Tensor, origins: Tensor) -> Comparison:
        keys, origins = processes.gathered(unit(self.trailing(patches))), processes.gathered(origins)
        similarities = cosines(unit(self.encoder(patches)), torch.cat([keys, self.queue.keys]))
        candidates = Origins(*torch.cat([origins, self.queue.tags]).T)
        past = Origins(*origins.T)
        # Each step numbers its draws anew, and a past key must never pass for a positive.
        self.queue.remember(keys, torch.stack(past._replace(draw=torch.full_like(past.draw, EMPTY)), 1))
        return Comparison(similarities.masked_fill(candidates.patient == EMPTY, -1e3), candidates)


class BYOL(Objective):
    """Grill et al. 2020: no negatives. A sample predicts what a trailing encoder makes of its positive."""

    def __init__(self, backbone: Backbone, schedule: PretrainSchedule) -> None:
        width, size = backbone.channels[-1], schedule.projection
        super().__init__(Encoder(backbone, _normalised_head(width, width, size)), schedule.temperature)
        self.trailing = Trailing(self.encoder, BYOL_MOMENTUM)
        self.predictor = _normalised_head(size, width, size)

    def prepare(self, step: int) -> None:
        self.trailing.follow(self.encoder, step)

    def compare(self, patches: Tensor, origins: Tensor) -> Comparison:
        predictions, targets = unit(self.predictor(self.encoder(patches))), unit(self.trailing(patches))
        return Comparison(cosines(predictions, targets), Origins(*origins.T))

    def losses(self, similarities: Tensor, masks: Masks) -> Tensor:
        return ((2 - 2 * similarities) * masks.positive).sum(1)


OBJECTIVES: dict[str, type[SimCLR | MoCo | BYOL]] = {"simclr": SimCLR, "moco": MoCo, "byol": BYOL}


def projected(backbone: Backbone, size: int) -> Encoder:
    width = backbone.channels[-1]
    head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, size))
    return Encoder(backbone, head)


def unit(embeddings: Tensor) -> Tensor:
    return functional.normalize(embeddings.float())


def cosines(anchors: Tensor, candidates: Tensor) -> Tensor:
    """In full precision: a low temperature magnifies rounding."""
    with torch.autocast(anchors.device.type, enabled=False):
        return anchors @ candidates.T


def _normalised_head(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.BatchNorm1d(hidden), nn.ReLU(), nn.Linear(hidden, outputs)
    )
