"""The figures that a screening reader feels: by lesion, breast and exam. docs/evaluation.md defines each."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from msvcl_core.exam.findings import Band, Birads
from msvcl_core.exam.scores import ExamScore, score_exam
from msvcl_training.evaluation.estimators import Patients
from msvcl_training.evaluation.marks import Case, assign
from msvcl_training.evaluation.metrics import GROUP_OF_BIRADS, Figures

FULL_EXAM_IMAGES = 4
_GRAVE = (Birads.B4C, Birads.B5)


def screening_figures(cases: Sequence[Case], patients: Patients) -> dict[str, Figures]:
    annotated = [case for case in cases if case.sample.annotated]
    return {
        "normals": _normals(annotated, patients),
        "cancers": _cancers(annotated, patients),
        "calcifications": _calcifications([case for case in cases if case.sample.groups_annotated], patients),
        "breasts": _breasts([case for case in cases if case.sample.breast_malignant is not None], patients),
        "bands": _bands(cases, patients),
    }


def _normals(cases: Sequence[Case], patients: Patients) -> Figures:
    mass_free = [case for case in cases if not case.sample.masses]
    exams = [
        exam
        for exam in _exams(cases)
        if len(exam) >= FULL_EXAM_IMAGES and not any(case.sample.masses for case in exam)
    ]
    return {
        "images": len(mass_free),
        "marks_per_image": patients.mean((case.patient, len(case.shown)) for case in mass_free),
        "marks_rated_4C_or_5_per_image": patients.mean((c.patient, _grave_marks([c])) for c in mass_free),
        "exams": len(exams),
        "exams_unmarked": patients.mean(
            (exam[0].patient, all(case.analysed and not case.shown for case in exam)) for exam in exams
        ),
    }


def _cancers(cases: Sequence[Case], patients: Patients) -> Figures:
    """A cancer is found if a mark hits it in either view."""
    found: dict[tuple[str, object, str], bool] = defaultdict(bool)
    with_faint = found.copy()
    for case in cases:
        revealed = assign((m for m in case.result.masses if m.shown or m.faint), case.sample.masses)
        for mass in case.sample.masses:
            if mass.malignant:
                lesion = case.patient, case.sample.breast_key, mass.lesion
                found[lesion] |= case.found(mass)
                with_faint[lesion] |= any(hit is mass for _, hit in revealed)
    return {
        "lesions": len(found),
        "found": patients.mean((who, hit) for (who, *_), hit in found.items()),
        "found_with_faint": patients.mean((who, hit) for (who, *_), hit in with_faint.items()),
    }


def _calcifications(cases: Sequence[Case], patients: Patients) -> Figures:
    """A shown mark finds a group if either box holds the other's centre. What was not searched is missed."""
    groups = [
        (
            case.patient,
            group,
            any(m.box.holds(group.box.centre) or group.box.holds(m.box.centre) for m in case.shown_groups),
        )
        for case in cases
        for group in case.sample.groups
    ]
    # An image that was not searched would pass for a quiet one.
    searched = [case for case in cases if case.result.calcifications is not None]
    normals = [case for case in searched if not (case.sample.groups or case.sample.masses)]
    return {
        "groups": len(groups),
        "shown_sensitivity": patients.mean((who, hit) for who, _, hit in groups),
        "shown_sensitivity_malignant": patients.mean((who, hit) for who, one, hit in groups if one.malignant),
        "searched": patients.mean((case.patient, case.result.calcifications is not None) for case in cases),
        "marks_per_normal_image": patients.mean((case.patient, len(case.shown_groups)) for case in normals),
        "normal_images_marked": patients.mean((case.patient, bool(case.shown_groups)) for case in normals),
    }


def _breasts(cases: Sequence[Case], patients: Patients) -> Figures:
    """These labels give no place, so any mark in a breast counts."""
    breasts = _grouped(cases, lambda case: case.sample.breast_key)
    malignant = [views for views in breasts if views[0].sample.breast_malignant]
    benign = [views for views in breasts if not views[0].sample.breast_malignant]
    return {
        "breasts": len(breasts),
        "cancers": len(malignant),
        "cancers_marked": patients.mean(
            (v[0].patient, any(case.shown or case.shown_groups for case in v)) for v in malignant
        ),
        "cancer_auc": patients.auc(
            (v[0].patient, max(case.result.suspicion or 0 for case in v), bool(v[0].sample.breast_malignant))
            for v in breasts
        ),
        "benign_rated_4C_or_5": patients.mean((v[0].patient, _grave_marks(v) > 0) for v in benign),
        "birads_3_groups": patients.mean(
            (v[0].patient, truth == _highest_group(v))
            for v in breasts
            if (truth := GROUP_OF_BIRADS.get(v[0].sample.breast_birads)) is not None
        ),
        "mass_marks_per_image": patients.mean((case.patient, len(case.shown)) for case in cases),
    }


def _bands(cases: Sequence[Case], patients: Patients) -> Figures:
    normals: list[tuple[str, ExamScore]] = []
    cancers: list[tuple[str, ExamScore]] = []
    has_bands = False
    for exam in _exams(cases):
        if (result := exam[0].exam) is None:
            continue
        has_bands = result.model.bands is not None
        samples = [case.sample for case in exam]
        searched = [case.sample for case in exam if case.result.calcifications is not None]
        if any(one.has_cancer for one in samples) or any(g.malignant for one in searched for g in one.groups):
            cancers.append((exam[0].patient, score_exam(result)))
        elif len(samples) >= len(result.images) and all(
            one.annotated and not (one.masses or one.groups) for one in samples
        ):
            normals.append((exam[0].patient, score_exam(result)))
    figures: Figures = {"normals": len(normals), "cancers": len(cancers)}
    for name, exams in (("normals", normals), ("cancers", cancers)):
        for band in Band:
            shares = ((who, scored.band is band) for who, scored in exams if has_bands)
            figures[f"{name}_{band}"] = patients.mean(shares)
    ranked = [
        (who, scored.score or 0, kind is cancers) for kind in (normals, cancers) for who, scored in kind
    ]
    return figures | {"exam_auc": patients.auc(ranked)}


def _grave_marks(cases: Iterable[Case]) -> int:
    return sum(mark.birads in _GRAVE for case in cases for mark, _ in case.shown)


def _highest_group(views: Iterable[Case]) -> int:
    """An unmarked breast is in the lowest."""
    rated = (mark.birads for case in views for mark, _ in case.shown if mark.birads)
    return max((GROUP_OF_BIRADS[birads] for birads in rated), default=0)


def _exams(cases: Iterable[Case]) -> list[list[Case]]:
    return _grouped(cases, lambda case: (case.patient, case.sample.image.study))


def _grouped(cases: Iterable[Case], key: Callable[[Case], object]) -> list[list[Case]]:
    groups = defaultdict(list)
    for case in cases:
        groups[key(case)].append(case)
    return list(groups.values())
