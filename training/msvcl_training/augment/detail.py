"""How strong each vendor's detail is, band by band, and patches with another vendor's strengths."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.filters import smoothed
from msvcl_core.networks.patches import Indices, download, upload
from msvcl_core.splits import Split
from msvcl_training.engine.cache import PictureCache, by_vendor

BANDS_MM = (0.5, 2, 8)  # the upper bound of each band
IMAGES_PER_VENDOR = 24
SPREAD = 0.2  # of the logarithm of a gain, so that looks fall around the vendors' too
MOST_GAIN = 4


class VendorDetail:
    def __init__(self, cache: PictureCache, pixel_mm: float) -> None:
        self.pixel_mm = pixel_mm
        vendors = by_vendor(cache.split(Split.TRAIN), lambda breast: breast)
        groups = [[breast.index for breast in own] for own in vendors.values()]
        flat = cache.at(pixel_mm)
        self._of_pictures = np.zeros((len(cache.breasts), len(BANDS_MM)))
        for indices in groups:
            some = indices[:: max(len(indices) // IMAGES_PER_VENDOR, 1)]
            strengths = [self._measured(flat.picture(index).float()[None, None]) for index in some]
            self._of_pictures[indices] = np.log(np.median(strengths, axis=0))
        self._of_vendors = self._of_pictures[[indices[0] for indices in groups]]

    def gains(self, pictures: Indices, like: Indices) -> Floats:
        """N x bands: what gives each picture the strengths of its partner's vendor."""
        return _bounded(self._of_pictures[like] - self._of_pictures[pictures])

    def random_gains(self, pictures: Indices, random: np.random.Generator) -> Floats:
        """Towards a look between two vendors', whichever vendor the picture has."""
        first, second = self._of_vendors[random.integers(len(self._of_vendors), size=(2, len(pictures)))]
        wanted = first + (second - first) * random.beta(0.5, 0.5, (len(pictures), 1))
        return _bounded(wanted - self._of_pictures[pictures] + random.normal(0, SPREAD, wanted.shape))

    def regained(self, patches: Tensor, within: Tensor, gains: Floats) -> Tensor:
        factors = upload(gains - 1, patches.device)[..., None, None]
        return patches + (self._bands(patches, within) * factors).sum(1, keepdim=True)

    def _bands(self, patches: Tensor, within: Tensor) -> Tensor:
        """N x bands x H x W. What is not `within` stays out of the blurs, so that the skin gets no halo."""
        both = torch.cat([patches * within, within.to(patches.dtype)], 1)
        blurs = (smoothed(both, mm / self.pixel_mm) for mm in BANDS_MM)
        levels = [patches, *(blur[:, :1] / blur[:, 1:].clamp(min=0.01) for blur in blurs)]
        return torch.cat([finer - coarser for finer, coarser in pairwise(levels)], 1) * within

    def _measured(self, picture: Tensor) -> Floats:
        tissue = picture > 0.05
        return download(self._bands(picture, tissue).abs().sum((0, 2, 3)) / tissue.sum().clamp(min=1)) + 1e-5


def _bounded(log_gains: Floats) -> Floats:
    gains: Floats = np.exp(log_gains).clip(1 / MOST_GAIN, MOST_GAIN)
    return gains
