import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from msvcl_core.networks.patches import Footprints, PicturesInMemory
from msvcl_training.augment.geometry import boxes_in_patch, randomly_moved
from msvcl_training.augment.style_pool import blend, style_pool
from msvcl_training.augment.tone import reprocessed
from msvcl_training.evaluation.marks import Curve
from msvcl_training.model.calibrate import fit_logistic
from msvcl_training.model.thresholds import threshold_to_match
from msvcl_training.preset import Augmentation
from msvcl_training.styles.cyclegan import structure_loss
from msvcl_training.tasks.masses import partial_label_loss
from msvcl_training.tasks.matching import matching_loss


def test_the_blend_is_equation_two():
    assert blend(
        torch.tensor([10.0, 0]), torch.tensor([20.0, 1]), torch.tensor(0.3)
    ).tolist() == pytest.approx([13, 0.3])


def test_three_vendors_give_thirty_different_styles():
    first, second, alpha = style_pool(3, blended=True)
    mixes = (np.eye(3)[first] * (1 - alpha[:, None]) + np.eye(3)[second] * alpha[:, None]).round(6)
    tenths = {(a, b, 10 - a - b) for a in range(11) for b in range(11 - a) if 0 in (a, b, 10 - a - b)}
    assert len(mixes) == 30
    assert {tuple(mix) for mix in np.rint(mixes * 10).astype(int).tolist()} == tenths


@pytest.mark.parametrize(("styles", "blended", "size"), [(3, False, 3), (2, True, 11), (4, True, 58)])
def test_other_pools_have_their_size(styles, blended, size):
    assert len(style_pool(styles, blended).alpha) == size


def test_the_matching_loss_is_equation_three():
    cc, mlo = torch.zeros(3, 2), torch.tensor([[3.0, 4], [0, 4], [9, 12]])
    # A true pair 5 apart costs 25, a false one 4 apart (10 - 4)^2, and one beyond the margin nothing.
    assert matching_loss(cc, mlo, torch.tensor([True, False, False]), 10) == pytest.approx((25 + 36) / 6)


def test_a_plain_four_sums_over_its_three_classes():
    logits = torch.tensor([[0.1, 0.2, 0.3, 0.1, 0.3]]).log().repeat(3, 1)
    allowed = torch.tensor([[0, 1, 1, 1, 0], [0, 0, 0, 0, 1], [0, 0, 0, 0, 0]]).bool()
    assert partial_label_loss(logits, allowed).tolist() == pytest.approx([-np.log(0.6), -np.log(0.3), 0])


def test_a_generator_may_change_contrast_but_pays_for_a_new_mass():
    torch.manual_seed(0)
    original = 0.5 + 0.05 * torch.randn(1, 1, 64, 64)
    with_mass = original.clone()
    with_mass[..., 20:44, 20:44] += 0.3
    assert structure_loss(original, 3 * original - 1, 0.4) < 0.1
    assert structure_loss(original, with_mass, 0.4) > 0.3


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 10**6))
def test_a_box_stays_on_its_mass_through_any_turn_flip_and_stretch(seed):
    rows, columns = np.indices((200, 200)) + 0.5
    picture = (np.hypot((columns - 110) / 20, (rows - 90) / 9) < 1).astype(np.float32)
    flat = PicturesInMemory([picture], 1.0, torch.device("cpu")).at(1.0)
    changes = Augmentation(flip=True, turn_degrees=180, scale=1.3, stretch=1.3, shift=0.1)
    footprints = randomly_moved(
        Footprints.upright([0], [100, 100], 160), changes, np.random.default_rng(seed)
    )
    lit = np.argwhere(flat.cut(footprints, 160)[0, 0].numpy() > 0.5)[:, ::-1]
    box = boxes_in_patch(np.array([[[90.0, 81, 130, 99]]]), footprints, 160)[0, 0]
    assert box == pytest.approx([*lit.min(0), *(lit.max(0) + 1)], abs=1.5)


def test_tone_changes_keep_the_air_black_and_a_mass_bright():
    torch.manual_seed(0)
    patches = torch.full((64, 1, 96, 96), 0.4)
    patches[..., 70:] = 0
    patches[..., 30:50, 20:40] = 0.6
    changed = reprocessed(patches, 0.4, share=1)
    assert not changed[..., 70:].any()
    assert (changed[..., 30:50, 20:40].mean((1, 2, 3)) > changed[..., 55:65, 20:40].mean((1, 2, 3))).all()
    assert changed.mean((1, 2, 3)).std() > 0.05


def test_calibration_follows_many_cases_and_barely_heeds_a_few():
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, 5000)
    cases = [([x], random.random() < 1 / (1 + np.exp(-(2 * x - 1)))) for x in logits]
    assert fit_logistic(cases, (1, 0)) == pytest.approx((2, -1), abs=0.15)
    assert fit_logistic(cases[:3], (1, 0)) == pytest.approx((1, 0), abs=0.3)
    assert fit_logistic([case for case in cases if not case[1]], (1, 0)) == (1, 0)
    assert fit_logistic([([x], not outcome) for (x,), outcome in cases], (1, 0))[0] > 0


@pytest.mark.parametrize(("gain", "threshold"), [(-0.1, 0.4), (0.12, 0.4), (0.18, 0.6), (0.3, 0.8)])
def test_a_site_model_makes_fewer_false_marks_than_its_parent_only_if_it_finds_clearly_more(gain, threshold):
    old = Curve(*np.array([[0.8, 0.6, 0.4, 0.2], [0.4, 0.5, 0.6, 0.7], [0.3, 0.6, 0.9, 1.2], [1] * 4]))
    assert threshold_to_match(old, 0.4, old._replace(sensitivity=old.sensitivity + gain)) == threshold
