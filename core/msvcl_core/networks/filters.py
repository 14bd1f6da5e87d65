"""Blurs for N x C x H x W tensors."""

import torch
from torch import Tensor
from torch.nn import functional


def smoothed(pictures: Tensor, radius_px: float) -> Tensor:
    """Close to a Gaussian blur, at a cost that does not grow with the radius."""
    step = max(min(round(radius_px), min(pictures.shape[2:])), 1)
    coarse = functional.avg_pool2d(pictures, step, ceil_mode=True) if step > 1 else pictures
    coarse = functional.avg_pool2d(functional.pad(coarse, (1, 1, 1, 1), "replicate"), 3, 1)
    if step == 1:
        return coarse
    fine = functional.interpolate(coarse, scale_factor=step, mode="bilinear")
    return fine[..., : pictures.shape[2], : pictures.shape[3]]


def with_grain(pictures: Tensor) -> Tensor:
    """Adds a channel of magnified fine detail. Vendors differ there, but too faintly to be learnt fast."""
    return torch.cat([(pictures - 0.4) * 4, (pictures - smoothed(pictures, 1)) * 40], 1)
