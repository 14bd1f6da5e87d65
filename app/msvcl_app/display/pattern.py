"""A pattern for a quick look at a display. It is no substitute for calibration with a photometer."""

import numpy as np
from numpy.typing import NDArray

PATCHES = (3, 6)  # rows and columns of greys, from black to white
INNER_STEP = 13  # 5% of the scale


def display_pattern(width: int, height: int) -> NDArray[np.uint8]:
    """Grey patches with a faint square in each, two ramps, and lines one and two pixels wide."""
    grey = np.full((height, width), 128, np.uint8)
    rows, columns = PATCHES
    cell = max(4, min(width // (columns + 1), height // (rows + 3)))
    left, top = (width - columns * cell) // 2, (height - (rows + 2) * cell) // 2
    panel = grey[top : top + (rows + 2) * cell, left : left + columns * cell]
    inner = slice(cell // 3, -(cell // 3))
    for index, level in enumerate(np.linspace(0, 255, rows * columns).round().astype(int)):
        y, x = (cell * each for each in divmod(index, columns))
        patch = panel[y : y + cell, x : x + cell]
        patch[:] = level
        patch[inner, inner] = level + INNER_STEP if level < 128 else level - INNER_STEP
    ramps, lines = panel[rows * cell : (rows + 1) * cell], panel[(rows + 1) * cell :]
    ramps[:] = np.linspace(0, 255, panel.shape[1]).round()
    ramps[cell // 2 :] = ramps[0, ::-1]
    for index, (period, dark, light) in enumerate([(1, 0, 255), (2, 0, 255), (1, 122, 134)]):
        stripes = np.where(np.arange(cell) // period % 2, light, dark)
        lines[:, 2 * index * cell : (2 * index + 1) * cell] = stripes
        lines[:, (2 * index + 1) * cell : (2 * index + 2) * cell] = stripes[:, None]
    return grey
