"""Each patient has one image with one mass. The first ten are cancers, and the last 40 were read unaided."""

from pathlib import Path

import pytest

from msvcl_core.analysis.manifest import OperatingPoint, read_manifest
from msvcl_core.exam.findings import Density, DensityCategory, ImageResult, Status
from msvcl_core.exam.image import ImageInfo, Spacing
from msvcl_core.splits import Split
from msvcl_resources import STARTER_MODEL
from msvcl_training.comparison.run import compared, read_unaided
from msvcl_training.evaluation.marks import Case
from msvcl_training.samples import LabelledMass, Sample
from reading_room import DISC_BOX, ELSEWHERE, mass

POINT = OperatingPoint(threshold=0.5, sensitivity=0.8, false_per_image=0.5)
MODEL = read_manifest(STARTER_MODEL).model_copy(update={"threshold": 0.5, "operating_points": (POINT,)})


def comparison(*models, patients=100, second_vendor=()):
    """A model is the patients whose mass it finds, those it marks falsely, and those it calls dense."""
    samples = [
        Sample(
            image=ImageInfo(
                path=Path(f"{n}.png"),
                uid=str(n),
                rows=400,
                columns=320,
                patient=str(n),
                spacing=Spacing(1, 1),
                vendor="second" if n in second_vendor else "first",
            ),
            source="site",
            split=Split.TEST,
            annotated=True,
            density=DensityCategory.B,
            masses=(LabelledMass(box=DISC_BOX, malignant=True if n < 10 else None),),
        )
        for n in range(patients)
    ]

    def case(n, found, false, dense=()):
        density = Density(DensityCategory.C if n in dense else DensityCategory.B, dense=n in dense)
        marks = (mass(),) * (n in found) + (mass(ELSEWHERE),) * (n in false)
        return Case(
            samples[n],
            ImageResult(path=samples[n].image.path, status=Status.ANALYSED, masses=marks, density=density),
        )

    cases = [[case(n, *model) for n in range(patients)] for model in models]
    return compared([MODEL] * len(models), cases, {sample.image.path for sample in samples[60:]})


OLD = (range(70), range(30))


@pytest.mark.parametrize(
    ("new", "verdict"),
    [
        (OLD, "No clear difference"),
        ((range(80), range(30)), "The new model is better"),
        ((range(60), ()), "The new model is worse"),
        ((range(70), range(60)), "The new model is worse"),
        ((range(90), range(60)), "A trade-off"),
        ((range(3, 73), range(10)), "A trade-off"),
        ((*OLD, range(20)), "The new model is worse"),
        ((range(80), range(30), range(20)), "A trade-off"),
    ],
)
def test_the_verdict_follows_the_paired_intervals(new, verdict):
    assert comparison(OLD, new).verdict == verdict


@pytest.mark.parametrize(("patients", "verdict"), [(100, "A trade-off"), (200, "The new model is better")])
def test_losing_no_mass_proves_little_in_few_patients(patients, verdict):
    found = comparison(OLD, (range(70), range(10)), patients=patients)
    assert found.groups[0].measures[0].interval == pytest.approx((-3 / patients, 3 / patients))
    assert found.groups[1].measures[0].interval == pytest.approx((-0.3, 0.3))
    assert found.verdict == verdict


def test_a_loss_in_unaided_cases_outweighs_a_gain_in_the_rest():
    found = comparison((range(50, 100), ()), (range(90), ()))
    assert found.groups[0].measures[0].interval[0] > 0
    assert (found.verdict, found.groups[2].measures[0].values) == ("The new model is worse", (1, 0.75))


def test_a_loss_on_one_vendor_outweighs_a_gain_on_the_other():
    found = comparison((range(50), ()), ({*range(20), *range(30, 100)}, ()), second_vendor=range(40))
    assert found.groups[0].measures[0].interval[0] > 0
    assert (found.verdict, found.reason) == (
        "The new model is worse",
        "It finds fewer masses in: vendor second.",
    )


def test_accepted_marks_cannot_pass_a_model_that_fails_where_they_were_held_back():
    found = comparison((range(75), ()))
    assert (found.verdict, found.groups[0].measures[0].values) == ("The model fails on these cases", (0.75,))


def test_few_cases_give_no_verdict_but_a_lost_cancer_is_named():
    found = comparison((range(12), ()), (range(1, 13), ()), patients=20)
    assert found.verdict == "Too few cases to tell"
    assert "Proven cancers that only the old model marks: 1." in found.reason
    assert [(find.by_new, find.image) for find in found.lone_finds] == [(False, "0.png"), (True, "12.png")]
    assert found.groups[1].measures[0].cells[:3] == ["100.0%", "90.0%", "-10.0%"]


def test_the_interval_of_a_difference_is_paired():
    # Ten of a hundred differ: 0.1 ± 1.96 √(0.1 × 0.9 / 100). Unpaired, it would be twice as wide.
    low, high = comparison(OLD, (range(80), range(30))).groups[0].measures[0].interval
    assert (low, high) == pytest.approx((0.041, 0.159), abs=0.012)


@pytest.mark.parametrize(("found", "word"), [(90, "passes"), (50, "fails"), (70, "Too few")])
def test_one_model_is_held_to_its_own_figures(found, word):
    assert word in comparison(({n for n in range(100) if n % 10 < found / 10}, range(30))).verdict


def test_the_table_says_which_images_were_read_unaided(tmp_path):
    (tmp_path / "images.csv").write_text("path,Reading\na.png,Unaided\nb.png,aided\nc.png,\n")
    assert read_unaided([tmp_path / "images.csv"]) == {tmp_path / "a.png"}
