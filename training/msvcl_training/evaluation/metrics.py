"""The figures of the four tasks. docs/evaluation.md defines each. Needs no torch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple, TypeAlias

from msvcl_core.exam.findings import DensityCategory, ImageResult
from msvcl_training.evaluation.estimators import Figure, Patients, ratio
from msvcl_training.evaluation.marks import HIT_IOU, Case, assign
from msvcl_training.samples import LabelledMass, Sample, view_pairs

Figures: TypeAlias = dict[str, Figure | int]  # an int is a count, which has no interval
Scores: TypeAlias = dict[str, dict[str, float | None]]

FALSE_MARK_RATES = (0.25, 0.5, 1, 2)
SMALL_MM = 15
BIRADS_GROUPS = ("2-3", "4", "5")
DENSITIES = tuple(DensityCategory)
GROUP_OF_BIRADS = {"2": 0, "3": 0, "2-3": 0, "4": 1, "4A": 1, "4B": 1, "4C": 1, "5": 2}


def score(samples: Iterable[Sample], results: Iterable[ImageResult]) -> Scores:
    """One result for each sample, in order. Without any true mass, `detection` is empty."""
    cases = [Case(sample, result) for sample, result in zip(samples, results, strict=True)]
    patients = Patients(case.patient for case in cases)
    scores = values(figures(cases, patients), patients)
    return scores if scores["detection"]["masses"] else scores | {"detection": {}}


def values(tasks: dict[str, Figures], patients: Patients) -> Scores:
    return {
        task: {name: f if isinstance(f, int) else patients.value(f) for name, f in named.items()}
        for task, named in tasks.items()
    }


def figures(cases: Sequence[Case], patients: Patients) -> dict[str, Figures]:
    annotated = [case for case in cases if case.sample.annotated]
    return {
        "detection": _detection(annotated, patients),
        "matching": _matching(annotated, patients),
        "birads": _birads(annotated, patients),
        "density": _density(cases, patients),
    }


def shown_sensitivity(
    cases: Sequence[Case], patients: Patients, chosen: Callable[[Case, LabelledMass], bool]
) -> Figure:
    return patients.mean((c.patient, c.found(m)) for c in cases for m in c.sample.masses if chosen(c, m))


def birads_groups(cases: Iterable[Case]) -> list[tuple[str, int, int | None]]:
    """Patient, true group and given group, if any, of each found mass that has a category from 2 to 5."""
    return [
        (case.patient, GROUP_OF_BIRADS[mass.birads], GROUP_OF_BIRADS.get(mark.birads or ""))
        for case in cases
        for mark, mass in case.shown
        if mass and mass.birads in GROUP_OF_BIRADS
    ]


def densities(cases: Iterable[Case]) -> list[tuple[str, int, int | None]]:
    """Patient, true class and given class of each image that has a density."""
    return [
        (
            c.patient,
            DENSITIES.index(truth),
            DENSITIES.index(c.result.density.category) if c.result.density else None,
        )
        for c in cases
        if (truth := c.sample.density)
    ]


def _detection(cases: Sequence[Case], patients: Patients) -> Figures:
    def marks(iou: float) -> list[tuple[str, float, bool]]:
        return [
            (case.patient, mark.score, mass is not None)
            for case in cases
            for mark, mass in assign(case.result.masses, case.sample.masses, iou)
        ]

    masses = patients.total((case.patient, len(case.sample.masses)) for case in cases)
    mass_free = [case for case in cases if not case.sample.masses]
    found: Figures = {"images": len(cases), "masses": sum(len(case.sample.masses) for case in cases)}
    loose = marks(HIT_IOU)
    for rate in FALSE_MARK_RATES:
        allowed = patients.total((case.patient, rate) for case in cases)
        found[f"sensitivity@{rate}"] = ratio(patients.hits_within(loose, allowed), masses)
    return found | {
        "ap50": ratio(patients.summed_precision(marks(0.5)), masses),
        "shown_sensitivity": shown_sensitivity(cases, patients, lambda c, m: True),
        "shown_sensitivity_malignant": shown_sensitivity(cases, patients, lambda c, m: bool(m.malignant)),
        "shown_sensitivity_small": shown_sensitivity(cases, patients, lambda c, m: c.size_mm(m) <= SMALL_MM),
        "shown_sensitivity_several": shown_sensitivity(
            cases, patients, lambda c, m: len(c.sample.masses) > 1
        ),
        "shown_false_per_image": patients.mean(
            (c.patient, sum(m is None for _, m in c.shown)) for c in cases
        ),
        "shown_per_mass_free_image": patients.mean((c.patient, len(c.shown)) for c in mass_free),
        "mass_free_unmarked": patients.mean((c.patient, not c.shown) for c in mass_free),
    }


class _Pair(NamedTuple):
    """A shown CC mark and a shown MLO mark of one breast."""

    who: str
    real: bool  # at least one of the two is on a true mass
    same: bool
    linked: bool
    top_two: bool


def _pairs(cc: Case, mlo: Case) -> Iterator[_Pair]:
    for rank, ((first, one), (second, other)) in enumerate(product(cc.shown, mlo.shown)):
        lesions = [mass.lesion for mass in (one, other) if mass]
        if all(lesions):  # without an id, the truth is unknown
            same = len(lesions) == 2 and lesions[0] == lesions[1]
            linked = first.link is not None and first.link == second.link
            yield _Pair(cc.patient, bool(lesions), same, linked, top_two=rank == 0)


def _matching(cases: Sequence[Case], patients: Patients) -> Figures:
    case_of = {id(case.sample): case for case in cases}
    breasts = [(case_of[id(cc)], case_of[id(mlo)]) for cc, mlo in view_pairs(c.sample for c in cases)]
    pairs = [pair for cc, mlo in breasts for pair in _pairs(cc, mlo)]
    real = [pair for pair in pairs if pair.real]
    in_both_views = patients.total(
        (cc.patient, len(cc.sample.lesions & mlo.sample.lesions)) for cc, mlo in breasts
    )
    return {
        "pairs": len(real),
        "accuracy": patients.mean((p.who, p.linked == p.same) for p in real),
        "recall": patients.mean((p.who, p.linked) for p in real if p.same),
        "precision": patients.mean((p.who, p.same) for p in pairs if p.linked),
        "lesions_linked": ratio(patients.total((p.who, p.same and p.linked) for p in real), in_both_views),
        "naive_accuracy": patients.mean((p.who, p.top_two == p.same) for p in real),
    }


def _birads(cases: Sequence[Case], patients: Patients) -> Figures:
    """A missing category counts as wrong, and a missing probability as the worst that could be given."""
    rated = birads_groups(cases)
    risks = [
        (case.patient, mark.malignancy, mass.malignant)
        for case in cases
        for mark, mass in case.shown
        if mass and mass.malignant is not None
    ]
    return {
        "masses": len(rated),
        "accuracy_3_groups": patients.mean((who, truth == given) for who, truth, given in rated),
        "majority": patients.majority((who, truth) for who, truth, _ in rated),
        "kappa": patients.kappa((who, truth, given) for who, truth, given in rated if given is not None),
        "malignancy_auc": patients.auc(
            (who, (-1 if truth else 2) if given is None else given, truth) for who, given, truth in risks
        ),
    }


def _density(cases: Sequence[Case], patients: Patients) -> Figures:
    rated = densities(cases)
    return {
        "images": len(rated),
        "accuracy_dense": patients.mean(
            (who, given is not None and DENSITIES[given].dense == DENSITIES[truth].dense)
            for who, truth, given in rated
        ),
        "majority_dense": patients.majority((who, DENSITIES[truth].dense) for who, truth, _ in rated),
        "accuracy_4": patients.mean((who, truth == given) for who, truth, given in rated),
        "kappa": patients.kappa((who, truth, given) for who, truth, given in rated if given is not None),
    }
