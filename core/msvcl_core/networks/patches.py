"""Cuts network input from breasts in model space, on the device, for analysis and training alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import cv2
import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from msvcl_core.imaging.transform import Floats

Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Footprints:
    """N squares in model space. Each maps patch coordinates, from -0.5 to 0.5, to millimetres."""

    pictures: Indices  # N
    centres_mm: Floats  # N x 2
    axes_mm: Floats  # N x 2 x 2

    @classmethod
    def upright(cls, pictures: ArrayLike, centres_mm: ArrayLike, sides_mm: ArrayLike) -> "Footprints":
        indices = np.asarray(pictures, np.intp)
        sides = np.broadcast_to(np.asarray(sides_mm, float), indices.shape)
        return cls(indices, np.asarray(centres_mm, float).reshape(-1, 2), sides[:, None, None] * np.eye(2))

    def __getitem__(self, chosen: slice | Indices) -> "Footprints":
        return Footprints(self.pictures[chosen], self.centres_mm[chosen], self.axes_mm[chosen])

    def to_patch(self, points_mm: Floats, size_px: int) -> Floats:
        """N x K x 2 points to pixels of each footprint's patch."""
        offsets = (points_mm - self.centres_mm[:, None]) @ np.linalg.inv(self.axes_mm).transpose(0, 2, 1)
        points_px: Floats = (offsets + 0.5) * size_px
        return points_px


@dataclass(frozen=True, eq=False)
class FlatPictures:
    """Pictures of many shapes, end to end in one flat tensor, so that one gather cuts a whole batch."""

    greys: Tensor  # may stay in a file's memory map while patches go to `device`
    shapes: Indices  # N x (height, width)
    pixel_mm: float
    device: torch.device

    @cached_property
    def sizes_mm(self) -> Floats:
        """N x (width, height)."""
        return self.shapes[:, ::-1] * float(self.pixel_mm)

    @cached_property
    def starts(self) -> Indices:
        areas = self.shapes.prod(1)
        starts: Indices = np.cumsum(areas) - areas
        return starts

    def picture(self, index: int) -> Tensor:
        start, (height, width) = self.starts[index], self.shapes[index]
        return self.greys[start : start + height * width].view(height, width)

    def whole(self, indices: Sequence[int], multiple: int) -> Tensor:
        """N x 1 x H x W, padded below and to the right."""
        if self.device.type != "cpu":
            multiple = max(multiple, 64)  # a GPU plans its kernels anew for each shape
        height, width = -(-self.shapes[list(indices)].max(0) // multiple) * multiple
        batch = torch.zeros(len(indices), 1, height, width, device=self.device)
        for padded, index in zip(batch, indices, strict=True):
            picture = self.picture(index)
            padded[0, : picture.shape[0], : picture.shape[1]] = picture
        return batch

    def cut(self, footprints: Footprints, size_px: int) -> Tensor:
        """N x 1 x size x size, interpolated bilinearly, and 0 beyond a picture's edges."""
        where = self.greys.device
        affine = np.concatenate([footprints.axes_mm, footprints.centres_mm[:, :, None]], 2) / self.pixel_mm
        terms = upload(affine.astype(np.float32), where)[..., None, None]
        layout = np.column_stack([self.starts, self.shapes])[footprints.pictures]
        start, height, width = upload(layout, where).T[..., None, None]
        steps = (torch.arange(size_px, device=where) + 0.5) / size_px - 0.5
        x, y = (terms[:, :, 0] * steps + (terms[:, :, 1] * steps[:, None] + terms[:, :, 2] - 0.5)).unbind(1)
        columns = _neighbours(x, width)
        patch = torch.zeros_like(x)
        for row, row_weight in _neighbours(y, height):
            row_start = start + row * width
            for column, column_weight in columns:
                patch.addcmul_(self.greys.take(row_start + column), row_weight * column_weight)
        return patch[:, None].to(self.device)

    def batches(self, indices: Sequence[int]) -> list[Sequence[int]]:
        """A GPU gains from taking whole pictures together; a CPU only loses by the padding."""
        size = 1 if self.device.type == "cpu" else 4
        return [indices[start : start + size] for start in range(0, len(indices), size)]


class Pictures(Protocol):
    def at(self, pixel_mm: float) -> FlatPictures: ...


class PicturesInMemory:
    def __init__(self, pictures: Sequence[Floats], pixel_mm: float, device: torch.device) -> None:
        self._pictures, self._pixel_mm, self._device = pictures, pixel_mm, device

    def at(self, pixel_mm: float) -> FlatPictures:
        pictures = [resampled(picture, self._pixel_mm, pixel_mm) for picture in self._pictures]
        greys = torch.from_numpy(np.concatenate([picture.ravel() for picture in pictures]))
        return FlatPictures(
            greys.to(self._device), np.array([p.shape for p in pictures]), pixel_mm, self._device
        )


def resampled(picture: Floats, from_mm: float, to_mm: float) -> NDArray[np.float32]:
    scale = from_mm / to_mm
    greys = np.asarray(picture, np.float32)
    return np.asarray(cv2.resize(greys, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.float32)


def upload(values: ArrayLike, device: torch.device) -> Tensor:
    """Copies to the device without waiting for the work that is queued there."""
    tensor = torch.as_tensor(np.ascontiguousarray(values))
    tensor = tensor.float() if tensor.is_floating_point() else tensor
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


def download(tensor: Tensor) -> Floats:
    return tensor.detach().float().cpu().numpy()


def _neighbours(position: Tensor, length: Tensor) -> list[tuple[Tensor, Tensor]]:
    """The two pixels around each position along one axis, with their weights."""
    floor = position.floor()
    fraction, before = position - floor, floor.long()
    pairs = []
    for index, weight in ((before, 1 - fraction), (before + 1, fraction)):
        within = torch.minimum(index.clamp(min=0), length - 1)
        pairs.append((within, weight * (within == index)))
    return pairs
