"""Fits scores, links, probabilities and thresholds on `val`. Few cases move them little."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit

from msvcl_core.analysis.conclude import Cutoffs, Observed, conclude
from msvcl_core.analysis.grading import malignancy_inputs
from msvcl_core.analysis.linking import best_pairs, confirmation_inputs, link_inputs
from msvcl_core.analysis.manifest import ENOUGH_MASSES, Calibration, OperatingPoint
from msvcl_core.analysis.observe import observe
from msvcl_core.analysis.weights import Networks
from msvcl_core.exam.findings import ImageResult
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.grouping import paired_views
from msvcl_training.engine.cache import Breast, PictureCache
from msvcl_training.engine.progress import chunked
from msvcl_training.evaluation.marks import Curve, assign, froc
from msvcl_training.samples import LabelledMass, Sample

PRIOR_STRENGTH = 4.0
CLEAR_GAIN = 0.05  # of sensitivity: a smaller one on `val` is often chance
RATES = (0.25, 0.5, 1, 2, 4)  # of the operating points, as multiples of the default false-mark rate


@dataclass(frozen=True)
class Case:
    sample: Sample
    observed: Observed
    hits: list[LabelledMass | None]  # for each candidate


class _Candidate(NamedTuple):
    box: Box
    score: float
    place: int


def observe_cases(networks: Networks, cache: PictureCache, breasts: Sequence[Breast]) -> list[Case]:
    cases = []
    for chunk in chunked(breasts, "Observing validation images"):
        observations = observe(
            networks, cache, [one.index for one in chunk], [one.image.view for one in chunk]
        )
        for breast, seen in zip(chunk, observations, strict=True):
            boxes = breast.transform.boxes_to_stored(seen.boxes_mm)
            marks = [
                _Candidate(Box(*box), seen.evidence[place].sum(), place) for place, box in enumerate(boxes)
            ]
            hits = {mark.place: mass for mark, mass in assign(marks, breast.sample.masses)}
            observed = Observed(breast.image, breast.transform, seen)
            cases.append(Case(breast.sample, observed, [hits[place] for place in range(len(marks))]))
    return cases


def calibrate(cases: Sequence[Case], prior: Calibration) -> Calibration:
    """Each fit builds on those before it. Scores move only where the threshold can be chosen anew."""
    annotated = _annotated(cases)
    marks = [
        (evidence, hit is not None)
        for case in annotated
        for evidence, hit in zip(case.observed.seen.evidence, case.hits, strict=True)
    ]
    fitted = prior.model_copy(update={"mark": fit_logistic(marks, prior.mark)})

    breasts = [
        (annotated[a], annotated[b]) for a, b in paired_views([case.sample.image for case in annotated])
    ]
    links = [
        (inputs, bool(a and b and a.lesion == b.lesion))
        for cc, mlo in breasts
        for row, a in zip(link_inputs(cc.observed.seen, mlo.observed.seen, fitted), cc.hits, strict=True)
        for inputs, b in zip(row, mlo.hits, strict=True)
        if not (a and b) or (a.lesion and b.lesion)
    ]
    fitted = fitted.model_copy(update={"link": fit_logistic(links, prior.link)})

    seen = [case.observed.seen for case in annotated]
    pairs = best_pairs([case.sample.image for case in annotated], seen, fitted)
    confirmed = [
        (row, hit is not None)
        for case, rows in zip(annotated, confirmation_inputs(seen, pairs, fitted), strict=True)
        for row, hit in zip(rows, case.hits, strict=True)
    ]
    return fitted.model_copy(
        update={
            "confirmed": fit_logistic(confirmed, prior.confirmed),
            "malignancy": fit_logistic(proven_masses(cases), prior.malignancy),
        }
    )


def proven_masses(cases: Sequence[Case]) -> list[tuple[ArrayLike, bool]]:
    """The logit and pathology of each found mass. With one kind of outcome alone there is nothing to fit."""
    proven: list[tuple[ArrayLike, bool]] = [
        (inputs, hit.malignant)
        for case in cases
        for seen in [case.observed.seen]
        for inputs, hit in zip(malignancy_inputs(seen.malignant, seen.birads), case.hits, strict=True)
        if hit and hit.malignant is not None
    ]
    both = len({malignant for _, malignant in proven}) == 2
    return proven if both and len(proven) >= ENOUGH_MASSES else []


def results_of(cases: Sequence[Case], calibration: Calibration, threshold: float) -> list[ImageResult]:
    """With every candidate, shown or not."""
    exams: dict[tuple[str, str], list[Observed]] = {}
    for case in cases:
        exams.setdefault((case.sample.image.patient, case.sample.image.study), []).append(case.observed)
    cutoffs = Cutoffs(threshold, 0, 0)
    results = {one.path: one for exam in exams.values() for one in conclude(exam, calibration, cutoffs)}
    return [results[case.sample.image.path] for case in cases]


def curve_of(cases: Sequence[Case], calibration: Calibration) -> Curve:
    """Empty with too few masses."""
    annotated = _annotated(cases)
    results = results_of(annotated, calibration, 1)
    return froc((result.masses, case.sample.masses) for result, case in zip(results, annotated, strict=True))


def operating_points(
    cases: Sequence[Case], calibration: Calibration, false_per_image: float
) -> dict[float, OperatingPoint]:
    """By multiple of the wanted rate. None are given from too few masses."""
    curve = curve_of(cases, calibration)
    points = {}
    for multiple in RATES:
        for place in np.flatnonzero(curve.false_per_image <= multiple * false_per_image)[-1:]:
            points[multiple] = OperatingPoint(
                threshold=float(curve.threshold[place]),
                sensitivity=round(float(curve.sensitivity[place]), 3),
                false_per_image=round(float(curve.false_per_image[place]), 2),
            )
    return points


def rate_to_match(old: Curve, old_threshold: float, new: Curve) -> float:
    """The rate of false marks that costs no masses: the old model's, or less if clearly more are found."""
    shown = old.threshold >= old_threshold
    finds_more = new.sensitivity > old.sensitivity[shown].max(initial=0) + CLEAR_GAIN
    return float(new.false_per_image[finds_more].min(initial=old.false_per_image[shown].max(initial=0)))


def fit_logistic(examples: Sequence[tuple[ArrayLike, bool]], prior: Sequence[float]) -> tuple[float, ...]:
    """Logistic regression that is drawn towards the prior, and whose weights keep the prior's signs."""
    if len({outcome for _, outcome in examples}) < 2:
        return tuple(prior)
    inputs = np.column_stack([np.array([row for row, _ in examples], float), np.ones(len(examples))])
    wanted = np.array([outcome for _, outcome in examples], float)

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, away = inputs @ weights, weights - prior
        value = (np.logaddexp(0, logits) - wanted * logits).sum() + PRIOR_STRENGTH * away @ away / 2
        return value, inputs.T @ (expit(logits) - wanted) + PRIOR_STRENGTH * away

    bounds = [*((0.05, None) if weight > 0 else (None, -0.05) for weight in prior[:-1]), (None, None)]
    return tuple(minimize(cost, prior, jac=True, bounds=bounds).x.round(4).tolist())


def _annotated(cases: Sequence[Case]) -> list[Case]:
    """None where they hold too few masses: normal images alone would push every score down."""
    annotated = [case for case in cases if case.sample.annotated]
    return annotated if sum(len(case.sample.masses) for case in annotated) >= ENOUGH_MASSES else []
