"""`evaluation.json`: every figure with its interval, for all images and for their subgroups."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from math import inf
from typing import Any, TypeAlias

import numpy as np

from msvcl_core.analysis.manifest import ENOUGH_MASSES, Manifest
from msvcl_core.exam.findings import Mass
from msvcl_core.splits import Split
from msvcl_training.evaluation import metrics
from msvcl_training.evaluation.estimators import Patients, interval
from msvcl_training.evaluation.marks import Case, assign
from msvcl_training.evaluation.screening import screening_figures
from msvcl_training.samples import LabelledMass

Json: TypeAlias = dict[str, Any]

FORMAT = 1
SIZES_MM = {
    "up to 10 mm": (0, 10),
    "10 to 15 mm": (10, 15),
    "15 to 20 mm": (15, 20),
    "20 to 30 mm": (20, 30),
    "over 30 mm": (30, inf),
}
CALIBRATION_BINS = 5


def build_record(cases: Sequence[Case], manifest: Manifest) -> Json:
    done: dict[tuple[int, ...], Json] = {}  # a data set is often all the images, or one vendor's

    def group(chosen: Sequence[Case]) -> Json:
        key = tuple(map(id, chosen))
        if key not in done:
            done[key] = _group(chosen)
        return done[key]

    def groups(name_of: Callable[[Case], str | None]) -> Json:
        return {name: group(chosen) for name, chosen in subgroups(cases, name_of).items()}

    vendors = groups(lambda case: case.sample.image.vendor)
    return {
        "format": FORMAT,
        "model": asdict(manifest.id),
        "splits": [split.value for split in Split if any(case.sample.split is split for case in cases)],
        "overall": group(cases),
        "data_sets": groups(lambda case: case.sample.source),
        "vendors": {
            name: figures | {"seen": name in manifest.trained_on} for name, figures in vendors.items()
        },
        "by_training": groups(lambda c: "seen" if c.sample.image.vendor in manifest.trained_on else "unseen"),
        "by_density": groups(lambda case: case.sample.density),
        "by_size": _by_size([case for case in cases if case.sample.annotated]),
        "confusion": _confusion(cases),
        "calibration": _calibration([case for case in cases if case.sample.annotated]),
        "not_analysed": [
            {"path": str(case.sample.image.path), "reason": case.result.reason}
            for case in cases
            if not case.analysed
        ],
    }


def measured_vendors(record: Json) -> tuple[str, ...]:
    """Those with enough masses to tell a reader that the model was evaluated on them."""
    return tuple(
        vendor
        for vendor, figures in record["vendors"].items()
        if figures["scores"]["detection"].get("masses", 0) >= ENOUGH_MASSES
    )


def subgroups(cases: Sequence[Case], name_of: Callable[[Case], str | None]) -> dict[str, list[Case]]:
    names = sorted({str(name) for case in cases if (name := name_of(case))})
    return {name: [case for case in cases if name_of(case) == name] for name in names}


def _group(cases: Sequence[Case]) -> Json:
    patients = Patients(case.patient for case in cases)
    tasks = metrics.figures(cases, patients) | screening_figures(cases, patients)
    return _estimate(tasks, patients) | {
        "patients": len(patients),
        "images": len(cases),
    }


def _estimate(tasks: dict[str, metrics.Figures], patients: Patients) -> Json:
    draws = patients.draws()
    return {
        "scores": metrics.values(tasks, patients),
        "intervals": {
            task: {name: interval(f, draws) for name, f in figures.items() if not isinstance(f, int)}
            for task, figures in tasks.items()
        },
    }


def _by_size(cases: Sequence[Case]) -> Json:
    patients = Patients(case.patient for case in cases)

    def band(low: float, high: float) -> Json:
        def within(case: Case, mass: LabelledMass) -> bool:
            return low < case.size_mm(mass) <= high

        figures: metrics.Figures = {
            "masses": sum(within(case, mass) for case in cases for mass in case.sample.masses),
            "shown_sensitivity": metrics.shown_sensitivity(cases, patients, within),
            "shown_sensitivity_malignant": metrics.shown_sensitivity(
                cases, patients, lambda case, mass: within(case, mass) and bool(mass.malignant)
            ),
        }
        return _estimate({"detection": figures}, patients)

    return {name: band(*limits) for name, limits in SIZES_MM.items()}


def _confusion(cases: Sequence[Case]) -> Json:
    """A row for each true class, a column for each given one."""

    def matrix(classes: Sequence[str], rated: Sequence[tuple[str, int, int | None]]) -> Json:
        pairs, each = [(truth, given) for _, truth, given in rated], range(len(classes))
        return {"classes": list(classes), "counts": [[pairs.count((t, g)) for g in each] for t in each]}

    return {
        "birads": matrix(
            metrics.BIRADS_GROUPS, metrics.birads_groups(c for c in cases if c.sample.annotated)
        ),
        "density": matrix([category.value for category in metrics.DENSITIES], metrics.densities(cases)),
    }


def _calibration(cases: Sequence[Case]) -> Json:
    """The probability of cancer given to shown marks, against how many lay on one. False marks count too."""
    pairs = [
        (mark.malignancy, truth)
        for case in cases
        for mark, _ in case.shown
        if mark.malignancy is not None and (truth := _lies_on_cancer(mark, case)) is not None
    ]
    rated = np.array(pairs).reshape(-1, 2)
    given, truth = rated.T
    which = np.minimum((given * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    bins = [
        {
            "marks": int(chosen.sum()),
            "given": float(given[chosen].mean()),
            "observed": float(truth[chosen].mean()),
        }
        for chosen in (which == n for n in np.unique(which))
    ]
    return {"bins": bins, "brier": float(np.mean((given - truth) ** 2)) if bins else None}


def _lies_on_cancer(mark: Mass, case: Case) -> bool | None:
    """None on a mass of unknown pathology. A second mark on a cancer lies on it too."""
    ((_, mass),) = assign([mark], case.sample.masses)
    return mass.malignant if mass else False
