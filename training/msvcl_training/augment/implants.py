"""Adds real masses to other breasts' tissue, so that each vendor has masses to learn from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.filters import smoothed
from msvcl_core.networks.patches import Footprints, PicturesInMemory, download, upload
from msvcl_training.augment.detail import VendorDetail
from msvcl_training.augment.donors import Donor, cut_donors, is_clear_of_labels
from msvcl_training.engine.cache import CachedBreast, PictureCache

SITE_MM = 2.0  # the grid of the places that can take an implant
FROM_SKIN_MM = 12
SCALES = (0.7, 1.2)
STRENGTHS = (0.85, 1.5)
ABOVE_CLUTTER = 3.5  # the least height of a mass, in mean deviations of the tissue around it
DISPLACED = 0.45  # the share of the tissue's detail that gives way to a mass
# Fine detail gets less than the host's gain: it is partly the donor's noise, on top of the host's own.
GAIN_POWERS = np.array([0.3, 0.5, 1.0])
PLAIN_SHARE = 0.25  # of the patches without a mass get plain tissue, so that a seam is no clue


@dataclass(frozen=True, eq=False)
class Implant:
    donor: Donor
    centre_mm: Floats  # in the host
    axes: Floats  # 2 x 2: turns, flips and scales the donor
    strength: float

    @property
    def box_mm(self) -> Floats:
        radii = np.linalg.norm(self.axes * self.donor.size_mm / 2, axis=1)
        return np.concatenate([self.centre_mm - radii, self.centre_mm + radii])


class Implanter:
    def __init__(
        self, breasts: Sequence[CachedBreast], pictures: PictureCache, detail: VendorDetail, weight: float
    ) -> None:
        """`weight` is how many real boxes of one vendor the implants count as."""
        self._pictures, self._detail = pictures, detail
        donors = list(cut_donors(breasts, pictures, detail.pixel_mm)) if weight else []
        self._masses = [donor for donor in donors if donor.mass]
        self._plain = [donor for donor in donors if not donor.mass]
        self._weight = weight if self._masses and self._plain else 0
        self._boxes = Counter(breast.image.vendor for breast in breasts for _ in breast.sample.masses)
        self._sites = cache(self._find_sites)

    def share(self, vendor: str) -> float:
        """Of a vendor's masses in training. The fewer real ones it has, the more are implanted."""
        return self._weight / (self._weight + self._boxes[vendor]) if self._weight else 0

    def mass_in(self, host: CachedBreast, random: np.random.Generator) -> Implant:
        return _placed(self._masses, self.site_in(host, random), random)

    def plain_tissue(self, centre_mm: Floats, random: np.random.Generator) -> Implant | None:
        """For a patch without a mass. Most get none."""
        wanted = self._weight and random.random() < PLAIN_SHARE
        return _placed(self._plain, centre_mm, random) if wanted else None

    def added(self, patches: Tensor, footprints: Footprints, implants: Sequence[Implant | None]) -> Tensor:
        rows = np.flatnonzero([implant is not None for implant in implants])
        if not len(rows):
            return patches
        chosen, hosts, pixel_mm = [one for one in implants if one], footprints[rows], self._detail.pixel_mm
        flat = PicturesInMemory([one.donor.excess for one in chosen], pixel_mm, patches.device).at(pixel_mm)
        to_donor = np.linalg.inv([one.axes for one in chosen])
        offsets = to_donor @ (hosts.centres_mm - [one.centre_mm for one in chosen])[..., None]
        cuts = Footprints(
            np.arange(len(chosen)), flat.sizes_mm / 2 + offsets[..., 0], to_donor @ hosts.axes_mm
        )
        excess = flat.cut(cuts, patches.shape[-1])
        gains = self._detail.gains(np.array([one.donor.picture for one in chosen]), hosts.pictures)
        gains = gains**GAIN_POWERS
        excess = self._detail.regained(excess, torch.ones_like(excess), gains / gains[:, -1:])
        heights = np.array([[one.donor.height for one in chosen], [one.strength for one in chosen]])
        height, strength = upload(heights, patches.device)[..., None, None, None]
        places = upload(rows, patches.device)
        as_it_was = upload(gains[:, -1], patches.device)[:, None, None, None] * height
        change = _blended(patches[places], excess / height, as_it_was, strength, pixel_mm)
        return patches.index_add(0, places, change)

    def site_in(self, host: CachedBreast, random: np.random.Generator) -> Floats:
        sites, chances = self._sites(host)
        site: Floats = sites[random.choice(len(sites), p=chances)] + random.uniform(-0.5, 0.5, 2) * SITE_MM
        return site

    def _find_sites(self, host: CachedBreast) -> tuple[Floats, Floats]:
        """Well inside the breast, away from the armpit and from labels, and likelier in gland."""
        greys = download(self._pictures.at(SITE_MM).picture(host.index))
        depth_mm = cv2.distanceTransform(np.pad(greys > 0.03, 1).astype(np.uint8), cv2.DIST_L2, 3)
        rows, columns = np.indices(greys.shape).reshape(2, -1)
        sites = (np.column_stack([columns, rows]) + 0.5) * SITE_MM
        inside = depth_mm[1:-1, 1:-1].ravel() * SITE_MM >= FROM_SKIN_MM
        usable = inside & (rows > 0.2 * len(greys)) & is_clear_of_labels(host, sites, FROM_SKIN_MM)
        chances = usable * (0.3 + greys.ravel()) + 1e-9
        return sites, chances / chances.sum()


def _placed(donors: Sequence[Donor], centre_mm: Floats, random: np.random.Generator) -> Implant:
    angle = random.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    axes = turn * [random.choice([-1, 1]), 1] * random.uniform(*SCALES)
    return Implant(donors[int(random.integers(len(donors)))], centre_mm, axes, random.uniform(*STRENGTHS))


def _blended(under: Tensor, shape: Tensor, height: Tensor, strength: Tensor, pixel_mm: float) -> Tensor:
    """What to add to the tissue, for a donor whose `shape` is about 1 in the middle of a mass."""
    near = smoothed((shape != 0).float(), 3 / pixel_mm)
    texture = under - smoothed(under, 5 / pixel_mm)
    clutter = (texture.abs() * near).sum((2, 3), keepdim=True) / near.sum((2, 3), keepdim=True).clamp(min=1)
    # A mass that nobody could see would teach the network to mark plain gland.
    height = torch.maximum(height, ABOVE_CLUTTER * clutter) * strength
    displaced = DISPLACED * smoothed(shape, 1 / pixel_mm).clamp(0, 1) * texture
    # A unit's curve flattens towards white, so a mass adds less to dense tissue than to fat.
    room = (1.5 - (under - texture)).clamp(0.6, 1)
    change = functional.leaky_relu(shape, 0.35) * height * room - displaced
    return torch.maximum(change, -0.7 * under) * (under > 0)
