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
    """Embeds the patches of all processes, so that a batch norm in the head sees the whole batch."""

    def __init__(self, backbone: Backbone, head: nn.Sequential) -> None:
        super().__init__()
        self.backbone, self.head = backbone, head

    def forward(self, patches: Tensor) -> Tensor:
        embeddings: Tensor = self.head(processes.gathered(self.backbone.pooled(patches)))
        return embeddings


class Comparison(NamedTuple):
    similarities: Tensor  # anchors x candidates
    candidates: Origins


class Objective(nn.Module, ABC):
    def __init__(self, backbone: Backbone, schedule: PretrainSchedule) -> None:
        super().__init__()
        width = backbone.channels[-1]
        self.encoder = Encoder(backbone, _head(width, width, schedule.projection))
        self.temperature = schedule.temperature

    def prepare(self, step: int) -> None:
        """Before each step."""

    @abstractmethod
    def compare(self, patches: Tensor, origins: Tensor) -> Comparison:
        """This process's patches are the anchors. `origins` are those of all processes."""

    def losses(self, similarities: Tensor, masks: Masks) -> Tensor:
        """One for each anchor."""
        return nt_xent(similarities, masks, self.temperature)


class SimCLR(Objective):
    """Chen et al. 2020: the candidates are the batch itself."""

    def compare(self, patches: Tensor, origins: Tensor) -> Comparison:
        embeddings = unit(self.encoder(patches))
        return Comparison(cosines(_own(embeddings), embeddings), Origins(*origins.T))


class MoCo(Objective):
    """Chen et al. 2020, v2: the candidates come from a trailing encoder, and a queue of its past keys."""

    def __init__(self, backbone: Backbone, schedule: PretrainSchedule) -> None:
        super().__init__(backbone, schedule)
        self.trailing = Trailing(self.encoder, MOCO_MOMENTUM)
        self.queue = Memory(MOCO_QUEUE, schedule.projection, len(Origins._fields))

    def prepare(self, step: int) -> None:
        self.trailing.follow(self.encoder, step)

    def compare(self, patches: Tensor, origins: Tensor) -> Comparison:
        queries, keys = unit(self.encoder(patches)), unit(self.trailing(patches))
        similarities = cosines(_own(queries), torch.cat([keys, self.queue.keys]))
        candidates = Origins(*torch.cat([origins, self.queue.tags]).T)
        past = Origins(*origins.T)
        # Each step numbers its draws anew, and a past key must never pass for a positive.
        self.queue.remember(keys, torch.stack(past._replace(draw=torch.full_like(past.draw, EMPTY)), 1))
        return Comparison(similarities.masked_fill(candidates.patient == EMPTY, -1e3), candidates)


class BYOL(Objective):
    """Grill et al. 2020: no negatives. A sample predicts what a trailing encoder makes of its positive."""

    def __init__(self, backbone: Backbone, schedule: PretrainSchedule) -> None:
        super().__init__(backbone, schedule)
        # Centred targets leave nothing to gain by one prediction for every image.
        self.encoder.head.append(_standardised(schedule.projection))
        self.trailing = Trailing(self.encoder, BYOL_MOMENTUM)
        self.predictor = _head(schedule.projection, backbone.channels[-1], schedule.projection)

    def prepare(self, step: int) -> None:
        self.trailing.follow(self.encoder, step)

    def compare(self, patches: Tensor, origins: Tensor) -> Comparison:
        predictions, targets = unit(self.predictor(self.encoder(patches))), unit(self.trailing(patches))
        return Comparison(cosines(_own(predictions), targets), Origins(*origins.T))

    def losses(self, similarities: Tensor, masks: Masks) -> Tensor:
        return ((2 - 2 * similarities) * masks.positive).sum(1)


OBJECTIVES: dict[str, type[SimCLR | MoCo | BYOL]] = {"simclr": SimCLR, "moco": MoCo, "byol": BYOL}


def unit(embeddings: Tensor) -> Tensor:
    return functional.normalize(embeddings.float())


def cosines(anchors: Tensor, candidates: Tensor) -> Tensor:
    """In full precision: a low temperature magnifies rounding."""
    with torch.autocast(anchors.device.type, enabled=False):
        return anchors @ candidates.T


def _head(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    """It standardises first: a few huge channels make all features alike, and training can then collapse."""
    return nn.Sequential(
        _standardised(inputs),
        nn.Linear(inputs, hidden, bias=False),
        nn.BatchNorm1d(hidden, track_running_stats=False),
        nn.ReLU(),
        nn.Linear(hidden, outputs, bias=False),
    )


def _standardised(width: int) -> nn.Module:
    """Always by the batch: in a trailing encoder, running statistics would lag behind the weights."""
    return nn.BatchNorm1d(width, affine=False, track_running_stats=False)


def _own(rows: Tensor) -> Tensor:
    """This process's share of the whole batch."""
    return rows.chunk(processes.count())[processes.rank()]
