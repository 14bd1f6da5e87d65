"""Trains the speck network on made-up specks in real tissue."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from msvcl_core.networks.calcifications import SPECK_STRIDE, SpeckNetwork
from msvcl_core.networks.patches import upload
from msvcl_training.engine.task import Losses, Task
from msvcl_training.simulation.exposure import Unit, exposed
from msvcl_training.simulation.scenes import loose_specks
from msvcl_training.simulation.tissue import PlainTissue

PATCH_PX = 160
EPOCH = 1000  # patches: no two are alike, so the number of images sets no limit
LOSS_SCALE = 100  # specks are so rare that the mean over all pixels is tiny


class SpeckBatch(NamedTuple):
    fine: Tensor
    specks: Tensor
    doubtful: Tensor


class SpeckTask(Task[SpeckBatch]):
    def __init__(self, network: SpeckNetwork, tissue: PlainTissue, device: torch.device) -> None:
        super().__init__()
        self.network, self.tissue, self.device, self.examples = network, tissue, device, EPOCH

    def draw(self, random: np.random.Generator, size: int, step: int) -> SpeckBatch:
        rows = []
        for _ in range(size):
            tissue, canvas = self.tissue.patch(PATCH_PX, random), loose_specks(PATCH_PX, random)
            one = exposed(tissue, canvas, Unit.drawn(random), random)
            rows.append((one.detail.fine, one.specks, one.doubtful))
        fine, specks, doubtful = upload(np.array(rows, np.float32), self.device).split(1, 1)
        return SpeckBatch(fine, *(functional.max_pool2d(one, SPECK_STRIDE) for one in (specks, doubtful)))

    def forward(self, batch: SpeckBatch) -> Losses:
        weights = torch.maximum(batch.specks, 1 - batch.doubtful)
        loss = functional.binary_cross_entropy_with_logits(self.network(batch.fine), batch.specks, weights)
        return {"specks": LOSS_SCALE * loss}
