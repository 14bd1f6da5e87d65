"""Finds burned-in text: thin, even strokes on a quiet ground, in rows of equal height.

Tissue is seldom so crisp, and calcifications and clips seldom line up. Lengths are in pixels, and the search
is repeated on ever smaller copies, so that letters of any size are found.
"""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

WHITE = 65535
SHORTEST, TALLEST = 5, 26  # over a doubling apart, so that every letter fits some copy
STROKE = 7  # a letter's strokes are thinner
FAINTEST = 0.06 * WHITE  # of a stroke against its ground
GRAIN = 0.003 * WHITE  # no ground counts as quieter
LEAST_CRISP, FULLY_CRISP = 3, 12  # how many times more a shape stands out than what lies around it
STROKES_IN_A_ROW = 4  # fully crisp ones, or more that are less so. That is two or three letters
LEAST_FILLED, LONGEST = 0.25, 6  # of a word's box: its share of ink, and its length in heights
COARSEST_MM = 1.0

Greys = NDArray[np.uint16]
Boxes = NDArray[np.intp]  # N x 4: left, top, right, bottom


def find_burned_in_text(greys: Greys, pixel_mm: float) -> Boxes:
    """The letters' boxes. Text can be light or dark, run along either axis, and be mirrored."""
    found, scale = [], 1
    while scale == 1 or pixel_mm * scale <= COARSEST_MM:
        for polarity in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT):
            relief = np.asarray(cv2.morphologyEx(greys, polarity, _square(STROKE)), np.uint16)
            found.append(scale * _letters(relief))
        greys = np.asarray(cv2.resize(greys, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint16)
        scale *= 2
    return np.concatenate(found)


def _letters(relief: Greys) -> Boxes:
    """`relief` is how far each pixel of a thin structure stands out from its ground."""
    peaks = cv2.dilate(relief, _square(STROKE))
    ink = (relief > peaks // 2) & (peaks > FAINTEST)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink.astype(np.uint8))
    sizes = stats[:, 2:4]
    sized = 1 + np.flatnonzero(((sizes.max(1) >= SHORTEST) & (sizes.min(1) <= TALLEST))[1:])
    boxes = np.hstack([stats[:, :2], stats[:, :2] + sizes])[sized].astype(np.intp)
    strengths = np.bincount(labels[ink], relief[ink], len(stats))[sized] / stats[sized, cv2.CC_STAT_AREA]
    crispness = strengths / (np.array([_ground(relief, box) for box in boxes]) + GRAIN)
    crisp = crispness >= LEAST_CRISP
    boxes, strengths, weights = boxes[crisp], strengths[crisp], np.minimum(crispness[crisp] / FULLY_CRISP, 1)
    level = _in_rows(ink, boxes, strengths, weights)
    upright = _in_rows(ink.T, boxes[:, [1, 0, 3, 2]], strengths, weights)
    return np.asarray(boxes[level | upright])


def _ground(relief: Greys, box: Boxes) -> float:
    left, top, right, bottom = np.maximum(box + np.array([-4, -4, 4, 4]), 0)
    return float(np.median(relief[top:bottom, left:right]))


def _in_rows(
    ink: NDArray[np.bool_], boxes: Boxes, strengths: NDArray[np.floating], weights: NDArray[np.floating]
) -> NDArray[np.bool_]:
    """Which shapes are in a level row. It counts strokes, since small letters run together."""
    left, top, right, bottom = boxes.T
    heights = bottom - top
    fits = (heights >= SHORTEST) & (heights <= TALLEST)
    a, b = KDTree((boxes[:, :2] + boxes[:, 2:]) / 2).query_pairs(3 * TALLEST, output_type="ndarray").T
    taller = np.maximum(heights[a], heights[b])
    gaps = np.maximum(left[a] - right[b], left[b] - right[a])
    aligned, other_edge = np.sort([abs(top[a] - top[b]), abs(bottom[a] - bottom[b])], 0)
    beside = (
        (fits[a] & fits[b])
        & (np.minimum(strengths[a], strengths[b]) > 0.6 * np.maximum(strengths[a], strengths[b]))
        & ((gaps > -0.3 * taller) & (gaps < 1.2 * taller))
        & ((aligned <= 0.5 + 0.08 * taller) & (other_edge <= 0.4 * taller))  # as "a" beside "b" or "p"
    )
    graph = coo_array((np.ones(beside.sum()), (a[beside], b[beside])), shape=(len(boxes), len(boxes)))
    rows = connected_components(graph, directed=False)[1]
    strokes = np.array([_strokes(ink[y0:y1, x0:x1]) for x0, y0, x1, y1 in boxes])
    enough = np.bincount(rows, fits * strokes * weights) >= STROKES_IN_A_ROW
    more_than_dots = np.bincount(rows, strokes > 1) > 0
    return np.asarray((enough & more_than_dots)[rows])


def _strokes(shape: NDArray[np.bool_]) -> float:
    """How many a level line usually crosses. A frayed skin line counts for none."""
    height, width = shape.shape
    if shape.mean() < LEAST_FILLED or width >= LONGEST * height:
        return 0
    return float(np.median((np.diff(shape, prepend=False) & shape).sum(1)))


def _square(side: int) -> NDArray[np.uint8]:
    return np.ones((side, side), np.uint8)
