"""Joins CC and MLO candidates one to one, and lets a link raise both."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit

from msvcl_core.analysis.manifest import Calibration
from msvcl_core.analysis.observe import Observation
from msvcl_core.exam.grouping import group_exams
from msvcl_core.exam.image import ImageInfo, Side, View
from msvcl_core.imaging.transform import Floats

MAX_PENALTY = 1.0  # in logits, for having no partner: a mass that is clear in one view must stay marked


class Pair(NamedTuple):
    cc: int  # a candidate's place in its image
    mlo: int
    probability: float


def weigh(inputs: Floats, weights: Sequence[float]) -> Floats:
    """The logits of a logistic model whose last weight is its bias."""
    logits: Floats = inputs @ np.array(weights[:-1]) + weights[-1]
    return logits


def paired_views(images: Sequence[ImageInfo]) -> list[tuple[int, int]]:
    """The places of the CC and the MLO that hang first, for each breast that has both."""
    place = {image: index for index, image in enumerate(images)}
    return [
        (place[cc[0]], place[mlo[0]])
        for exam in group_exams(images)
        for side in Side
        if (cc := exam.at(side, View.CC)) and (mlo := exam.at(side, View.MLO))
    ]


def link_inputs(cc: Observation, mlo: Observation, calibration: Calibration) -> Floats:
    """CC candidates x MLO candidates x (distance, sum of logits)."""
    distances = np.linalg.norm(cc.embeddings[:, None] - mlo.embeddings, axis=2)
    both = weigh(cc.evidence, calibration.mark)[:, None] + weigh(mlo.evidence, calibration.mark)
    return np.stack([distances, both], 2)


def best_pairs(cc: Observation, mlo: Observation, calibration: Calibration) -> list[Pair]:
    probabilities = expit(weigh(link_inputs(cc, mlo, calibration), calibration.link))
    rows, columns = linear_sum_assignment(probabilities, maximize=True)
    return [Pair(int(a), int(b), float(probabilities[a, b])) for a, b in zip(rows, columns, strict=True)]


def confirmation_inputs(
    cc: Observation, mlo: Observation, pairs: Sequence[Pair], calibration: Calibration
) -> tuple[Floats, Floats]:
    """For each view, candidates x (logit, probability of its link)."""
    in_cc, in_mlo = (
        np.column_stack([weigh(seen.evidence, calibration.mark), np.zeros(len(seen.evidence))])
        for seen in (cc, mlo)
    )
    for pair in pairs:
        in_cc[pair.cc, 1] = in_mlo[pair.mlo, 1] = pair.probability
    return in_cc, in_mlo


def confirmed_logits(inputs: Floats, calibration: Calibration) -> Floats:
    logits: Floats = np.maximum(weigh(inputs, calibration.confirmed), inputs[:, 0] - MAX_PENALTY)
    return logits
