"""Where tasks get their patches: cut from the cache, restyled, and changed in tone."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from msvcl_core.imaging.prepare import FLOOR
from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.patches import Footprints, upload
from msvcl_training.augment.detail import VendorDetail
from msvcl_training.augment.implants import Implanter
from msvcl_training.augment.restyled import RestyledPictures
from msvcl_training.augment.style_pool import style_pool
from msvcl_training.augment.tone import jittered, reprocessed
from msvcl_training.engine.cache import CachedBreast, PictureCache
from msvcl_training.preset import Augmentation

FEW_IMAGES = 100  # a smaller vendor is weighted as if it had this many, lest its images be learnt by heart


class Patches(NamedTuple):
    greys: Tensor  # N x 1 x S x S
    restyled: NDArray[np.bool_]  # N


@dataclass(frozen=True)
class PatchSource:
    cache: PictureCache
    restyled: RestyledPictures | None = None
    blended: bool = True
    _details: dict[float, VendorDetail] = field(default_factory=dict, repr=False)

    @property
    def device(self) -> torch.device:
        return self.cache.device

    def detail(self, pixel_mm: float) -> VendorDetail:
        if pixel_mm not in self._details:
            self._details[pixel_mm] = VendorDetail(self.cache, pixel_mm)
        return self._details[pixel_mm]

    def implanter(self, breasts: Sequence[CachedBreast], pixel_mm: float, weight: float) -> Implanter:
        return Implanter(breasts, self.cache, self.detail(pixel_mm), weight)

    def cut(
        self,
        footprints: Footprints,
        pixel_mm: float,
        size_px: int,
        settings: Augmentation,
        random: np.random.Generator,
        implant: Callable[[Tensor, Footprints], Tensor] | None = None,
    ) -> Patches:
        """`implant` comes before any change of look, so that what it adds gets that look too."""
        greys = self.cache.at(pixel_mm).cut(footprints, size_px)
        if implant:
            greys = implant(greys, footprints)
        chosen = random.random(len(greys)) < (settings.restyle if self.restyled else 0)
        if self.restyled and chosen.any():
            places = np.flatnonzero(chosen)
            blends = style_pool(len(self.restyled.names), self.blended).drawn(random, len(places))
            change = self.restyled.change(footprints[places], size_px, blends)
            greys = greys.index_add(0, upload(places, self.device), change).clamp(min=FLOOR) * (greys > 0)
        if settings.detail:
            detail = self.detail(pixel_mm)
            gains = detail.random_gains(footprints.pictures, random)
            gains[random.random(len(greys)) >= settings.detail] = 1
            greys = detail.regained(greys, greys > 0.03, gains).clamp(min=FLOOR) * (greys > 0)
        if settings.tone:
            greys = reprocessed(greys, pixel_mm, settings.tone)
        if settings.jitter:
            greys = jittered(greys, settings.jitter)
        return Patches(greys, chosen)


def vendor_balanced(breasts: Sequence[CachedBreast], strength: float = 0.5) -> Floats:
    """The chance of drawing each, so that a large vendor does not drown a small one."""
    counts = Counter(breast.image.vendor for breast in breasts)
    weights: Floats = np.array(
        [max(counts[breast.image.vendor], FEW_IMAGES) ** -strength for breast in breasts]
    )
    weights /= weights.sum()
    return weights
