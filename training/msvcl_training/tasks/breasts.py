"""How cached breasts relate to each other and to the detector's boxes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from scipy.special import expit
from torchvision.ops import box_iou

from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.detector import Detections, Detector
from msvcl_training.engine.cache import CachedBreast, PictureCache
from msvcl_training.engine.progress import chunked
from msvcl_training.samples import APART_IOU, LabelledMass

# Far lower than in use: a detector makes few false marks on the images that it was trained on.
MINING_SCORE = 0.01
TRUE_IOU = 0.35
BAG_SIZE = 4


@dataclass(frozen=True, eq=False)
class Candidate:
    breast: CachedBreast
    box_mm: Floats
    mass: LabelledMass | None  # None: a false box
    score: float = 1.0


# Places of one breast. If it has a cancer, that is taken to lie at one of them.
Bag = tuple[Candidate, ...]


def labelled_candidates(breast: CachedBreast) -> list[Candidate]:
    return [Candidate(breast, *one) for one in zip(breast.boxes_mm, breast.sample.masses, strict=True)]


def mine_candidates(
    detector: Detector, breasts: Sequence[CachedBreast], cache: PictureCache
) -> list[Candidate]:
    """The labelled boxes, and the detector's own true and false ones."""
    candidates = []
    for breast, found in _detections(detector, breasts, cache, MINING_SCORE):
        candidates += labelled_candidates(breast)
        on_masses = box_overlaps(found.boxes_mm, breast.boxes_mm)
        on_unsure = box_overlaps(found.boxes_mm, breast.unsure_mm).max(1, initial=0)
        for box, logit, overlap, unsure in zip(*found, on_masses, on_unsure, strict=True):
            score = float(expit(logit))
            if overlap.max(initial=0) >= TRUE_IOU:
                candidates.append(Candidate(breast, box, breast.sample.masses[overlap.argmax()], score))
            elif max(overlap.max(initial=0), unsure) < APART_IOU and breast.sample.annotated:
                candidates.append(Candidate(breast, box, None, score))
    return candidates


def mine_bags(detector: Detector, breasts: Sequence[CachedBreast], cache: PictureCache) -> list[Bag]:
    """For each breast with a label but no boxed mass: a review's unsure places, else the detector's best."""
    boxed = {breast.sample.breast_key for breast in breasts if breast.sample.masses}
    labelled = [
        breast
        for breast in breasts
        if breast.sample.breast_key not in boxed
        and (breast.sample.breast_malignant is not None or breast.sample.breast_birads)
    ]
    places = [Candidate(breast, box, None) for breast in labelled for box in breast.unsure_mm]
    unseen = [breast for breast in labelled if not breast.sample.review and not breast.sample.annotated]
    for breast, found in _detections(detector, unseen, cache, 0):
        places += [
            Candidate(breast, box, None, float(expit(logit))) for box, logit in zip(*found, strict=True)
        ]
    bags = defaultdict(list)
    for place in sorted(places, key=lambda place: -place.score):
        bags[place.breast.sample.breast_key].append(place)
    return [tuple(bag[:BAG_SIZE]) for bag in bags.values()]


def box_overlaps(boxes: Floats, others: Floats) -> Floats:
    """The IoU of each of `boxes` with each of `others`."""
    overlaps: Floats = box_iou(torch.tensor(boxes), torch.tensor(others)).numpy()
    return overlaps


@torch.inference_mode()
def _detections(
    detector: Detector, breasts: Sequence[CachedBreast], cache: PictureCache, min_score: float
) -> Iterator[tuple[CachedBreast, Detections]]:
    for chunk in chunked(breasts, "Finding true and false boxes") if breasts else ():
        found = detector.find(cache, [breast.index for breast in chunk], min_score)
        yield from zip(chunk, found, strict=True)
