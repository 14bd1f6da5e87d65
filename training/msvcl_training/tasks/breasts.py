"""How cached breasts relate to each other and to the detector's boxes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torchvision.ops import box_iou

from msvcl_core.exam.grouping import paired_views
from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.detector import Detector
from msvcl_training.engine.cache import Breast, PictureCache
from msvcl_training.engine.progress import chunked
from msvcl_training.samples import LabelledMass

# Far lower than in use: a detector makes few false marks on the images that it was trained on.
MINING_SCORE = 0.01
TRUE_IOU, FALSE_IOU = 0.35, 0.05


@dataclass(frozen=True, eq=False)
class Candidate:
    breast: Breast
    box_mm: Floats
    mass: LabelledMass | None  # None: a false box
    score: float = 1.0


def breast_pairs(breasts: Sequence[Breast]) -> list[tuple[Breast, Breast]]:
    """CC and MLO, paired as in analysis."""
    return [(breasts[cc], breasts[mlo]) for cc, mlo in paired_views([breast.image for breast in breasts])]


def labelled_candidates(breast: Breast) -> list[Candidate]:
    return [Candidate(breast, *one) for one in zip(breast.boxes_mm, breast.sample.masses, strict=True)]


@torch.inference_mode()
def mine_candidates(detector: Detector, breasts: Sequence[Breast], cache: PictureCache) -> list[Candidate]:
    """The labelled boxes, and the detector's own true and false ones."""
    candidates = []
    for chunk in chunked(breasts, "Finding true and false boxes"):
        detections = detector.find(cache, [breast.index for breast in chunk], MINING_SCORE)
        for breast, found in zip(chunk, detections, strict=True):
            masses = breast.sample.masses
            candidates += labelled_candidates(breast)
            overlaps = box_iou(torch.tensor(found.boxes_mm), torch.tensor(breast.boxes_mm)).numpy()
            for box, logit, overlap in zip(found.boxes_mm, found.logits, overlaps, strict=True):
                score = float(1 / (1 + np.exp(-logit)))
                if overlap.max(initial=0) >= TRUE_IOU:
                    candidates.append(Candidate(breast, box, masses[overlap.argmax()], score))
                elif overlap.max(initial=0) < FALSE_IOU and breast.sample.annotated:
                    candidates.append(Candidate(breast, box, None, score))
    return candidates
