"""Which way up the model takes a breast. docs/method.md gives the measurements."""

import cv2
import numpy as np

from msvcl_core.imaging.breast import MASK_MM, Breast, GreyPicture

WALL_MM = 25  # the band along the chest wall in which the muscle lies
STATED_WEIGHT = 3.0  # what a header's word counts for; no upright MLO came near minus this


def uprightness(picture: GreyPicture, breast: Breast) -> float:
    """The log odds that an MLO has its muscle at the top.

    Every cue changes its sign when the picture is upside down, so any view, CC too, has one way up.
    The weights are a logistic regression on the train splits of CBIS-DDSM, CDD-CESM and MCBD.
    """
    left, top, width, height = cv2.boundingRect(breast.mask.astype(np.uint8))
    around = np.s_[top : top + height, left : left + width]
    mask, greys = breast.mask[around], picture[around] - breast.air
    greys = mask * np.clip(greys / max(float(np.percentile(greys[mask], 99.5)), 1e-6), 0, 1)
    forward = np.linspace(0, 1, width)[:: 1 if breast.wall_is_left else -1]
    by_wall = np.clip(1 - forward * width * MASK_MM / WALL_MM, 0, 1)
    end = max(height // 20, 1)
    return (
        -6.9 * _height(mask * forward**4)  # the nipple lies low
        + 13.1 * _height(greys * by_wall)  # the muscle lies high
        + 16.6 * _height(greys**3 * by_wall)  # and is the brightest thing at the wall
        - 29.7 * _height(greys**2)  # whereas the gland lies low
        + 13.5 * float(mask[:end].mean() - mask[-end:].mean())  # the axilla runs off the picture
    )


def _height(weights: GreyPicture) -> float:
    """Of the centre of mass: 1 at the top, and -1 at the bottom."""
    rows = weights.sum(1)
    return float(rows @ np.linspace(1, -1, len(rows)) / max(rows.sum(), 1e-6))
