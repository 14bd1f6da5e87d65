"""What sets each rival apart, against cases worked by hand."""

from itertools import combinations
from math import exp

import numpy as np
import pytest
import torch

from msvcl_core.networks.patches import FlatPictures, Footprints
from msvcl_training.ablation.rivals import bigaug, eisnet
from msvcl_training.ablation.rivals.diversification import domains_of, reversed_gradient
from msvcl_training.pretrain.momentum import Memory
from msvcl_training.tasks.detection import NOWHERE, BoxLabels
from msvcl_training.tasks.masses import MassLabels
from msvcl_training.tasks.supervised import LabelledBatch

GAUSSIAN = np.array([exp(-(offset**2) / 2) for offset in range(-4, 5)]) / 2.50662


def each(*values):
    return torch.tensor(values).view(-1, 1, 1, 1)


def test_bigaug_blurs_each_patch_by_its_own_gaussian():
    dots = torch.zeros(2, 1, 9, 9)
    dots[..., 4, 4] = 1
    wide, narrow = bigaug.blurred(dots, each(1.0, 0.1))[:, 0].numpy()
    assert wide == pytest.approx(np.outer(GAUSSIAN, GAUSSIAN), abs=1e-5)
    assert narrow == pytest.approx(dots[1, 0].numpy(), abs=1e-5)


def test_bigaug_sharpens_by_the_difference_of_two_blurs():
    line = torch.zeros(1, 1, 21, 21)
    line[..., 10] = 1
    once, twice = 0.39894, 0.28212  # the peaks of Gaussians with variance 1 and 2
    peak = bigaug.sharpened(line, each(1.0), each(10.0))[0, 0, 10, 10]
    assert peak == pytest.approx(once + 10 * (once - twice), abs=1e-3)


def test_bigaug_moves_boxes_with_the_tissue():
    picture = torch.zeros(100, 100)
    picture[48:52, 56:64] = 1
    flat = FlatPictures(picture.ravel(), np.array([[100, 100]]), 1.0, torch.device("cpu"))
    labels = BoxLabels(torch.tensor([[[46.0, 38, 54, 42]]]), torch.zeros(1, 1, 4))
    window = Footprints.upright([0], [50, 50], 80)
    window, labels = bigaug.turned_and_zoomed(window, labels, 80, np.array([90.0]), np.array([2.0]))
    # 10 px right of the centre and 8 by 4 becomes 20 px above it and 8 by 16.
    assert labels.boxes.ravel().tolist() == pytest.approx([36, 12, 44, 28])
    rows, columns = np.nonzero(flat.cut(window, 80)[0, 0].numpy() > 0.5)
    assert [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] == [36, 12, 44, 28]


def test_bigaug_tells_the_mass_network_the_size_that_it_zoomed_to():
    labels = MassLabels(torch.tensor([40.0]), *[None] * 5)
    window = Footprints.upright([0], [50, 50], 40)
    _, labels = bigaug.turned_and_zoomed(window, labels, 32, np.array([15.0]), np.array([1.6]))
    assert labels.sides_mm.item() == pytest.approx(25)


def test_bigaug_leaves_one_patch_in_128_alone_and_air_always():
    torch.manual_seed(0)
    patches = torch.rand(1, 1, 24, 24).mul(0.5).add(0.25).repeat(4096, 1, 1, 1)
    patches[..., 6:] = 0
    changed = bigaug.stacked(patches)
    untouched = ((changed - patches).abs().amax((1, 2, 3)) < 1e-6).sum()
    assert 18 <= untouched <= 48  # seven changes, each half the time: 32
    assert changed[..., -1].max() == 0


def test_bigaug_measures_its_noise_against_the_tissue_and_not_the_air():
    patches = torch.tensor([[[[0, 0], [0.2, 0.6]]], [[[0, 0], [0, 0]]]])
    assert bigaug.tissue_deviation(patches).ravel().tolist() == pytest.approx([0.2, 0])


def test_bigaug_without_a_warp_moves_nothing():
    patches = torch.rand(1, 1, 40, 40)
    assert torch.allclose(bigaug.warped(patches, each(0.0)), patches, atol=1e-5)


def test_diversification_tells_real_from_generated_domains():
    vendors, styles = ["ge", "rare", "siemens"], ["ge", "siemens"]
    own, chosen = ["ge", "ge", "siemens", "siemens", "rare"], np.array([0, 1, 0, 1, 1])
    assert domains_of(own, chosen, vendors, styles).tolist() == [0, 4, 3, 2, 4]


def test_diversification_reverses_the_critics_gradient():
    features = torch.tensor([1.0, 2.0], requires_grad=True)
    loss = reversed_gradient(features, 0.1).square().sum()
    loss.backward()
    assert loss.item() == 5
    assert features.grad.tolist() == pytest.approx([-0.2, -0.4])


def test_eisnet_shuffles_whole_tiles():
    tiles = torch.arange(9.0).view(3, 3).repeat_interleave(2, 0).repeat_interleave(2, 1)
    patch = torch.nn.functional.pad(tiles + torch.tensor([0, 0.5] * 3), (0, 1, 0, 1), value=-1)
    puzzle = eisnet.shuffled(patch[None, None], torch.tensor([[8, 0, 1, 2, 3, 4, 5, 6, 7]]))[0, 0]
    assert puzzle[::2].tolist() == [
        [8, 8.5, 0, 0.5, 1, 1.5, -1],
        [2, 2.5, 3, 3.5, 4, 4.5, -1],
        [5, 5.5, 6, 6.5, 7, 7.5, -1],
        [-1] * 7,
    ]


def test_eisnet_has_thirty_puzzles_that_lie_far_apart():
    orders = eisnet.tile_orders()
    assert orders.shape == (31, 9)
    assert orders[0].tolist() == list(range(9))
    assert min((a != b).sum() for a, b in combinations(orders, 2)) >= 7


def triplet_loss(most):
    memory = Memory(size=8, width=2, tags=1)
    # Squared distances from the anchor: 0.8 and 2 are hard, 4 is easy, and 0 is nearer than the positive.
    keys = torch.tensor([[0.6, 0.8], [0, 1], [-1, 0], [1, 0], [0, -1]])
    memory.remember(keys, torch.tensor([[1], [2], [1], [1], [0]]))
    anchor, positive = torch.tensor([[1.0, 0]]), torch.tensor([[0.8, 0.6]])  # 0.4 apart
    return eisnet.triplet_loss(anchor, positive, torch.tensor([0]), memory, most).item()


def test_eisnet_learns_from_the_hard_negatives_of_other_classes():
    assert triplet_loss(most=8) == pytest.approx(((0.4 - 0.8 + 2) + (0.4 - 2 + 2)) / 2)
    torch.manual_seed(0)
    assert {round(triplet_loss(most=1), 4) for _ in range(30)} == {1.6, 0.4}


def test_eisnet_takes_another_patch_of_the_class_as_the_positive():
    assert eisnet.classmates(torch.tensor([5, 7, 5, 3, 7])).tolist() == [2, 4, 0, 3, 1]


def test_eisnet_classes_follow_the_task():
    def classes(labels):
        return eisnet.classes_of(LabelledBatch(torch.zeros(3, 1, 32, 32), None, labels)).tolist()

    boxes = torch.tensor([[NOWHERE, (4, 4, 12, 12)], [NOWHERE, NOWHERE], [(30, 4, 40, 12), NOWHERE]])
    assert classes(BoxLabels(boxes, None)) == [1, 0, 0]
    birads = torch.tensor([[0, 0, 0, 0, 0], [0, 0, 0, 0, 0], [0, 0, 0, 0, 1]]) > 0
    assert classes(MassLabels(None, torch.tensor([0.0, 1, 1]), None, birads, None, None)) == [0, 1, 6]
