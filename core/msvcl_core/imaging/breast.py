"""Finds the breast in an upright picture, leaving out film labels and frames."""

from dataclasses import dataclass
from itertools import chain

import cv2
import numpy as np
from numpy.typing import NDArray

MASK_MM = 1.0  # the pixel size that `find_breast` expects; the lengths below count on it
AIR_MARGINS = (0.03, 0.08, 0.15)  # tissue is brighter than air by such a share of the picture's range
CLEAN_AIR_MARGIN = 0.005  # the same where air is one flat grey: digital fat can be nearly as dark
THIN_MM = 17  # labels and frames are thinner than this, and a breast is thicker
FRAME_MM = 20  # how far from the picture's edge a frame can reach
MIN_AREA_MM2 = 1200
NOISE_GRAIN = 0.85  # the finest detail's share of all spread: 0.94 in noise, and under 0.4 in most breasts
EVEN_SPREAD = 0.002  # of the tissue's brightness: half a grey level in 256

Mask = NDArray[np.bool_]
GreyPicture = NDArray[np.floating]


@dataclass(frozen=True, eq=False)
class Breast:
    tissue: Mask  # what is solid, and brighter than air
    air: float  # the grey of the background

    @property
    def heights(self) -> NDArray[np.intp]:
        """From the top to the bottom of the tissue, for each column that holds more than a stray line."""
        columns = self.tissue[:, self.tissue.sum(0) > 4]
        heights: NDArray[np.intp] = len(columns) - columns[::-1].argmax(0) - columns.argmax(0)
        return heights

    @property
    def wall_is_left(self) -> bool:
        heights = self.heights
        end = max(len(heights) // 5, 1)
        return bool(heights[:end].sum() >= heights[-end:].sum())

    @property
    def has_outline(self) -> bool:
        """Tall at the chest wall, and narrowing towards the nipple."""
        if self.tissue.sum() < MIN_AREA_MM2:
            return False
        heights = self.heights[:: 1 if self.wall_is_left else -1]
        end = max(len(heights) // 8, 1)
        at_wall, at_tip = heights[:end].mean(), heights[-end:].mean()
        filled = self.tissue.sum() / (len(heights) * heights.max())
        in_one_piece = np.ptp(np.flatnonzero(self.tissue.any(0))) < len(heights) + 2 * THIN_MM
        return bool(
            in_one_piece and at_wall >= 0.5 * heights.max() and at_tip <= 0.92 * at_wall and filled <= 0.95
        )

    @property
    def mask(self) -> Mask:
        """All from the skin to the chest wall. Fat there can be as black as air, and still hold a mass."""
        to_skin = slice(None, None, 1 if self.wall_is_left else -1)
        tissue = self.tissue[:, to_skin]
        behind_skin = np.logical_or.accumulate(tissue[:, ::-1], axis=1)[:, ::-1]
        mask: Mask = behind_skin & np.logical_or.accumulate(tissue.any(0))
        return mask[:, to_skin]


def find_breast(picture: GreyPicture) -> Breast:
    """`picture` has white tissue on black, from 0 to 1, in pixels of about MASK_MM."""
    inside = _inside_frame(picture)
    exposed = _without_padding(picture, inside)
    air, bright = _air_and_bright(picture[exposed])

    def brighter_than(grey: float, margin: float) -> Breast:
        lit = inside & (picture > grey + margin * (bright - grey))
        return Breast(_solid_body(lit, follow_skin=margin == CLEAN_AIR_MARGIN), grey)

    dark = (picture[exposed] - air) / (bright - air + 1e-6)
    air_is_clean = np.mean(np.abs(dark[dark < AIR_MARGINS[0]]) < 0.001) > 0.6
    margins = (CLEAN_AIR_MARGIN, *AIR_MARGINS) if air_is_clean else AIR_MARGINS
    # Hazy air spoils the outline until a higher margin leaves it out. So does fat that is taken for air.
    guesses = [*((air, margin) for margin in margins), (float(picture[inside].min()), CLEAN_AIR_MARGIN)]
    tries = (brighter_than(*guess) for guess in guesses)
    first = next(tries)
    return next((breast for breast in chain([first], tries) if breast.has_outline), first)


def why_not_a_breast(picture: GreyPicture, breast: Breast) -> str | None:
    if breast.tissue.sum() < MIN_AREA_MM2:
        return "it is blank, or shows nothing as large as a breast"
    if not _has_texture(picture, breast):
        return "it holds noise or an even grey, not tissue"
    if not breast.has_outline:
        return "it has no chest wall at one side and skin line at the other"
    return None


def _has_texture(picture: GreyPicture, breast: Breast) -> bool:
    """Processing can leave a fatty breast very flat, so this asks only for some structure beyond noise."""
    within_skin = cv2.erode(breast.tissue.astype(np.uint8), _disc(7)) > 0
    greys = picture[within_skin]
    if not greys.size or greys.std() < EVEN_SPREAD * (greys.mean() - breast.air):
        return False
    # In a flat breast, a few specks of calcium or a clip would outweigh the rest, and pass for noise.
    calm = np.clip(picture, *np.percentile(greys, [0.5, 99.5]))
    grain = (calm - cv2.blur(calm, (3, 3)))[within_skin]
    return bool(grain.std() < NOISE_GRAIN * calm[within_skin].std())


def _inside_frame(picture: GreyPicture) -> Mask:
    """False on the white bands that a scanner or an export leaves along the edges."""
    white = picture >= _frame_grey(picture)
    inside = np.ones(picture.shape, bool)
    for is_white, keep in ((white, inside), (white.T, inside.T)):
        bands = np.flatnonzero(is_white.mean(1) > 0.9)
        reach = min(FRAME_MM, len(keep) // 4)
        keep[bands[(bands < reach) | (bands >= len(keep) - reach)]] = False
    return inside


def _frame_grey(picture: GreyPicture) -> float:
    """A flat breast is nearly white all over, and its chest wall must not pass for a frame."""
    top = float(np.percentile(picture, 99.8))
    middle = picture[FRAME_MM:-FRAME_MM, FRAME_MM:-FRAME_MM]
    lit = middle[middle > top / 2]
    is_flat = lit.size and np.percentile(lit, 10) >= 0.8 * top
    return (float(np.median(lit)) + top) / 2 if is_flat else 0.8 * top


def _without_padding(picture: GreyPicture, inside: Mask) -> Mask:
    """The rows and columns that hold anything: black padding would pass for the air."""
    lit = inside & (picture > picture[inside].min() + 0.004)
    exposed = inside & (lit.mean(1, keepdims=True) > 0.05) & (lit.mean(0, keepdims=True) > 0.05)
    return exposed if exposed.any() else inside


def _air_and_bright(greys: GreyPicture) -> tuple[float, float]:
    """Air is the commonest dark grey."""
    darkest, bright = np.percentile(greys.astype(float), [0.5, 99])
    counts, edges = np.histogram(greys, 48, range=(darkest, darkest + 0.2 * (bright - darkest) + 1e-3))
    return float(edges[counts.argmax()]), float(bright)


def _solid_body(lit: Mask, follow_skin: bool) -> Mask:
    solid = _filled(cv2.morphologyEx(lit.astype(np.uint8), cv2.MORPH_CLOSE, _disc(5)))
    body = _large_parts(cv2.morphologyEx(solid, cv2.MORPH_OPEN, _disc(THIN_MM), borderValue=(0,)))
    # The opening also rounds off the nipple and the corners at the chest wall, so grow them back.
    for _ in range(5):
        body = cv2.bitwise_and(cv2.dilate(body, _disc(5)), solid)
    body = cv2.morphologyEx(body, cv2.MORPH_OPEN, _disc(3))
    if not follow_skin:
        return body.astype(bool)
    # Where fat is windowed to black, only the skin line and thin strands show how far the breast goes.
    solid[:FRAME_MM] = solid[-FRAME_MM:] = 0
    labels = np.asarray(cv2.connectedComponents(cv2.bitwise_or(solid, body))[1])
    return np.isin(labels, np.unique(labels[body > 0]))


def _disc(diameter: int) -> cv2.typing.MatLike:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter, diameter))


def _filled(mask: cv2.typing.MatLike) -> cv2.typing.MatLike:
    """Fills holes, but not large ones: those are the air inside a frame."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(1 - mask, connectivity=4)
    areas = stats[:, cv2.CC_STAT_AREA]
    air = areas > 0.02 * mask.size
    air[np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = True
    air[0] = False
    return np.asarray(~air[np.asarray(labels, np.intp)], np.uint8)


def _large_parts(mask: cv2.typing.MatLike) -> cv2.typing.MatLike:
    """The largest, and any other that is no label or frame: a dark band can cut a breast in two."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=4)
    areas = stats[1:, cv2.CC_STAT_AREA]
    largest = areas.max(initial=0)
    rounded = areas < 0.9 * stats[1:, cv2.CC_STAT_WIDTH] * stats[1:, cv2.CC_STAT_HEIGHT]
    large = np.flatnonzero((areas == largest) | rounded & (areas >= max(MIN_AREA_MM2, largest / 5))) + 1
    return np.isin(np.asarray(labels), large).astype(np.uint8)
