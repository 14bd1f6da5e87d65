"""The contrastive losses, against values worked by hand."""

from math import e, log

import pytest
import torch
from torch import nn

from msvcl_core.networks.backbone import Backbone
from msvcl_core.networks.settings import BackboneSettings
from msvcl_training.preset import load_preset
from msvcl_training.pretrain.momentum import Memory, Trailing
from msvcl_training.pretrain.objectives import OBJECTIVES
from msvcl_training.pretrain.pairs import UNKNOWN, Origins, nt_xent, style_masks, view_masks

CC, MLO = 0, 1
# Patient, draw, image, view and version; then the sample's similarity to the first, which is the anchor.
SAMPLES = [
    ((0, 0, 0, CC, 0), 1.0),
    ((0, 0, 0, CC, 1), 0.9),  # the same image in another style
    ((0, 0, 1, MLO, 0), 0.8),  # the other view of that breast
    ((0, 0, 1, MLO, 1), 0.7),
    ((0, 1, 2, CC, 0), 0.6),  # the same woman's other breast
    ((0, 1, 3, MLO, 0), 0.5),
    ((1, 2, 4, CC, 0), 0.4),  # another woman
    ((1, 2, 5, MLO, 0), 0.3),
    ((2, 3, 6, UNKNOWN, 0), 0.2),
]


def origins(rows):
    return Origins(*torch.tensor(rows).T)


@pytest.mark.parametrize(
    ("masks_of", "plus", "expected"),
    [
        pytest.param(style_masks, False, log(e**9 + e**4 + e**3 + e**2) - 9, id="SimCLR and MSCL"),
        pytest.param(style_masks, True, log(e**9 + e**4) - 9, id="MSCL+ repels the same view alone"),
        pytest.param(view_masks, False, log(e**8 + e**4 + e**3 + e**2) - 8, id="MVCL"),
        pytest.param(view_masks, True, log(e**8 + e**3) - 8, id="MVCL+ repels the other view alone"),
    ],
)
def test_nt_xent_with_each_negative_mask(masks_of, plus, expected):
    rows, similarities = zip(*SAMPLES, strict=True)
    masks = masks_of(origins(rows[:1]), origins(rows), plus)
    loss = nt_xent(torch.tensor([similarities], dtype=torch.float64), masks, temperature=0.1)
    assert loss.item() == pytest.approx(expected, rel=1e-9)


def test_an_image_without_its_other_view_has_no_view_loss_and_no_gradient():
    alone = origins([(0, 0, 0, CC, 0), (0, 0, 0, CC, 1)])
    similarities = torch.ones(2, 2, requires_grad=True)
    losses = nt_xent(similarities, view_masks(alone, alone, plus=True), 0.1)
    losses.sum().backward()
    assert losses.tolist() == [0, 0]
    assert similarities.grad.tolist() == [[0, 0], [0, 0]]


def built(name):
    schedule = load_preset("starter", ["pretrain.projection=2", "pretrain.temperature=1"]).pretrain
    return OBJECTIVES[name](Backbone(BackboneSettings(name="test_convnext")), schedule)


@pytest.mark.parametrize("name", OBJECTIVES)
def test_a_huge_channel_does_not_make_all_embeddings_alike(name):
    torch.manual_seed(0)
    made = built(name).train()
    features = torch.randn(8, made.encoder.backbone.channels[-1])
    lopsided = features.clone()
    lopsided[:, 0] = 130 + 12 * features[:, 0]  # as in an ImageNet ConvNeXt on mammograms
    for encoder in [made.encoder] if name == "simclr" else [made.encoder, made.trailing.copy]:
        assert torch.allclose(encoder.head(lopsided), encoder.head(features), atol=1e-3)


def test_byols_targets_have_no_common_part_to_predict():
    targets = built("byol").train().trailing(torch.rand(8, 1, 32, 32))
    assert targets.mean(0).tolist() == pytest.approx([0, 0], abs=1e-5)


def objective(name):
    """Its networks pass a "patch" of two numbers through, so that a test chooses the embeddings."""
    made = built(name)
    made.encoder, made.trailing = nn.Identity(), Trailing(nn.Identity(), 0.9)
    return made


def style_losses(made, embeddings, patient):
    rows = torch.tensor([(patient, 0, patient, CC, 0), (patient, 0, patient, CC, 1)])
    similarities, candidates = made.compare(torch.tensor(embeddings), rows)
    return made.losses(similarities, style_masks(Origins(*rows.T), candidates, plus=True)).tolist()


def test_moco_repels_the_keys_of_earlier_steps():
    moco = objective("moco")
    assert style_losses(moco, [[1.0, 0], [0, 1]], patient=0) == [0, 0]  # the empty queue repels nothing
    assert style_losses(moco, [[1.0, 0], [0.6, 0.8]], patient=1) == pytest.approx(
        [log(e**0.6 + e**1 + e**0) - 0.6, log(e**0.6 + e**0.6 + e**0.8) - 0.6]
    )


def test_moco_neither_attracts_nor_repels_a_womans_own_earlier_keys():
    moco = objective("moco")
    style_losses(moco, [[1.0, 0], [0, 1]], patient=0)
    assert style_losses(moco, [[1.0, 0], [0.6, 0.8]], patient=0) == [0, 0]


def test_byol_predicts_its_positive_and_has_no_negatives():
    byol = objective("byol")
    byol.predictor = nn.Linear(2, 2, bias=False)
    byol.predictor.weight.data = torch.tensor([[0.0, 1], [1, 0]])
    rows = torch.tensor([(0, 0, 0, CC, 0), (0, 0, 0, CC, 1), (1, 1, 1, CC, 0), (1, 1, 1, CC, 1)])
    similarities, candidates = byol.compare(torch.tensor([[1.0, 0], [3, 4], [1, 0], [1, 0]]), rows)
    losses = byol.losses(similarities, style_masks(candidates, candidates, plus=True))
    assert losses.tolist() == pytest.approx([2 - 2 * 0.8, 2 - 2 * 0.8, 2, 2])


def test_a_trailing_network_is_the_mean_so_far_and_then_moves_by_its_momentum():
    network = nn.Linear(1, 1, bias=False)
    trailing, seen = Trailing(network, momentum=0.9).train(), []
    for step, weight in ((0, 2.0), (1, 4.0), (500, 13.0)):
        network.weight.data.fill_(weight)
        trailing.follow(network, step)
        seen.append(trailing(torch.ones(1, requires_grad=True)))
    assert [value.item() for value in seen] == pytest.approx([2, 3, 4])
    assert not seen[-1].requires_grad


def test_a_full_memory_forgets_its_oldest_keys():
    memory = Memory(size=3, width=1, tags=1)
    for first in (1, 3):
        memory.remember(torch.tensor([[first], [first + 1.0]]), torch.tensor([[first], [first + 1]]))
    assert memory.state_dict()["keys"].ravel().tolist() == memory.tags.ravel().tolist() == [3, 4, 1]
