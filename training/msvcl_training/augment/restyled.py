"""Every cached breast in every style. Generators run once; blends are made as patches are cut."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from torch import Tensor

from msvcl_core.analysis.styles import Styles
from msvcl_core.imaging.prepare import FLOOR
from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.patches import Footprints, Indices, download, resampled, upload
from msvcl_training.augment.style_pool import Blends, blend
from msvcl_training.engine.cache import PictureCache
from msvcl_training.engine.progress import tracked

NO_CHANGE = np.zeros((1, 1), np.float32)


class RestyledPictures:
    def __init__(self, cache: PictureCache, styles: Styles, version: str) -> None:
        """`version` tells these generators from any that left their pictures in the cache before."""
        self.names, self.pixel_mm, self._cache = list(styles.looks), styles.pixel_mm, cache
        self._changes = cache.derived(f"styles-{version}", styles.pixel_mm, lambda: self._make(cache, styles))

    def change(self, footprints: Footprints, size_px: int, blends: Blends) -> Tensor:
        """What to add to each footprint's patch."""
        alpha = upload(blends.alpha, self._changes.device)[:, None, None, None]
        return blend(
            self._cut(footprints, size_px, blends.first), self._cut(footprints, size_px, blends.second), alpha
        )

    def picture(self, index: int, style: str, pixel_mm: float) -> Floats:
        """A whole breast in one style."""
        original = download(self._cache.at(self.pixel_mm).picture(index))
        change = download(self._changes.picture(index * len(self.names) + self.names.index(style)))
        return resampled(np.maximum(original + change, FLOOR) * (original > 0), self.pixel_mm, pixel_mm)

    def _cut(self, footprints: Footprints, size_px: int, styles: Indices) -> Tensor:
        return self._changes.cut(
            replace(footprints, pictures=footprints.pictures * len(self.names) + styles), size_px
        )

    def _make(self, cache: PictureCache, styles: Styles) -> Iterator[Floats]:
        for breast in tracked(cache.breasts, "Restyling images", len(cache.breasts)):
            for target in self.names:
                source = styles.source_for(target, breast.image.vendor, cache, breast.index)
                yield NO_CHANGE if source == target else styles.change(source, target, cache, breast.index)
