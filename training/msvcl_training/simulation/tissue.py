"""Real tissue at the resolution of the search for calcifications."""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from msvcl_core.analysis.specks import squares
from msvcl_core.imaging.detail import FINE_MM, PX_PER_MM, TISSUE_GREY, is_fine, is_searchable
from msvcl_core.imaging.prepare import Greys, prepare
from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.patches import download
from msvcl_core.threads import map_ahead
from msvcl_training.engine.cache import CachedBreast, PictureCache, digest
from msvcl_training.samples import Sample

MOST_HOSTS = 400  # more would only fill the disk


def fine_picture(breast: CachedBreast, cache: PictureCache) -> Greys:
    return prepare(breast.image, cache.pixel_mm).at(FINE_MM)


def is_host(sample: Sample) -> bool:
    """Whether its tissue can take made-up calcium: it is fine enough, and unlikely to hold a real group."""
    return is_fine(sample.image) and (
        sample.free_of_groups or not (sample.may_hold_groups or sample.has_cancer)
    )


def teaching_breasts(breasts: Sequence[CachedBreast]) -> list[CachedBreast]:
    """Those with a labelled place, and an even choice of the hosts."""
    hosts = [one for one in breasts if is_host(one.sample)]
    chosen = set(hosts[:: len(hosts) // MOST_HOSTS + 1])
    return [one for one in breasts if one in chosen or (one.sample.places and is_searchable(one.image))]


class FinePictures:
    def __init__(self, cache: PictureCache, breasts: Sequence[CachedBreast]) -> None:
        name = f"fine-{digest(breast.index for breast in breasts)}"
        self.breasts = breasts
        self._flat = cache.derived(
            name, FINE_MM, lambda: map_ahead(partial(fine_picture, cache=cache), breasts)
        )
        self._places = {breast: place for place, breast in enumerate(breasts)}

    def whole(self, breast: CachedBreast, step: int = 1) -> Greys:
        return np.asarray(download(self._flat.picture(self._places[breast])[::step, ::step]), np.float32)

    def patch(self, breast: CachedBreast, centre_mm: Floats, side_px: int, random: Generator) -> Greys:
        """Flipped and scaled at random. It is not turned, since that would smooth its noise."""
        wanted = side_px if random.random() < 0.5 else round(side_px * random.uniform(0.8, 1.35))
        x, y = np.rint(centre_mm / FINE_MM - wanted / 2).astype(int)
        rows, columns = slice(max(y, 0), y + wanted), slice(max(x, 0), x + wanted)
        part = np.asarray(download(self._flat.picture(self._places[breast])[rows, columns]), np.float32)
        patch = squares(part, 1, np.minimum([[x, y]], 0), wanted)[0, 0]
        inside = cv2.resize((patch > 0).astype(np.float32), (side_px,) * 2, interpolation=cv2.INTER_AREA)
        patch = cv2.resize(patch, (side_px,) * 2, interpolation=cv2.INTER_AREA) * (inside > 0.99)
        return np.ascontiguousarray(np.rot90(patch[:: random.choice([-1, 1])], int(random.integers(4))))


class PlainTissue:
    """Patches from anywhere in the hosts."""

    def __init__(self, pictures: FinePictures) -> None:
        self._pictures, self._centres = pictures, []
        for breast in (one for one in pictures.breasts if is_host(one.sample)):
            centres = np.argwhere(pictures.whole(breast, 2 * PX_PER_MM) > TISSUE_GREY)[:, ::-1] * 2.0
            if len(centres):
                self._centres.append((breast, centres))

    def patch(self, side_px: int, random: Generator) -> Greys:
        breast, centres = self._centres[random.integers(len(self._centres))]
        return self._pictures.patch(breast, random.choice(centres) + random.random(2), side_px, random)


def distances_to(boxes: Floats, points: Floats) -> Floats:
    """From each point to the nearest box, or infinity where there is none."""
    outside = np.maximum(np.maximum(boxes[:, :2] - points[:, None], points[:, None] - boxes[:, 2:]), 0)
    distances: Floats = np.linalg.norm(outside, axis=2).min(1, initial=np.inf)
    return distances
