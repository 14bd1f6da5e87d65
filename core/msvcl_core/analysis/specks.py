"""Searches one breast for specks of calcium, and judges the places where they gather."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor

from msvcl_core.analysis.first_pass import MAP_MM, TILE_MM, FirstPass
from msvcl_core.analysis.weights import SearchNetworks
from msvcl_core.imaging.breast import Mask
from msvcl_core.imaging.detail import BROAD_STEP, FINE_MM
from msvcl_core.imaging.prepare import Greys
from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.calcifications import GROUP_MM, SpeckNetwork
from msvcl_core.networks.patches import Indices, download, upload

TILE_MARGIN_MM = 1  # what the speck network sees around a place
TILES_AT_ONCE = 16
RIPPLE_MM = 1.4
RIPPLE_SHARE = 0.8  # a speck is brighter than this share of the deepest trough that near
LEAST_SPECK = 0.35  # a probability
GATHER_MM = 2.5  # the spread of the weight with which specks gather at a place
LEAST_GATHERING = 0.8
MOST_PLACES = 16  # on one image
PLACE_GAP_MM = 6
# What the group network cannot see or count. These were chosen on validation images.
CROWD_WEIGHT, USUAL_CROWD = 0.7, 3
SCATTER_WEIGHT, USUAL_SCATTER, SCATTER_MM = 0.8, 30, 15

_AROUND = np.indices((3, 3)).reshape(2, -1) - 1


@dataclass(frozen=True, eq=False)
class Specks:
    points_mm: Floats  # N x 2
    chances: Floats  # N
    map: Greys  # probabilities, at MAP_MM


@dataclass(frozen=True, eq=False)
class Search:
    """One image's specks, and the K places where most of them gather."""

    points_mm: Floats  # N x 2
    chances: Floats  # N
    places_mm: Floats  # K x 2
    logits: Floats  # K: that a suspicious group lies there


@torch.inference_mode()
def search(networks: SearchNetworks, first: FirstPass) -> Search:
    specks, detail = find_specks(networks.specks, first), first.detail
    places = gathering_places(specks)
    logits: Floats = np.empty(0)
    if len(places):
        device, corners = next(networks.groups.parameters()).device, places - GROUP_MM // 2
        maps = ((detail.fine, FINE_MM), (detail.broad, FINE_MM * BROAD_STEP), (specks.map, MAP_MM))
        patches = (_four_ways(upload(squares(values, mm, corners, GROUP_MM), device)) for values, mm in maps)
        logits = download(networks.groups(*patches).view(4, -1).mean(0)) + _standing_out(specks, places)
    if not (np.isfinite(logits).all() and np.isfinite(specks.map).all()):
        raise ValueError("A network gave no number, which must not read as no calcifications.")
    return Search(specks.points_mm, specks.chances, places, logits)


@torch.inference_mode()
def find_specks(network: SpeckNetwork, first: FirstPass) -> Specks:
    detail, smooth, searched, corners = first
    side, margin = round(TILE_MM / MAP_MM), round(TILE_MARGIN_MM / MAP_MM)
    height, width = smooth.shape
    chances = np.zeros((height + side, width + side), np.float32)
    for start in range(0, len(corners), TILES_AT_ONCE):
        batch = corners[start : start + TILES_AT_ONCE]
        tiles = squares(detail.fine, FINE_MM, batch - TILE_MARGIN_MM, TILE_MM + 2 * TILE_MARGIN_MM)
        logits = network(upload(tiles, next(network.parameters()).device))
        seen = download(logits[:, 0, margin:-margin, margin:-margin].sigmoid())
        for (x, y), tile in zip(np.rint(batch / MAP_MM).astype(int), seen, strict=True):
            chances[y : y + side, x : x + side] = tile
    chances = chances[:height, :width]

    # Specks that touch are told apart by their own peaks.
    flat = np.flatnonzero(chances > LEAST_SPECK)
    rows, columns = np.divmod(flat, width)
    around = (
        (rows[:, None] + _AROUND[0]).clip(0, height - 1),
        (columns[:, None] + _AROUND[1]).clip(0, width - 1),
    )
    heights = np.where(chances[around] > LEAST_SPECK, smooth[around], -np.inf)
    tops = smooth[rows, columns] == heights.max(1)
    tops[tops] = _outweighs_troughs(smooth, rows[tops], columns[tops])
    points, peaks = (np.column_stack([columns, rows])[tops] + 0.5) * MAP_MM, chances[around].max(1)[tops]
    kept = searched[points[:, 1].astype(int), points[:, 0].astype(int)]
    return Specks(points[kept], peaks[kept], chances)


def gathering_places(specks: Specks) -> Floats:
    """K x 2 in whole millimetres, the most crowded first."""
    crowd = np.zeros(np.rint(np.array(specks.map.shape) * MAP_MM).astype(int) + 1, np.float32)
    columns, rows = np.rint(specks.points_mm).astype(int).T
    np.add.at(crowd, (rows, columns), specks.chances**2)
    blurred = cv2.GaussianBlur(crowd, (0, 0), GATHER_MM, borderType=cv2.BORDER_CONSTANT)
    crowd = np.asarray(blurred * 2 * np.pi * GATHER_MM**2, np.float32)
    places: list[tuple[int, int]] = []
    while len(places) < MOST_PLACES and crowd.max() >= LEAST_GATHERING:
        y, x = divmod(int(crowd.argmax()), crowd.shape[1])
        places.append((x, y))
        cv2.circle(crowd, (x, y), PLACE_GAP_MM, (0,), cv2.FILLED)
    return np.array(places, float).reshape(-1, 2)


def squares(values: Greys, pixel_mm: float, corners_mm: Floats, side_mm: float) -> Greys:
    """K x 1 x S x S, from their top left corners, and 0 beyond the picture."""
    side = round(side_mm / pixel_mm)
    cut = np.zeros((len(corners_mm), 1, side, side), np.float32)
    for square, (x, y) in zip(cut, np.rint(corners_mm / pixel_mm).astype(int), strict=True):
        part = values[max(y, 0) : max(y + side, 0), max(x, 0) : max(x + side, 0)]
        square[0, max(-y, 0) :, max(-x, 0) :][: part.shape[0], : part.shape[1]] = part
    return cut


def _outweighs_troughs(smooth: Greys, rows: Indices, columns: Indices) -> Mask:
    """Calcium only brightens. The ripples that compression leaves round a sharp dot are as dark as bright."""
    side = 2 * round(RIPPLE_MM / MAP_MM) + 1
    troughs = cv2.erode(smooth, np.ones((side, side), np.uint8))[rows, columns]
    return np.asarray(smooth[rows, columns] > -RIPPLE_SHARE * troughs)


def _four_ways(patches: Tensor) -> Tensor:
    """Turned and mirrored, so that the mean verdict depends less on chance."""
    both = torch.cat([patches, patches.transpose(2, 3)])
    return torch.cat([both, both.flip(2, 3)])


def _standing_out(specks: Specks, places: Floats) -> Floats:
    """In logits. Specks all over a breast are grain or benign, and make any one gathering count for less."""
    distances, weights = cdist(places, specks.points_mm), specks.chances**2
    crowd = np.exp(-((distances / GATHER_MM) ** 2) / 2) @ weights
    scatter = (distances > SCATTER_MM) @ weights
    logits: Floats = CROWD_WEIGHT * np.log(crowd / USUAL_CROWD) - SCATTER_WEIGHT * np.log1p(
        scatter / USUAL_SCATTER
    )
    return logits
