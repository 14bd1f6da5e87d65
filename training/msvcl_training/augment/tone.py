"""Imitates vendors' processing: local contrast, an equalised periphery, a skin line, curves and noise."""

import math

import torch
from torch import Tensor

from msvcl_core.imaging.prepare import FLOOR
from msvcl_core.networks.filters import smoothed


def jittered(patches: Tensor, strength: float) -> Tensor:
    """Brightness and contrast, as in SimCLR's colour jitter."""
    breast = patches > 0
    mean = patches.sum((2, 3), keepdim=True) / breast.sum((2, 3), keepdim=True).clamp(min=1)
    contrast, brightness = (_uniform(patches, 1 - strength, 1 + strength) for _ in range(2))
    return (((patches - mean) * contrast + mean) * brightness).clamp(min=FLOOR) * breast


def reprocessed(patches: Tensor, pixel_mm: float, share: float) -> Tensor:
    """Changes that share of N x 1 x S x S patches, each in its own way. Outside the breast they stay 0."""
    grain_free = smoothed(patches, 1)
    tissue = torch.sigmoid((grain_free - 0.035) / 0.007)
    greys = torch.where(_chance(patches, 0.6), _equalised(patches, tissue, pixel_mm), patches)
    greys = greys + (greys - smoothed(greys, 1)) * _uniform(patches, -0.8, 1.2)
    skin = tissue * (1 - smoothed(tissue, 1.2 / pixel_mm))
    greys = greys + skin * _uniform(patches, 0, 1.2) * _chance(patches, 0.3)
    greys = _curved(greys.clamp(min=0))
    greys = greys + torch.randn_like(greys) * tissue * _uniform(patches, 0, 0.17) ** 2
    # Only the brightest places burn out: a mass in a white field would be a label with nothing to see.
    white = torch.maximum(_uniform(patches, 0.9, 1.5), 0.92 * smoothed(greys, 3).amax((2, 3), keepdim=True))
    greys = torch.minimum(greys, white).clamp(min=FLOOR) * (patches > 0)
    return torch.where(_chance(patches, share), greys, patches)


def _equalised(patches: Tensor, tissue: Tensor, pixel_mm: float) -> Tensor:
    """Digital units flatten the slow change in thickness, and spend the range on detail."""
    fine, coarse = (
        smoothed(patches * tissue, mm / pixel_mm) / smoothed(tissue, mm / pixel_mm).clamp(min=0.01)
        for mm in (2, 12)
    )
    base = torch.lerp(coarse, _uniform(patches, 0.25, 0.55), _uniform(patches, 0, 0.8))
    detail = (patches - fine) * _factor(patches, 0.9, 2.6) + (fine - coarse) * _factor(patches, 0.8, 2.0)
    return torch.lerp(patches, base + detail, tissue)


def _curved(greys: Tensor) -> Tensor:
    greys = greys ** _factor(greys, 0.65, 1.9)
    centre, slope = _uniform(greys, 0.3, 0.75), _uniform(greys, 2, 9)
    black, white = torch.sigmoid(-centre * slope), torch.sigmoid((1 - centre) * slope)
    s_curve = (torch.sigmoid((greys - centre) * slope) - black) / (white - black)
    return torch.where(_chance(greys, 0.4), s_curve, greys) * _factor(greys, 0.8, 1.25)


def _uniform(like: Tensor, low: float, high: float) -> Tensor:
    return like.new_empty(len(like), 1, 1, 1).uniform_(low, high)


def _factor(like: Tensor, low: float, high: float) -> Tensor:
    return _uniform(like, math.log(low), math.log(high)).exp()


def _chance(like: Tensor, probability: float) -> Tensor:
    return _uniform(like, 0, 1) < probability
