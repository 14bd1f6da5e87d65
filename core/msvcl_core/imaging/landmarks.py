"""The nipple and the chest wall, and where a box lies between them. All in model space."""

from dataclasses import dataclass

import numpy as np

from msvcl_core.imaging.breast import Mask
from msvcl_core.imaging.transform import Floats

MIN_MUSCLE_HEIGHT_MM = 24


@dataclass(frozen=True, eq=False)
class Landmarks:
    nipple: Floats  # x, y
    wall: Floats  # two points, top first: the muscle's edge, or the breast's base where none shows

    @property
    def outward(self) -> Floats:
        """The unit vector from the chest wall towards the nipple."""
        across, down = self.wall[1] - self.wall[0]
        direction: Floats = np.array([down, -across]) / np.hypot(across, down)
        return direction

    def cues(self, boxes: Floats) -> Floats:
        """N x 4: distance to the nipple, distance to the wall, size, and depth behind the nipple."""
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        return np.column_stack(
            [
                np.linalg.norm(centres - self.nipple, axis=1),
                (centres - self.wall[0]) @ self.outward,
                (boxes[:, 2:] - boxes[:, :2]).max(1),
                (self.nipple - centres) @ self.outward,
            ]
        )


def wall_along(muscle: Mask, pixel_mm: float) -> Floats:
    """Fits a line to the muscle's front edge."""
    widths = muscle.sum(1)
    rows = np.flatnonzero(widths > 1)
    if len(rows) * pixel_mm < MIN_MUSCLE_HEIGHT_MM:
        return np.array([[0.0, 0.0], [0.0, len(muscle) * pixel_mm]])
    ends = rows[[0, -1]] + 0.5
    edge = np.polyval(np.polyfit(rows + 0.5, widths[rows], 1), ends)
    wall: Floats = np.column_stack([edge, ends]) * pixel_mm
    return wall
