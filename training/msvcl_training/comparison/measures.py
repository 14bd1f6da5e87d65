"""Paired figures: both models are scored on each draw of patients, so what they share cancels out."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import numpy as np

from msvcl_core.comparison import Group, LoneFind, Measure
from msvcl_training.evaluation.estimators import Figure, Patients, interval
from msvcl_training.evaluation.marks import Case
from msvcl_training.evaluation.metrics import figures, shown_sensitivity
from msvcl_training.samples import Sample

FOUND, CANCERS, FALSE_MARKS = "Masses found", "Cancers found", "False marks per image"
RATING, DENSITY = "BI-RADS group, correct", "Dense or not, correct"
_AT_ONCE = 25
Cases = Sequence[Case]


def groups(by_model: Sequence[Cases], unaided: Collection[Path]) -> list[Group]:
    """All cases, then those that favour no model's own marks, then each vendor if there are several."""

    def those(chosen: Callable[[Sample], bool]) -> list[Cases]:
        return [[case for case in cases if chosen(case.sample)] for cases in by_model]

    def of_vendor(vendor: str) -> Group:
        return _whole_images(f"Vendor {vendor}", those(lambda sample: sample.image.vendor == vendor))

    vendors = sorted({case.sample.image.vendor for case in by_model[0]})
    return [
        _whole_images("All cases", by_model),
        _verified(those(lambda sample: any(mass.malignant is not None for mass in sample.masses))),
        _whole_images("Read without marks", those(lambda sample: sample.image.path in unaided)),
        *map(of_vendor, vendors if len(vendors) > 1 else ()),
    ]


def lone_finds(old: Cases, new: Cases) -> list[LoneFind]:
    """What the new model loses comes first, and of that the cancers."""
    finds = [
        LoneFind(
            by_new=after.found(mass),
            image=before.sample.image.path.name,
            view=before.sample.image.label,
            box=tuple(map(round, mass.box)),
            malignant=mass.malignant,
        )
        for before, after in zip(old, new, strict=True)
        for mass in before.sample.masses
        if before.found(mass) != after.found(mass)
    ]
    return sorted(finds, key=lambda find: (find.by_new, not find.malignant))


def _whole_images(name: str, by_model: Sequence[Cases]) -> Group:
    patients = _patients(by_model[0])
    found = [shown_sensitivity(cases, patients, lambda case, mass: True) for cases in by_model]
    tasks = [figures(cases, patients) for cases in by_model]

    def named(task: str, key: str) -> list[Figure]:
        return [figure for each in tasks if callable(figure := each[task][key])]

    measures = {
        FOUND: found,
        FALSE_MARKS: named("detection", "shown_false_per_image"),
        "Found at 0.5 false marks": named("detection", "sensitivity@0.5"),
        RATING: named("birads", "accuracy_3_groups"),
        DENSITY: named("density", "accuracy_dense"),
    }
    masses = sum(len(case.sample.masses) for case in by_model[0])
    return _group(name, by_model[0], masses, patients, measures)


def _verified(by_model: Sequence[Cases]) -> Group:
    patients = _patients(by_model[0])
    measures = {
        FOUND: [
            shown_sensitivity(cases, patients, lambda c, m: m.malignant is not None) for cases in by_model
        ],
        CANCERS: [shown_sensitivity(cases, patients, lambda c, m: bool(m.malignant)) for cases in by_model],
    }
    masses = sum(mass.malignant is not None for case in by_model[0] for mass in case.sample.masses)
    return _group("Verified by pathology or follow-up", by_model[0], masses, patients, measures)


def _patients(cases: Cases) -> Patients:
    return Patients(case.sample.image.patient for case in cases)


def _group(
    name: str, cases: Cases, masses: int, patients: Patients, measures: dict[str, list[Figure]]
) -> Group:
    draws = patients.draws()

    def measure(title: str, each: list[Figure]) -> Measure:
        judged = each[0] if len(each) == 1 else lambda counts: each[1](counts) - each[0](counts)
        values, share = tuple(map(patients.value, each)), title != FALSE_MARKS
        ends = interval(judged, draws)
        if share and ends and ends[0] == ends[1]:
            margin, least = _unseen_share(judged, len(patients)), 0 if len(each) == 1 else -1
            ends = max(ends[0] - margin, least), min(ends[1] + margin, 1)
        return Measure(name=title, share=share, values=values, interval=ends)

    measured = tuple(measure(*named) for named in measures.items()) if cases else ()
    return Group(name=name, patients=len(patients), images=len(cases), masses=masses, measures=measured)


def _unseen_share(figure: Figure, patients: int) -> float:
    """Where all patients agree, a bootstrap gives no width. The rule of three bounds what was not seen."""
    alone = (
        np.eye(min(_AT_ONCE, patients - first), patients, first) for first in range(0, patients, _AT_ONCE)
    )
    return 3 / max(sum(int(np.isfinite(figure(counts)).sum()) for counts in alone), 1)
