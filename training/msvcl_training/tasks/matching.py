"""Trains the matcher on pairs of boxes from the CC and MLO of one breast."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from msvcl_core.exam.image import View
from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.landmarks import LandmarkNetwork
from msvcl_core.networks.masses import MassNetwork
from msvcl_core.networks.matcher import Matcher
from msvcl_core.networks.patches import download, upload
from msvcl_training.engine.cache import CachedBreast, PictureCache, breast_pairs
from msvcl_training.engine.progress import chunked
from msvcl_training.engine.task import Losses, Task
from msvcl_training.preset import MatcherSchedule
from msvcl_training.tasks.breasts import Candidate

FALSE_PER_IMAGE = 3


class MatchBatch(NamedTuple):
    """N pairs, as 2N marks: CC and MLO in turn."""

    features: Tensor
    cues_mm: Tensor
    is_mlo: Tensor
    same: Tensor  # N


class MatchingTask(Task[MatchBatch]):
    def __init__(
        self,
        network: Matcher,
        candidates: Sequence[Candidate],
        masses: MassNetwork,
        landmarks: LandmarkNetwork,
        cache: PictureCache,
        schedule: MatcherSchedule,
    ) -> None:
        super().__init__()
        self.network: Matcher = network
        self.margin, self.device = schedule.margin, cache.device
        marks, self.pairs, self.same = _pairs(candidates)
        self.features, self.cues_mm = _describe(marks, masses, landmarks, cache)
        self.is_mlo = np.array([mark.breast.image.view is View.MLO for mark in marks])
        chances = np.where(self.same, 1 / self.same.sum(), 1 / max((~self.same).sum(), 1))
        self.chances = chances / chances.sum()
        self.examples = len(self.pairs)

    def draw(self, random: np.random.Generator, size: int, step: int) -> MatchBatch:
        chosen = random.choice(len(self.pairs), size, p=self.chances)
        marks = self.pairs[chosen].ravel()
        parts = (self.features[marks], self.cues_mm[marks], self.is_mlo[marks], self.same[chosen])
        return MatchBatch(*(upload(part, self.device) for part in parts))

    def forward(self, batch: MatchBatch) -> Losses:
        with torch.autocast(self.device.type, enabled=False):
            embeddings = self.network(batch.features, batch.cues_mm, batch.is_mlo)
        return {"matching": matching_loss(embeddings[0::2], embeddings[1::2], batch.same, self.margin)}


def matching_loss(cc: Tensor, mlo: Tensor, same: Tensor, margin: float) -> Tensor:
    """Equation 3 of the paper."""
    distances = torch.linalg.vector_norm(cc - mlo, dim=1)
    return torch.where(same, distances, (margin - distances).clamp(min=0)).square().mean() / 2


def has_linked_lesions(breasts: Sequence[CachedBreast]) -> bool:
    return any(cc.sample.lesions & mlo.sample.lesions for cc, mlo in breast_pairs(breasts))


def _pairs(candidates: Sequence[Candidate]) -> tuple[list[Candidate], np.ndarray, np.ndarray]:
    """The marks, pairs of their places, and whether each pair is one mass."""
    by_breast: dict[CachedBreast, list[Candidate]] = defaultdict(list)
    for one in sorted(candidates, key=lambda one: -one.score):
        false = sum(other.mass is None for other in by_breast[one.breast])
        # A mass without a lesion id may or may not be the one in the other view.
        if one.mass.lesion if one.mass else false < FALSE_PER_IMAGE:
            by_breast[one.breast].append(one)
    breasts = sorted(by_breast, key=lambda breast: breast.index)
    pairs = [(a, b) for cc, mlo in breast_pairs(breasts) for a in by_breast[cc] for b in by_breast[mlo]]
    marks = list(dict.fromkeys(mark for pair in pairs for mark in pair))
    place = {mark: number for number, mark in enumerate(marks)}
    same = [bool(a.mass and b.mass and a.mass.lesion == b.mass.lesion) for a, b in pairs]
    return marks, np.array([(place[a], place[b]) for a, b in pairs]), np.array(same)


@torch.inference_mode()
def _describe(
    marks: Sequence[Candidate], masses: MassNetwork, landmarks: LandmarkNetwork, cache: PictureCache
) -> tuple[Floats, Floats]:
    features, cues = [], []
    for chunk in chunked(marks, "Describing boxes", 64):
        indices, boxes = (
            np.array([one.breast.index for one in chunk]),
            np.array([one.box_mm for one in chunk]),
        )
        features.append(download(masses.describe(cache, indices, boxes).features).astype(np.float16))
        pictures = sorted(set(indices.tolist()))
        located = dict(zip(pictures, landmarks.locate(cache, pictures), strict=True))
        cues += [located[one.breast.index].cues(one.box_mm[None]) for one in chunk]
    return np.concatenate(features), np.concatenate(cues)
