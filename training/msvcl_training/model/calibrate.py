"""Fits scores, links and probabilities on `val`. Few cases move them little."""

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
from msvcl_core.analysis.manifest import ENOUGH_MASSES, Calibration
from msvcl_core.analysis.observe import observe
from msvcl_core.analysis.weights import Networks
from msvcl_core.exam.findings import ImageResult
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.grouping import paired_views
from msvcl_core.imaging.transform import Floats
from msvcl_training.engine.cache import CachedBreast, PictureCache
from msvcl_training.engine.progress import chunked
from msvcl_training.evaluation.marks import assign
from msvcl_training.samples import LabelledMass, Sample

PRIOR_STRENGTH = 4.0
CANCER_COUNTS = 6  # to miss a cancer costs more than to miss a benign mass


@dataclass(frozen=True)
class ObservedCase:
    sample: Sample
    observed: Observed
    hits: list[LabelledMass | None]  # for each candidate

    def judged(self) -> list[tuple[int, LabelledMass | None]]:
        """The candidates' places and hits, but for those that a review was unsure of."""
        boxes = self.observed.transform.boxes_to_stored(self.observed.seen.boxes_mm)
        unsure = self.sample.is_unsure_of
        return [(at, hit) for at, hit in enumerate(self.hits) if hit or not unsure(Box(*boxes[at]))]


class _Candidate(NamedTuple):
    box: Box
    score: float
    place: int


def observe_cases(
    networks: Networks, cache: PictureCache, breasts: Sequence[CachedBreast]
) -> list[ObservedCase]:
    cases = []
    for chunk in chunked(breasts, "Observing validation images"):
        observations = observe(
            networks, cache, [one.index for one in chunk], [one.image.view for one in chunk]
        )
        for breast, seen in zip(chunk, observations, strict=True):
            boxes = breast.transform.boxes_to_stored(seen.boxes_mm)
            marks = [
                _Candidate(Box(*box), seen.evidence[place, :2].sum(), place)
                for place, box in enumerate(boxes)
            ]
            hits = {mark.place: mass for mark, mass in assign(marks, breast.sample.masses)}
            observed = Observed(breast.image, breast.transform, seen)
            cases.append(ObservedCase(breast.sample, observed, [hits[place] for place in range(len(marks))]))
    return cases


def calibrate(cases: Sequence[ObservedCase], prior: Calibration) -> Calibration:
    """Each fit builds on those before it. Scores move only where the threshold can be chosen anew."""
    annotated = annotated_cases(cases)
    marks = _outcomes(annotated, [case.observed.seen.evidence for case in annotated])
    fitted = prior.model_copy(update={"mark": fit_logistic(marks, prior.mark)})

    breasts = [
        (annotated[a], annotated[b]) for a, b in paired_views([case.sample.image for case in annotated])
    ]
    links = [
        (inputs[row, column], bool(a and b and a.lesion == b.lesion))
        for cc, mlo in breasts
        for inputs in [link_inputs(cc.observed.seen, mlo.observed.seen, fitted)]
        for row, a in cc.judged()
        for column, b in mlo.judged()
        if not (a and b) or (a.lesion and b.lesion)
    ]
    fitted = fitted.model_copy(update={"link": fit_logistic(links, prior.link)})

    # An image with no other view can have no link. Normal ones of that kind would make a link look surer.
    paired = [case for both in breasts for case in both]
    seen = [case.observed.seen for case in paired]
    pairs = best_pairs([case.sample.image for case in paired], seen, fitted)
    confirmed = _outcomes(paired, confirmation_inputs(seen, pairs, fitted))
    return fitted.model_copy(
        update={
            "confirmed": fit_logistic(confirmed, prior.confirmed),
            "malignancy": fit_logistic(masses_of_known_risk(cases), prior.malignancy),
        }
    )


def masses_of_known_risk(cases: Sequence[ObservedCase]) -> list[tuple[ArrayLike, float]]:
    """The found masses, unless they are too few, or all of one kind, to fit a probability to."""
    known: list[tuple[ArrayLike, float]] = [
        (inputs, hit.risk)
        for case in cases
        for seen in [case.observed.seen]
        for inputs, hit in zip(malignancy_inputs(seen.malignant, seen.birads), case.hits, strict=True)
        if hit and hit.risk is not None
    ]
    return known if len({risk for _, risk in known}) > 1 and len(known) >= ENOUGH_MASSES else []


def results_of(
    cases: Sequence[ObservedCase], calibration: Calibration, threshold: float
) -> list[ImageResult]:
    """With every candidate, shown or not."""
    exams: dict[tuple[str, str], list[Observed]] = {}
    for case in cases:
        exams.setdefault((case.sample.image.patient, case.sample.image.study), []).append(case.observed)
    cutoffs = Cutoffs(threshold, 0, 0)
    results = {one.path: one for exam in exams.values() for one in conclude(exam, calibration, cutoffs)}
    return [results[case.sample.image.path] for case in cases]


def fit_logistic(examples: Sequence[tuple[ArrayLike, float]], prior: Sequence[float]) -> tuple[float, ...]:
    """Logistic regression that is drawn towards the prior, and whose weights keep the prior's signs."""
    if len({outcome for _, outcome in examples}) < 2:
        return tuple(prior)
    inputs = np.column_stack([np.array([row for row, _ in examples], float), np.ones(len(examples))])
    wanted = np.array([outcome for _, outcome in examples], float)

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, away = inputs @ weights, weights - prior
        value = (np.logaddexp(0, logits) - wanted * logits).sum() + PRIOR_STRENGTH * away @ away / 2
        return value, inputs.T @ (expit(logits) - wanted) + PRIOR_STRENGTH * away

    bounds = [
        *((min(weight, 0.05), None) if weight >= 0 else (None, -0.05) for weight in prior[:-1]),
        (None, None),
    ]
    return tuple(minimize(cost, prior, jac=True, bounds=bounds).x.round(4).tolist())


def annotated_cases(cases: Sequence[ObservedCase]) -> list[ObservedCase]:
    """None where they hold too few masses: normal images alone would push every score down."""
    annotated = [case for case in cases if case.sample.annotated]
    return annotated if sum(len(case.sample.masses) for case in annotated) >= ENOUGH_MASSES else []


def _outcomes(cases: Sequence[ObservedCase], inputs: Sequence[Floats]) -> list[tuple[ArrayLike, float]]:
    """Each candidate's inputs, and whether it is a mass. A cancer counts several times."""
    return [
        (rows[place], hit is not None)
        for case, rows in zip(cases, inputs, strict=True)
        for place, hit in case.judged()
        for _ in range(CANCER_COUNTS if hit and hit.malignant else 1)
    ]
