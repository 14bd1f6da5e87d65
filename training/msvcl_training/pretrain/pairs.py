"""Which samples attract and which repel, and the NT-Xent loss over them."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from msvcl_training.preset import Method

UNKNOWN = -1


@dataclass(frozen=True)
class Pairing:
    same_image: bool  # two versions of one image are a positive pair
    other_view: bool  # the CC and MLO of one breast are
    restyled: bool
    plus: bool  # styles are blended, and negatives are narrowed by view


PAIRINGS = {
    Method.SIMCLR: Pairing(same_image=True, other_view=False, restyled=False, plus=False),
    Method.MSCL: Pairing(same_image=True, other_view=False, restyled=True, plus=False),
    Method.MVCL: Pairing(same_image=False, other_view=True, restyled=True, plus=False),
    Method.MSVCL: Pairing(same_image=True, other_view=True, restyled=True, plus=False),
    Method.MSCL_PLUS: Pairing(same_image=True, other_view=False, restyled=True, plus=True),
    Method.MVCL_PLUS: Pairing(same_image=False, other_view=True, restyled=True, plus=True),
    Method.MSVCL_PLUS: Pairing(same_image=True, other_view=True, restyled=True, plus=True),
}


class Origins(NamedTuple):
    """Numbers that say where each of N samples is from. Each image is drawn as two versions."""

    patient: Tensor
    draw: Tensor  # shared by the samples of one drawn breast
    image: Tensor
    view: Tensor  # 0 for CC, 1 for MLO, or UNKNOWN
    version: Tensor  # 0 or 1


class Masks(NamedTuple):
    """Anchors x candidates. A pair in neither, such as one woman's two breasts, plays no part."""

    positive: Tensor
    negative: Tensor


def style_masks(anchors: Origins, candidates: Origins, plus: bool) -> Masks:
    same = _same(anchors, candidates)
    negative = ~same.patient & same.view if plus else ~same.patient
    return Masks(same.draw & same.image & ~same.version, negative)


def view_masks(anchors: Origins, candidates: Origins, plus: bool) -> Masks:
    same = _same(anchors, candidates)
    other_view = ~same.view & (anchors.view != UNKNOWN)[:, None] & (candidates.view != UNKNOWN)
    negative = ~same.patient & other_view if plus else ~same.patient
    return Masks(same.draw & other_view & same.version, negative)


def nt_xent(similarities: Tensor, masks: Masks, temperature: float) -> Tensor:
    """Equation 1 of the paper for each anchor, which has at most one positive. Without one it is 0."""
    logits = similarities / temperature
    # Not minus infinity, whose gradient in an empty row is NaN.
    among = logits.masked_fill(~(masks.positive | masks.negative), torch.finfo(logits.dtype).min / 2)
    return torch.where(masks.positive.any(1), among.logsumexp(1) - (logits * masks.positive).sum(1), 0)


def _same(anchors: Origins, candidates: Origins) -> Origins:
    return Origins(*(a[:, None] == b for a, b in zip(anchors, candidates, strict=True)))
