import numpy as np
import pytest
from scipy.special import expit

from msvcl_core.analysis.conclude import Cutoffs, conclude
from msvcl_core.analysis.grading import density_of
from msvcl_core.exam.findings import Birads
from msvcl_core.exam.image import Side, View
from observed_views import CUTOFFS, PLAIN, seen


def masses(*exam):
    return [image.masses for image in conclude(exam, PLAIN, CUTOFFS)]


def test_two_masses_link_by_likeness_and_not_by_rank():
    cc, mlo = masses(seen(View.CC, (3, 10), (1, 50)), seen(View.MLO, (3, 51), (1, 11)))
    assert {(a.box.x0, b.box.x0) for a in cc for b in mlo if a.link == b.link} == {(10, 11), (50, 51)}


def test_a_partner_raises_a_weak_mark_and_one_lesion_gets_one_rating():
    ((alone,),) = masses(seen(View.CC, (-2, 10)))
    (cc,), (mlo,) = masses(seen(View.CC, (-2, 10), malignant=-1), seen(View.MLO, (3, 10), malignant=3))
    assert not alone.shown
    assert cc.shown
    assert (cc.score, cc.birads, cc.link) == (mlo.score, mlo.birads, mlo.link)
    assert cc.malignancy == mlo.malignancy == pytest.approx(cc.score * expit([-1, 3]).mean())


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
    assert [image.density.category for image in conclude(exam, PLAIN, CUTOFFS)] == ["C", "C", "A"]


def test_dense_or_not_is_decided_before_the_letter():
    density = density_of(np.log([0.01, 0.39, 0.31, 0.29]))
    assert (density.category, density.dense) == ("C", True)


@pytest.mark.parametrize(
    ("risk", "expected"),
    [(0.02, "2-3"), (0.021, "4A"), (0.1, "4A"), (0.11, "4B"), (0.5, "4B"), (0.949, "4C"), (0.95, "5")],
)
def test_a_category_holds_the_risks_of_its_band_in_the_atlas(risk, expected):
    assert Birads.of_risk(risk) == expected


def test_no_mark_has_a_category_that_its_probability_or_its_score_belies():
    bands = {"2-3": (0, 0.02), "4A": (0.02, 0.1), "4B": (0.1, 0.5), "4C": (0.5, 0.95), "5": (0.95, 1)}
    categories = set()
    for logit, malignant in np.random.default_rng(0).uniform(-7, 9, (300, 2)):
        ((mark,),) = masses(seen(View.CC, (logit, 10), malignant=malignant))
        categories.add(mark.birads)
        assert (mark.birads is not None) == mark.shown
        assert mark.malignancy <= mark.score
        least, most = bands.get(mark.birads, (0, 1))
        assert least <= mark.malignancy <= most
    assert categories == {None, *bands}


def test_a_model_with_no_population_gives_neither_probability_nor_category():
    (image,) = conclude([seen(View.CC, (5, 10))], PLAIN.model_copy(update={"rates": False}), CUTOFFS)
    assert [(mark.shown, mark.birads, mark.malignancy) for mark in image.masses] == [(True, None, None)]


def test_marks_come_in_two_tiers_above_those_that_are_only_listed():
    (marks,) = masses(seen(View.CC, (3, 10), (-1.5, 50), (-6, 90)))
    assert [(mark.shown, mark.faint) for mark in marks] == [(True, False), (False, True), (False, False)]


def test_suspicion_rises_with_score_and_with_risk_and_counts_marks_that_are_not_listed():
    def suspicion(logit, malignant):
        (image,) = conclude([seen(View.CC, (logit, 10), malignant=malignant)], PLAIN, Cutoffs(0.9, 0.9, 0.9))
        return image.suspicion

    assert 0 < suspicion(-3, 0) < suspicion(0, 0) < suspicion(0, 2) < suspicion(5, 5) < 1
