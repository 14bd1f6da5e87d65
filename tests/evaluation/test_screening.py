import runpy
from dataclasses import asdict, replace

import pytest

from msvcl_core.exam.findings import Bands, Birads, ExamResult, ImageResult, ModelId, Status
from msvcl_core.exam.image import Side, View
from msvcl_training.data.loading import load_samples
from msvcl_training.evaluation.estimators import Patients
from msvcl_training.evaluation.marks import Case
from msvcl_training.evaluation.metrics import values
from msvcl_training.evaluation.screening import screening_figures
from msvcl_training.samples import LabelledGroup, LabelledMass
from scored_cases import group_mark, mark, noisy_results, result, sample, square
from shared_data import SHARED, needs_shared

CANCER = LabelledMass(box=square(0), lesion="1", malignant=True)
MODEL = ModelId("m", "1", 0.5, 0.2, Bands(0.3, 0.7))
FAILED = ImageResult(path="", status=Status.FAILED)


def screened(cases):
    patients = Patients(case.patient for case in cases)
    return values(screening_figures(cases, patients), patients)


def exam(patient, *results, masses=(), model=MODEL, **labels):
    """A case for each result: LCC, LMLO, RCC, RMLO."""
    places = [(side, view) for side in (Side.LEFT, Side.RIGHT) for view in (View.CC, View.MLO)]
    plain, whole = sample(*masses, patient=patient, **labels), ExamResult(model, results, None)
    return [
        Case(replace(plain, image=plain.image.placed(*place)), found, whole)
        for place, found in zip(places, results, strict=False)
    ]


def suspect(suspicion, *marks):
    return replace(result(*marks), suspicion=suspicion)


def test_a_cancer_counts_once_and_is_found_in_either_view():
    cases = [
        *exam("shown", result(), result(mark(square(0), 0.9)), masses=[CANCER]),
        *exam("faint", result(mark(square(0), 0.3)), FAILED, masses=[CANCER]),
        *exam("too weak", result(mark(square(0), 0.1)), result(), masses=[CANCER]),
        *exam("elsewhere", result(mark(square(200), 0.9)), result(), masses=[CANCER]),
    ]
    assert screened(cases)["cancers"] == {"lesions": 4, "found": 0.25, "found_with_faint": 0.5}


def test_only_a_whole_exam_that_was_analysed_in_full_counts_as_unmarked():
    quiet = [result(mark(square(0), 0.3))] * 3
    cases = [
        *exam("quiet", *quiet, result()),
        *exam("marked", *quiet, result(mark(square(0), 0.9, birads=Birads.B5), mark(square(99), 0.6))),
        *exam("failed", *quiet, FAILED),
        *exam("half", *quiet[:2]),
    ]
    assert screened(cases)["normals"] == pytest.approx(
        {
            "images": 14,
            "marks_per_image": 2 / 14,
            "marks_rated_4C_or_5_per_image": 1 / 14,
            "exams": 3,
            "exams_unmarked": 1 / 3,
        }
    )


def test_breasts_are_scored_without_boxes():
    grave, malignant = mark(square(0), 0.9, birads=Birads.B4C), {"annotated": False, "breast_malignant": True}
    benign = malignant | {"breast_malignant": False}
    cases = [
        *exam("1", suspect(0.1), suspect(0.9, grave), breast_birads="4A", **malignant),
        *exam("2", suspect(0.3), FAILED, breast_birads="5", **malignant),
        *exam("3", suspect(0.6, grave), **benign),
        *exam("4", suspect(0.2), **benign),
    ]
    assert screened(cases)["breasts"] == pytest.approx(
        {
            "breasts": 4,
            "cancers": 2,
            "cancers_marked": 0.5,
            "cancer_auc": 0.75,
            "benign_rated_4C_or_5": 0.5,
            "birads_3_groups": 0.5,
            "mass_marks_per_image": 2 / 6,
        }
    )


def test_bands_share_out_the_normal_exams_and_the_cancers():
    cases = [
        *exam("low", suspect(0.1), suspect(0.2)),
        *exam("intermediate", suspect(0.1), suspect(0.5)),
        *exam("one view has no labels", suspect(0.1), suspect(0.9))[:1],
        *exam("benign", suspect(0.9), masses=[replace(CANCER, malignant=False)]),
        *exam("high", suspect(0.9), masses=[CANCER]),
        *exam("in part", suspect(0.4), FAILED, annotated=False, breast_malignant=True),
    ]
    shares = {name: value for name, value in screened(cases)["bands"].items() if value}
    assert shares == {
        "normals": 2,
        "cancers": 2,
        "normals_low": 0.5,
        "normals_intermediate": 0.5,
        "cancers_high": 0.5,
        "exam_auc": 0.75,
    }


def test_a_model_without_bands_has_no_shares():
    cases = exam("1", suspect(0.1), model=replace(MODEL, bands=None))
    assert screened(cases)["bands"]["normals_low"] is None


@needs_shared
@pytest.mark.parametrize("name", ["mammograms/cbis-ddsm", "mammograms/mini-mias", "mcbd"])
def test_figures_agree_with_the_independent_scorer(name, monkeypatch):
    monkeypatch.syspath_prepend(SHARED)
    reference = runpy.run_path(str(SHARED / "screening.py"))["screening"]
    samples = [sample for sample in load_samples([SHARED / name]) if sample.split == "val"]
    results = noisy_results(samples, seed=3)
    listed = {  # each image as an exam of its own: the scorer takes a breast's best
        "images": [asdict(found) | {"exam": n} for n, found in enumerate(results)],
        "exams": [{"exam": n, "breasts": dict.fromkeys("LR", r.suspicion)} for n, r in enumerate(results)],
    }
    expected, found = reference(SHARED / name, listed, "val"), screened(list(map(Case, samples, results)))
    both = [(task, key) for task in expected for key in expected[task] if key in found.get(task, {})]
    assert len(both) >= 5
    assert {at: found[at[0]][at[1]] for at in both} == pytest.approx(
        {at: expected[at[0]][at[1]] for at in both}
    )


def test_a_group_on_an_image_that_was_not_searched_is_missed_and_that_image_is_not_quiet():
    def searched(*boxes):
        return replace(result(), calcifications=tuple(map(group_mark, boxes)))

    cancer = {"places": (LabelledGroup(box=square(0), malignant=True),), "groups_annotated": True}
    cases = [
        *exam("within", searched(square(2, 8)), **cancer),
        *exam("around", searched(square(0, 300)), **cancer),
        *exam("elsewhere", searched(square(200)), **cancer),
        *exam("too coarse", result(), **cancer),
        *exam("normal", searched(square(0), square(99)), searched(), result(), groups_annotated=True),
    ]
    assert screened(cases)["calcifications"] == pytest.approx(
        {
            "groups": 4,
            "shown_sensitivity": 0.5,
            "shown_sensitivity_malignant": 0.5,
            "searched": 5 / 7,
            "marks_per_normal_image": 1,
            "normal_images_marked": 0.5,
        }
    )
