"""The one mapping between stored pixels and model space."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from msvcl_core.exam.image import Orientation, Spacing

Floats = NDArray[np.floating]


@dataclass(frozen=True, eq=False)
class StoredToModel:
    """Maps x, y in stored pixels to x, y in model space, and back.

    Model space is in millimetres, upright, with the chest wall on the left and the origin at the top left
    corner of the breast's crop.
    """

    matrix: Floats  # 3 x 3, homogeneous

    @classmethod
    def of(
        cls, columns: int, rows: int, spacing: Spacing, turn: Orientation, crop_origin_mm: tuple[float, float]
    ) -> "StoredToModel":
        matrix = np.diag([spacing.col_mm, spacing.row_mm, 1.0])
        extent = [columns * spacing.col_mm, rows * spacing.row_mm]
        if turn.transpose:
            matrix, extent = matrix[[1, 0, 2]], extent[::-1]
        for axis, flipped in enumerate((turn.flip_x, turn.flip_y)):
            if flipped:
                matrix[axis] *= -1
                matrix[axis, 2] += extent[axis]
        matrix[:2, 2] -= crop_origin_mm
        return cls(matrix)

    def points_to_model(self, points: ArrayLike) -> Floats:
        return _map_points(self.matrix, points)

    def points_to_stored(self, points: ArrayLike) -> Floats:
        return _map_points(np.linalg.inv(self.matrix), points)

    def boxes_to_model(self, boxes: ArrayLike) -> Floats:
        return _map_boxes(self.matrix, boxes)

    def boxes_to_stored(self, boxes: ArrayLike) -> Floats:
        return _map_boxes(np.linalg.inv(self.matrix), boxes)

    def picture_to_stored(
        self, picture: Floats, pixel_mm: float, stored_size: tuple[int, int], size: tuple[int, int]
    ) -> NDArray[np.float32]:
        """Lays a model-space picture over the whole stored image, at a (width, height) of `size`."""
        to_stored_px = np.diag([stored_size[0] / size[0], stored_size[1] / size[1], 1.0])
        lookup = np.diag([1 / pixel_mm, 1 / pixel_mm, 1.0]) @ self.matrix @ to_stored_px
        # OpenCV puts whole coordinates on pixel centres; ours are on pixel corners.
        lookup[:2, 2] += lookup[:2, :2].sum(1) / 2 - 0.5
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(picture, lookup[:2], size, flags=flags), np.float32)


def turned(values: cv2.typing.MatLike, turn: Orientation) -> NDArray[Any]:
    """Stored pixels as they hang."""
    if turn.transpose:
        values = cv2.transpose(values)
    if turn.flip_x or turn.flip_y:
        values = cv2.flip(values, -1 if turn.flip_x and turn.flip_y else int(turn.flip_x))
    return values


def _map_points(matrix: Floats, points: ArrayLike) -> Floats:
    mapped: Floats = np.asarray(points, float) @ matrix[:2, :2].T + matrix[:2, 2]
    return mapped


def _map_boxes(matrix: Floats, boxes: ArrayLike) -> Floats:
    corners = _map_points(matrix, np.asarray(boxes, float).reshape(-1, 2, 2))
    return np.concatenate([corners.min(1), corners.max(1)], axis=1)
