"""Joins CC and MLO candidates one to one, and lets a link raise both."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit

from msvcl_core.analysis.manifest import Calibration
from msvcl_core.analysis.observe import Observation
from msvcl_core.exam.grouping import paired_views
from msvcl_core.exam.image import ImageInfo
from msvcl_core.imaging.transform import Floats

MAX_PENALTY = 1.0  # in logits, for having no partner: a mass that is clear in one view must stay marked


class Pair(NamedTuple):
    cc: tuple[int, int]  # an image's place in the exam, and a candidate's in that image
    mlo: tuple[int, int]
    probability: float


def weigh(inputs: Floats, weights: Sequence[float]) -> Floats:
    """The logits of a logistic model whose last weight is its bias."""
    logits: Floats = inputs @ np.array(weights[:-1]) + weights[-1]
    return logits


def link_inputs(cc: Observation, mlo: Observation, calibration: Calibration) -> Floats:
    """CC candidates x MLO candidates x (distance, sum of logits)."""
    distances = np.linalg.norm(cc.embeddings[:, None] - mlo.embeddings, axis=2)
    both = weigh(cc.evidence, calibration.mark)[:, None] + weigh(mlo.evidence, calibration.mark)
    return np.stack([distances, both], 2)


def best_pairs(
    images: Sequence[ImageInfo], seen: Sequence[Observation], calibration: Calibration
) -> list[Pair]:
    """The likeliest one-to-one pairs of every breast, however unlikely they are. Likeliest first."""
    pairs = []
    for cc, mlo in paired_views(images):
        probabilities = expit(weigh(link_inputs(seen[cc], seen[mlo], calibration), calibration.link))
        for a, b in zip(*linear_sum_assignment(probabilities, maximize=True), strict=True):
            pairs.append(Pair((cc, int(a)), (mlo, int(b)), float(probabilities[a, b])))
    return sorted(pairs, key=lambda pair: -pair.probability)


def confirmation_inputs(
    seen: Sequence[Observation], pairs: Sequence[Pair], calibration: Calibration
) -> list[Floats]:
    """For each image, candidates x (logit, probability of its link).

    No partner counts the same whether or not the other view is there, so that view can only raise a mark.
    """
    inputs = [
        np.column_stack([weigh(one.evidence, calibration.mark), np.zeros(len(one.evidence))]) for one in seen
    ]
    for pair in pairs:
        for image, candidate in (pair.cc, pair.mlo):
            inputs[image][candidate, 1] = pair.probability
    return inputs


def confirmed_logits(inputs: Floats, calibration: Calibration) -> Floats:
    logits: Floats = np.maximum(weigh(inputs, calibration.confirmed), inputs[:, 0] - MAX_PENALTY)
    return logits
