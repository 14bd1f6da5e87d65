"""Trains the group network on made-up groups and lookalikes, and on real places of both kinds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from msvcl_core.analysis.first_pass import first_pass
from msvcl_core.analysis.specks import find_specks, gathering_places
from msvcl_core.imaging.detail import PX_PER_MM, Detail
from msvcl_core.imaging.prepare import Greys
from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.calcifications import GROUP_MM, GroupNetwork, SpeckNetwork
from msvcl_core.networks.patches import upload
from msvcl_training.engine.cache import CachedBreast
from msvcl_training.engine.progress import tracked
from msvcl_training.engine.task import Losses, Task
from msvcl_training.samples import GroupVerdict
from msvcl_training.simulation import scenes
from msvcl_training.simulation.canvas import Canvas
from msvcl_training.simulation.exposure import Unit, exposed
from msvcl_training.simulation.tissue import FinePictures, PlainTissue, distances_to

PATCH_PX = GROUP_MM * PX_PER_MM
EPOCH = 1000  # patches
GROUP_SHARE = 0.42  # of a batch
LOOKALIKE_SHARE = 0.62  # of the patches without a group; the others are real
HALF_REAL_AT = 80  # with this many real groups, as many are drawn as made-up ones
REAL_HARSHNESS = 0.5  # another unit's look must not wipe out a real group
JUDGED_COUNTS = 3  # a place that a review judged is drawn this many times as often
SMOOTHING = 0.01


class Place(NamedTuple):
    breast: CachedBreast
    centre_mm: Floats


class GroupBatch(NamedTuple):
    fine: Tensor
    broad: Tensor
    specks: Tensor
    is_group: Tensor


class GroupTask(Task[GroupBatch]):
    def __init__(
        self, network: GroupNetwork, specks: SpeckNetwork, pictures: FinePictures, device: torch.device
    ) -> None:
        super().__init__()
        self.network, self.pictures, self.device, self.examples = network, pictures, device, EPOCH
        self._specks = [specks]  # in a list, so that it stays out of checkpoints and of training mode
        self.tissue = PlainTissue(pictures)
        self.groups, self.not_groups = real_places(specks, pictures)

    def draw(self, random: Generator, size: int, step: int) -> GroupBatch:
        is_group = random.random(size) < GROUP_SHARE
        details = [self._group(random) if wanted else self._no_group(random) for wanted in is_group]
        fine = upload(np.array([detail.fine for detail in details])[:, None], self.device)
        broad = upload(np.array([detail.broad for detail in details])[:, None], self.device)
        return GroupBatch(fine, broad, self._specks[0](fine).sigmoid(), upload(is_group, self.device).float())

    def forward(self, batch: GroupBatch) -> Losses:
        logits = self.network(batch.fine, batch.broad, batch.specks)
        wanted = batch.is_group.clamp(SMOOTHING, 1 - SMOOTHING / 10)
        return {"groups": functional.binary_cross_entropy_with_logits(logits, wanted)}

    def _group(self, random: Generator) -> Detail:
        if random.random() < len(self.groups) / (len(self.groups) + HALF_REAL_AT):
            unit = Unit.drawn(random, REAL_HARSHNESS)
            return exposed(self._around(self.groups, random), Canvas(PATCH_PX), unit, random).detail
        for _ in range(10):  # a faint group can vanish in a noisy unit
            one = exposed(
                self._ground(random), scenes.with_group(PATCH_PX, random), Unit.drawn(random), random
            )
            if one.shows_a_group:
                break
        return one.detail

    def _no_group(self, random: Generator) -> Detail:
        made_up = not self.not_groups or random.random() < LOOKALIKE_SHARE
        tissue = self._ground(random) if made_up else self._around(self.not_groups, random)
        return exposed(
            tissue, scenes.without_group(PATCH_PX, random, made_up), Unit.drawn(random), random
        ).detail

    def _ground(self, random: Generator) -> Greys:
        if self.not_groups and random.random() < 0.15:
            return self._around(self.not_groups, random)
        return self.tissue.patch(PATCH_PX, random)

    def _around(self, places: Sequence[Place], random: Generator) -> Greys:
        breast, centre_mm = places[int(random.integers(len(places)))]
        return self.pictures.patch(breast, centre_mm + random.normal(0, 1, 2), PATCH_PX, random)


def real_places(specks: SpeckNetwork, pictures: FinePictures) -> tuple[list[Place], list[Place]]:
    """Those that hold a group, and those that are known not to."""
    groups: list[Place] = []
    not_groups: list[Place] = []
    for breast in tracked(pictures.breasts, "Finding specks", len(pictures.breasts)):
        boxes = breast.groups_mm(GroupVerdict.GROUP)
        not_groups += JUDGED_COUNTS * [
            Place(breast, _centre(box)) for box in breast.groups_mm(GroupVerdict.NOT_A_GROUP)
        ]
        if not (len(boxes) or breast.sample.free_of_groups):
            continue
        found = gathering_places(find_specks(specks, first_pass(pictures.whole(breast))))
        if breast.sample.free_of_groups:
            # Readers seldom outline a group that lies within a mass.
            clear = found[distances_to(breast.boxes_mm, found) > GROUP_MM / 4]
            not_groups += [Place(breast, place) for place in clear]
        for box in boxes:
            # The middle of a large box can be bare.
            within = found[distances_to(box[None], found) == 0]
            groups.append(Place(breast, within[0] if len(within) else _centre(box)))
    return groups, not_groups


def _centre(box: Floats) -> Floats:
    return (box[:2] + box[2:]) / 2
