"""Puts a canvas on real tissue, and shows both as another unit would."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from msvcl_core.imaging.detail import LEAST_STRENGTH, TISSUE_GREY, Detail, detail_of, enlarged
from msvcl_core.imaging.prepare import FLOOR, Greys
from msvcl_training.simulation.canvas import Canvas, between, blurred

VISIBLE = 3.8  # a speck's least contrast
GROUP_SPECKS = 5
GROUP_AREA_PX = 50
TRACE = 1.0  # from this contrast, what is not a visible speck is no plain tissue either


@dataclass(frozen=True)
class Unit:
    """What a mammography unit or a film scanner does to fine detail."""

    blur_px: float
    sharpening: float
    noise: float  # against the strength of the tissue's detail
    grain_px: float
    coarse: bool  # it has pixels of twice the size
    levels: float  # of grey, from air to bright tissue

    @classmethod
    def drawn(cls, random: Generator, harshness: float = 1) -> "Unit":
        coarse = random.random() < 0.28 * harshness
        return cls(
            blur_px=0.3 + harshness * random.uniform(0, 1.1) * (random.random() < 0.7),
            sharpening=random.uniform(0, 1.2) * (random.random() < 0.3),
            noise=harshness * between(random, 0.15, 2.2) * (random.random() < 0.85),
            grain_px=random.uniform(0.3, 0.85),
            coarse=coarse,
            levels=between(random, 150, 600) if coarse or random.random() < 0.3 else 4096,
        )

    def shown(self, picture: Greys, noise: Greys | None = None) -> Greys:
        picture = blurred(picture, self.blur_px)
        if noise is not None:
            picture += noise
        if self.sharpening:
            picture += self.sharpening * (picture - blurred(picture, 2))
        return self.sampled(picture)

    def sampled(self, picture: Greys) -> Greys:
        if not self.coarse:
            return picture
        half = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.resize(half, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC), np.float32)


class Exposure(NamedTuple):
    detail: Detail
    specks: NDArray[np.bool_]  # the pixels of the visible ones
    doubtful: NDArray[np.bool_]  # neither speck nor tissue

    @property
    def shows_a_group(self) -> bool:
        """Specks that touch count as one, so a large area stands in for their number."""
        count = cv2.connectedComponents(self.specks.astype(np.uint8))[0] - 1
        return count >= GROUP_SPECKS or (count >= GROUP_SPECKS - 2 and self.specks.sum() >= GROUP_AREA_PX)


def exposed(tissue: Greys, canvas: Canvas, unit: Unit, random: Generator) -> Exposure:
    inside = tissue > 0
    lit = blurred((tissue > TISSUE_GREY).astype(np.float32), 1)
    noise = blurred(random.standard_normal(tissue.shape, np.float32), unit.grain_px)
    # Continued beyond the picture's edge, which a unit does not blur.
    filled = np.where(inside, tissue, cv2.dilate(tissue, np.ones((9, 9), np.uint8)))
    rough = np.abs(filled - cv2.blur(filled, (19, 19)))[::3, ::3]
    strength = float((rough * lit[::3, ::3]).sum() / (lit[::3, ::3].sum() + 1))
    noise *= 0.8 * unit.noise * strength / noise.std() * lit
    plain = np.maximum(unit.shown(filled, noise), FLOOR) * inside

    # Contrast counts against what this unit shows. A soft one also loses small specks, but only in part.
    strengths = detail_of(plain).strength
    # In a whole image, a flat place is measured against livelier ones.
    least = float(np.median(strengths)) * random.uniform(1, 1.8) if random.random() < 0.2 else LEAST_STRENGTH
    scale = enlarged(np.maximum(strengths, least)) * lit
    gain = (1 + 0.3 * (unit.blur_px**2 + unit.coarse)) / (1 + 0.4 * unit.sharpening)
    focus = random.uniform(0.35, 0.7)
    specks, fragments = (unit.shown(blurred(one, focus)) * gain for one in (canvas.specks, canvas.fragments))
    added = (
        specks
        + fragments
        + unit.shown(blurred(canvas.solids, focus))
        + unit.sampled(canvas.dirt) * (1 + 2 * unit.coarse)
    )
    white = float(plain.max()) + between(random, 0.1, 1.5)
    greys = np.clip(np.rint((plain + added * scale) * unit.levels) / unit.levels, FLOOR, white) * inside
    detail = detail_of(greys.astype(np.float32), least)

    below_white = np.maximum(white - plain - (added - specks) * scale, 0)
    contrast = np.minimum(specks * scale, below_white) / enlarged(detail.strength)
    peaks = cv2.dilate(contrast, np.ones((5, 5), np.uint8))
    visible = (peaks >= VISIBLE) & (contrast >= 0.6 * peaks)
    return Exposure(detail, visible, ~visible & ((contrast > TRACE) | (fragments > 2 * TRACE)))
