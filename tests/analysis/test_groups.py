from dataclasses import replace

import numpy as np
import pytest
import torch

from msvcl_core.analysis.conclude import conclude
from msvcl_core.analysis.first_pass import first_pass
from msvcl_core.analysis.manifest import GroupCutoffs
from msvcl_core.analysis.specks import Search, find_specks, squares
from msvcl_core.exam.findings import Band, ExamResult, ModelId, Unsearched
from msvcl_core.exam.image import Side, View
from msvcl_core.exam.scores import score_exam
from msvcl_core.imaging.detail import detail_of
from msvcl_training.model.thresholds import bands_for
from observed_views import CUTOFFS, PLAIN, seen

FIVE = np.array([[0, 0], [3, 0], [0, 2], [-3, 0], [0, -2]], float)  # 6 mm across
FROM_ZERO = CUTOFFS._replace(groups=GroupCutoffs(fine=0, coarse=0))


def searched(view, *groups, masses=(), side=Side.LEFT):
    """Each group is its logit and its centre. The nipple is at 100, 100."""
    places = np.array([centre for _, centre in groups], float).reshape(-1, 2)
    points = (places[:, None] + FIVE).reshape(-1, 2)
    found = Search(points, np.ones(len(points)), places, np.array([logit for logit, _ in groups], float))
    return replace(seen(view, *masses, side=side), search=found)


def groups(*exam, cutoffs=FROM_ZERO):
    return [image.calcifications for image in conclude(exam, PLAIN, cutoffs)]


def test_a_group_has_its_specks_and_extent_and_an_outline_clear_of_them():
    ((group,),) = groups(searched(View.CC, (1, (40, 100))))
    assert (len(group.specks), group.size_mm, group.nipple_mm) == (5, 6, 60)
    assert group.box == (35.5, 96.5, 44.5, 103.5)
    assert np.linalg.norm(np.array(group.outline)[:, None] - group.specks, axis=2).min() > 1.4
    assert group.shown
    assert group.rating is None


@pytest.mark.parametrize("threshold", [0.1, 0.5, 0.9])
def test_the_masses_threshold_changes_no_groups_being_shown(threshold):
    view = searched(View.CC, (-0.1, (40, 50)), (0.1, (40, 150)))
    (found,) = groups(view, cutoffs=FROM_ZERO._replace(shown=threshold))
    assert [(one.shown, one.faint, one.score >= threshold) for one in found] == [
        (True, False, True),
        (False, True, False),
    ]


def test_sure_places_that_share_specks_are_one_group_and_a_doubtful_one_adds_none():
    ((joined,),) = groups(searched(View.CC, (3, (40, 100)), (2, (48, 100)), (1, (56, 100))))
    ((alone,),) = groups(searched(View.CC, (3, (40, 100)), (-2, (48, 100))))
    assert (len(joined.specks), joined.size_mm) == (15, 22)
    assert alone.size_mm < 14


def test_groups_link_by_their_distance_behind_the_nipple_and_share_no_number_with_masses():
    cc = searched(View.CC, (4, (80, 100)), (2, (20, 100)), masses=[(3, 10)])
    mlo = searched(View.MLO, (4, (25, 80)), (-0.5, (82, 105)), masses=[(3, 10)])
    other = searched(View.MLO, (4, (80, 100)), side=Side.RIGHT)
    in_cc, in_mlo, in_other = conclude([cc, mlo, other], PLAIN, FROM_ZERO)
    pairs = [(a, b) for a in in_cc.calcifications for b in in_mlo.calcifications if a.link == b.link]
    assert {(a.box.centre.x, b.box.centre.x) for a, b in pairs} == {(80, 82), (20, 25)}
    assert all(a.shown and b.shown for a, b in pairs)
    assert len({one.link for one in in_cc.proposals} - {None}) == 3
    assert in_other.calcifications[0].link is None


def test_groups_at_other_depths_are_not_linked():
    (cc,), (mlo,) = groups(searched(View.CC, (4, (80, 100))), searched(View.MLO, (4, (30, 100))))
    assert cc.link is mlo.link is None


@pytest.mark.parametrize(("mass_logit", "in_mass"), [(3, 0), (-3, None)])
def test_a_group_is_joined_with_a_mass_only_if_that_is_shown(mass_logit, in_mass):
    (found,) = groups(searched(View.CC, (2, (55, 15)), (1, (55, 100)), masses=[(mass_logit, 50)]))
    assert [group.in_mass for group in found] == [in_mass, None]


def test_a_shown_group_lifts_an_exam_out_of_low_but_not_above_a_malignant_mass():
    def scored(view):
        model = ModelId("m", "1", CUTOFFS.shown, bands=bands_for(CUTOFFS.shown, 0.8))
        return score_exam(ExamResult(model, tuple(conclude([view], PLAIN, FROM_ZERO)), None))

    assert scored(searched(View.CC, (0, (40, 100)))).band is Band.INTERMEDIATE
    assert scored(searched(View.CC, (-0.01, (40, 100)))).band is Band.LOW
    assert scored(searched(View.CC, (9, (40, 100)))).score < scored(seen(View.CC, (1, 10), malignant=2)).score
    assert scored(replace(seen(View.CC), search=Unsearched.NOT_YET)).band is None


def test_no_search_never_reads_as_no_groups():
    coarse = replace(seen(View.MLO), search=Unsearched.TOO_COARSE)
    results = conclude([searched(View.CC), coarse], PLAIN, FROM_ZERO)
    assert [(one.calcifications, one.unsearched) for one in results] == [((), None), (None, "too_coarse")]


class BrightPoints(torch.nn.Conv2d):
    def forward(self, fine):
        return torch.nn.functional.max_pool2d(fine, 2) - 10


def test_specks_are_found_where_they_lie_across_tiles_and_not_in_the_skin():
    random = np.random.default_rng(0)
    greys = random.normal(0.5, 0.005, (600, 500)).astype(np.float32)
    greys[:, 450:] = 0
    inside = [(139, 141), (140, 280), (281, 139), (15, 400), *random.integers(50, 390, (10, 2))]
    for x, y in [*inside, (430, 300), (200, 10)]:
        greys[y, x] += 0.2
    found = find_specks(BrightPoints(1, 1, 1), first_pass(greys)).points_mm
    assert len(found) == len(inside)
    assert np.linalg.norm(found[:, None] - (np.array(inside) + 0.5) / 10, axis=2).min(0).max() < 0.1


def test_detail_is_the_same_at_any_contrast_and_the_pictures_edge_is_none():
    greys = np.random.default_rng(0).normal(0.8, 0.02, (200, 200)).astype(np.float32)
    greys[:, :33] = 0
    fine = detail_of(greys).fine
    assert detail_of(greys / 3).fine == pytest.approx(fine, abs=0.02)
    assert np.abs(fine[:, 33:36].mean()) < 0.3


def test_squares_are_padded_beyond_any_edge():
    picture = np.random.default_rng(0).random((7, 9), np.float32)
    corners = np.indices((16, 16)).reshape(2, -1).T - 5
    for (x, y), square in zip(corners + 10, squares(picture, 1, corners, 4), strict=True):
        assert (square[0] == np.pad(picture, 10)[y : y + 4, x : x + 4]).all()


def test_the_ripples_round_a_dark_dot_are_no_specks():
    greys = np.random.default_rng(0).normal(0.5, 0.005, (300, 300)).astype(np.float32)
    greys[100, 100] -= 0.45
    for x, y in [(106, 100), (94, 100), (100, 106), (200, 200)]:
        greys[y, x] += 0.15
    (found,) = find_specks(BrightPoints(1, 1, 1), first_pass(greys)).points_mm
    assert found == pytest.approx([20.1, 20.1])
