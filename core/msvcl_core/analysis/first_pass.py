"""The cheap first pass of the search for calcifications. It needs no network, so threads can run it ahead."""

from typing import NamedTuple

import cv2
import numpy as np

from msvcl_core.imaging.breast import Mask
from msvcl_core.imaging.detail import FINE_MM, PX_PER_MM, Detail, detail_of
from msvcl_core.imaging.prepare import SKIN_MARGIN_MM, Greys
from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.calcifications import SPECK_STRIDE
from msvcl_core.networks.patches import resampled

MAP_MM = FINE_MM * SPECK_STRIDE
TILE_MM = 14
LEAST_PEAK = 1.9  # above the ring around it: a tile without such a peak holds no speck that could be seen
EDGE_MM = 3  # at the picture's top and bottom

_RING = np.pad(np.zeros((3, 3), np.uint8), 1, constant_values=1)


class FirstPass(NamedTuple):
    detail: Detail
    smooth: Greys  # the fine detail with less noise, at MAP_MM
    searched: Mask  # at 1 mm
    tiles_mm: Floats  # N x 2: the top left corners of those that are worth a look


def first_pass(greys: Greys) -> FirstPass:
    """`greys` are a breast in model space, at FINE_MM."""
    detail, searched = detail_of(greys), _within_skin(greys)
    smooth = resampled(np.asarray(cv2.GaussianBlur(detail.fine, (3, 3), 0.6)), FINE_MM, MAP_MM)
    return FirstPass(detail, smooth, searched, _tiles_worth_a_look(smooth, searched))


def _within_skin(greys: Greys) -> Mask:
    """Calcium in the skin is benign, and a film's rim is full of dirt."""
    inside = greys[PX_PER_MM // 2 :: PX_PER_MM, PX_PER_MM // 2 :: PX_PER_MM] > 0
    reach = SKIN_MARGIN_MM + 1
    searched = cv2.erode(inside.astype(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)) > 0
    searched[:EDGE_MM] = searched[-EDGE_MM:] = False
    return searched


def _tiles_worth_a_look(smooth: Greys, searched: Mask) -> Floats:
    """This leaves out air, and tissue without any bright point."""
    rows, columns = np.divmod(
        np.flatnonzero(smooth - cv2.dilate(smooth, _RING) > LEAST_PEAK), smooth.shape[1]
    )
    peaks_mm = np.column_stack([columns, rows]) * SPECK_STRIDE // PX_PER_MM
    peaks_mm = peaks_mm[searched[peaks_mm[:, 1], peaks_mm[:, 0]]]
    tiles = np.zeros(np.array(searched.shape[::-1]) // TILE_MM + 1, bool)
    tiles[tuple(peaks_mm.T // TILE_MM)] = True
    return np.argwhere(tiles) * float(TILE_MM)
