"""EISNet (Wang et al. 2020): jigsaw puzzles and momentum metric learning beside the task."""

import math
from functools import cache
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from msvcl_core.networks.patches import Indices, upload
from msvcl_training.ablation.rivals.rival import AnyTask, Rival
from msvcl_training.engine.task import Losses, weighted_mean
from msvcl_training.pretrain.momentum import EMPTY, Memory, Trailing
from msvcl_training.pretrain.objectives import Encoder, cosines, unit
from msvcl_training.tasks.detection import BoxLabels
from msvcl_training.tasks.masses import MassLabels
from msvcl_training.tasks.supervised import LabelledBatch

GRID, ORDERS = 3, 31  # the first order leaves the tiles in place
SHUFFLED_SHARE = 0.1
JIGSAW_WEIGHT, METRIC_WEIGHT = 0.7, 0.5
MOMENTUM, MEMORY, EMBEDDING = 0.999, 1024, 128
MARGIN, HARD_NEGATIVES = 2.0, 256


class PuzzleBatch(NamedTuple):
    labelled: LabelledBatch[Any]
    puzzles: Tensor  # shuffled copies of the first few patches
    orders: Tensor  # of the patches, then of the puzzles


class EISNet(Rival[PuzzleBatch]):
    def __init__(self, task: AnyTask) -> None:
        super().__init__(task)
        width = task.network.backbone.channels[-1]
        self.solver = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, ORDERS))
        head = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, EMBEDDING)
        )
        self.encoder = Encoder(task.network.backbone, head)
        self.trailing = Trailing(self.encoder, MOMENTUM)
        self.memory = Memory(MEMORY, EMBEDDING, 1)

    def draw(self, random: np.random.Generator, size: int, step: int) -> PuzzleBatch:
        self.trailing.follow(self.encoder, step)
        labelled, device = self.task.draw(random, size, step), self.task.source.device
        orders = random.integers(1, ORDERS, math.ceil(size * SHUFFLED_SHARE))
        puzzles = shuffled(labelled.patches[: len(orders)], upload(tile_orders()[orders], device))
        return PuzzleBatch(labelled, puzzles, upload(np.concatenate([np.zeros(size, int), orders]), device))

    def forward(self, batch: PuzzleBatch) -> Losses:
        patches, count = batch.labelled.patches, len(batch.labelled.patches)
        maps = self.task.network.backbone(torch.cat([patches, batch.puzzles]))
        pooled = maps[-1].mean((2, 3))
        classes, keys = classes_of(batch.labelled), unit(self.trailing(patches))
        self.memory.remember(keys, classes[:, None])
        anchors = unit(self.encoder.head(pooled[:count]))
        metric = triplet_loss(anchors, keys[classmates(classes)], classes, self.memory)
        return self.task_losses([level[:count] for level in maps], batch.labelled) | {
            "jigsaw": JIGSAW_WEIGHT * functional.cross_entropy(self.solver(pooled).float(), batch.orders),
            "metric": METRIC_WEIGHT * metric,
        }


def triplet_loss(
    anchors: Tensor, positives: Tensor, classes: Tensor, memory: Memory, most: int = HARD_NEGATIVES
) -> Tensor:
    """Over `most` remembered keys of other classes that lie beyond the positive, but within the margin."""
    to_positive = (anchors - positives).square().sum(1, keepdim=True)
    losses = to_positive - (2 - 2 * cosines(anchors, memory.keys)) + MARGIN
    remembered = memory.tags[:, 0]
    hard = (remembered != EMPTY) & (remembered != classes[:, None]) & (losses > 0) & (losses < MARGIN)
    chosen = (torch.rand_like(losses) + hard).topk(most).indices
    return weighted_mean(losses.gather(1, chosen), hard.gather(1, chosen))


def classmates(classes: Tensor) -> Tensor:
    """For each patch a random other one of its class, or itself if there is none."""
    same = classes[:, None] == classes
    return ((1 + torch.rand(same.shape, device=same.device)).fill_diagonal_(0.5) * same).argmax(1)


def classes_of(batch: LabelledBatch[Any]) -> Tensor:
    """Whether a crop holds a mass; a box's BI-RADS after false and unrated boxes; or a breast's density."""
    labels = batch.labels
    if isinstance(labels, BoxLabels):
        centres = (labels.boxes[..., :2] + labels.boxes[..., 2:]) / 2
        return ((centres >= 0) & (centres < batch.patches.shape[-1])).all(2).any(1).long()
    if isinstance(labels, MassLabels):
        return torch.where(labels.birads.any(1), 2 + labels.birads.long().argmax(1), labels.is_mass.long())
    grades: Tensor = labels
    return grades


def shuffled(patches: Tensor, orders: Tensor) -> Tensor:
    """Place i of each patch gets its tile orders[i]. A rim that fills no tile stays."""
    count, tile = len(patches), patches.shape[-1] // GRID
    side = GRID * tile
    tiles = patches[:, 0, :side, :side].reshape(count, GRID, tile, GRID, tile).transpose(2, 3).flatten(1, 2)
    moved = tiles[torch.arange(count, device=patches.device)[:, None], orders]
    puzzles = patches.clone()
    puzzles[:, 0, :side, :side] = moved.unflatten(1, (GRID, GRID)).transpose(2, 3).reshape(count, side, side)
    return puzzles


@cache
def tile_orders() -> Indices:
    """Each next order differs from the earlier ones in as many places as it can."""
    candidates = np.array(list(permutations(range(GRID**2))), np.int8)
    chosen, nearest = [0], np.full(len(candidates), GRID**2)
    while len(chosen) < ORDERS:
        nearest = np.minimum(nearest, (candidates != candidates[chosen[-1]]).sum(1))
        chosen.append(int(nearest.argmax()))
    return candidates[chosen].astype(np.intp)
