from pathlib import Path

import numpy as np
import pytest

from msvcl_core.analysis.conclude import Observed, conclude
from msvcl_core.analysis.grading import density_of, rating_of
from msvcl_core.analysis.manifest import Calibration
from msvcl_core.analysis.observe import Observation
from msvcl_core.exam.image import ImageInfo, Orientation, Side, Spacing, View
from msvcl_core.imaging.landmarks import Landmarks
from msvcl_core.imaging.transform import StoredToModel

PLAIN = Calibration(mark=(1, 0, 0), malignancy=(1, 0))


def seen(view, *marks, side=Side.LEFT, patient="a", density=(0, 3, 0, 0), malignant=0.0):
    """Each mark is its logit and its place in a one-dimensional embedding."""
    name, spacing = f"{patient}{side}{view}", Spacing(1, 1)
    image = ImageInfo(
        path=Path(name),
        uid=name,
        rows=200,
        columns=200,
        patient=patient,
        side=side,
        view=view,
        spacing=spacing,
    )
    observation = Observation(
        landmarks=Landmarks(np.array([100.0, 100]), np.array([[0.0, 0], [0, 200]])),
        density=np.array(density, float),
        boxes_mm=np.array([[at, 10, at + 10, 20] for _, at in marks], float).reshape(-1, 4),
        evidence=np.array([[logit, 0] for logit, _ in marks], float).reshape(-1, 2),
        malignant=np.full(len(marks), malignant),
        birads=np.zeros((len(marks), 5)),
        embeddings=np.array([at for _, at in marks], float).reshape(-1, 1),
    )
    return Observed(image, StoredToModel.of(200, 200, spacing, Orientation(), (0, 0)), observation)


def masses(*exam):
    return [image.masses for image in conclude(exam, PLAIN, threshold=0.2, min_score=0)]


def test_two_masses_link_by_likeness_and_not_by_rank():
    cc, mlo = masses(seen(View.CC, (3, 10), (1, 50)), seen(View.MLO, (3, 51), (1, 11)))
    assert {(a.box.x0, b.box.x0) for a in cc for b in mlo if a.link == b.link} == {(10, 11), (50, 51)}


def test_a_partner_raises_a_weak_mark_and_one_lesion_gets_one_rating():
    ((alone,),) = masses(seen(View.CC, (-2, 10)))
    (cc,), (mlo,) = masses(seen(View.CC, (-2, 10), malignant=-1), seen(View.MLO, (3, 10), malignant=3))
    assert not alone.shown
    assert cc.shown
    assert (cc.score, cc.birads, cc.link) == (mlo.score, mlo.birads, mlo.link)
    assert cc.malignancy == mlo.malignancy == pytest.approx(1 / (1 + np.exp(-1)))


@pytest.mark.parametrize("others", [(), ((4, 90),)])
def test_the_other_view_never_lowers_a_mark(others):
    ((alone,),) = masses(seen(View.CC, (0.5, 10)))
    (mark,), _ = masses(seen(View.CC, (0.5, 10)), seen(View.MLO, *others))
    assert mark.shown
    assert mark.link is None
    assert mark.score >= alone.score


@pytest.mark.parametrize("other", [{"side": Side.RIGHT}, {"side": None}, {"patient": "b"}])
def test_only_one_breast_of_one_patient_is_linked(other):
    (cc,), (mlo,) = masses(seen(View.CC, (3, 10)), seen(View.MLO, (3, 10), **other))
    assert (cc.link, mlo.link) == (None, None)


def test_a_breast_gets_one_density_from_its_own_views():
    exam = [
        seen(View.CC, density=(0, 1, 0, -9)),
        seen(View.MLO, density=(0, 0, 4, -9)),
        seen(View.CC, side=Side.RIGHT, density=(5, 0, 0, 0)),
    ]
    assert [image.density.category for image in conclude(exam, PLAIN, 0.2, 0)] == ["C", "C", "A"]


def test_dense_or_not_is_decided_before_the_letter():
    density = density_of(np.log([0.01, 0.39, 0.31, 0.29]))
    assert (density.category, density.dense) == ("C", True)


@pytest.mark.parametrize(
    ("likeliest", "malignancy", "expected"),
    [
        (0, 0.05, "2-3"),
        (3, 0.09, "4A"),
        (1, 0.11, "4B"),
        (1, 0.51, "4C"),
        (4, 0.97, "5"),
        (0, 0.8, "4C"),
        (4, 0.2, "4B"),
    ],
)
def test_the_probability_splits_category_four_and_is_never_belied(likeliest, malignancy, expected):
    rating = rating_of(5 * np.eye(5)[likeliest], np.log(malignancy / (1 - malignancy)), PLAIN)
    assert (rating.birads, rating.malignancy) == (expected, pytest.approx(malignancy))


def test_learnt_subcategories_are_kept():
    assert rating_of(5 * np.eye(5)[1], 0.0, Calibration(subcategories=True)).birads == "4A"
