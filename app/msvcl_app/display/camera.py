"""Zoom and pan, measured from the chest wall. The same move of two cameras is then a mirror image."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from msvcl_app.display.layout import Pane
from msvcl_app.display.picture import Picture, extent_mm
from msvcl_app.display.placement import Placement
from msvcl_core.exam.geometry import Point

MAX_PX_PER_MM = 120.0
STEP_OVERLAP = 0.1


class Camera(NamedTuple):
    px_per_mm: float | None = None  # None: fitted, whatever the window's size
    forward_mm: float = 0.0  # how much of the image is hidden beyond the pane's chest-wall edge
    down_mm: float = 0.0  # from the image's middle to the pane's


@dataclass(frozen=True)
class Viewport:
    """One pane's view of its image. Its methods return the next camera."""

    pane: Pane
    extent_mm: tuple[float, float]
    fit: float
    camera: Camera

    @classmethod
    def of(cls, pane: Pane, fit: float, camera: Camera) -> "Viewport":
        assert pane.slot.image
        return cls(pane, extent_mm(pane.slot.image), fit, camera)

    @property
    def scale(self) -> float:
        return self.camera.px_per_mm or self.fit

    def placement(self, picture: Picture) -> Placement:
        (width, height), scale = self.extent_mm, self.scale
        wall = self._wall_x - self._forward * self.camera.forward_mm * scale
        top = self.pane.picture.centre.y - (height / 2 + self.camera.down_mm) * scale
        return Placement(picture, Point(wall if self.pane.wall_is_left else wall - width * scale, top), scale)

    def mirrored(self, screen: Point) -> Point:
        """A point as its distance from the chest-wall edge and from the middle, to use in any pane."""
        return Point((screen.x - self._wall_x) * self._forward, screen.y - self.pane.picture.centre.y)

    def mirrored_move(self, dx: float, dy: float) -> Point:
        return Point(dx * self._forward, dy)

    def panned(self, move: Point) -> Camera:
        _, forward, down = self.camera
        return self._bounded(self.camera.px_per_mm, forward - move.x / self.scale, down - move.y / self.scale)

    def zoomed(self, scale: float, about: Point) -> Camera:
        scale = min(scale, MAX_PX_PER_MM)
        slip = 1 / self.scale - 1 / scale
        forward = self.camera.forward_mm + about.x * slip
        if not self.pane.centred:  # zooming out opens no gap behind the chest wall
            forward = max(forward, min(0, self.camera.forward_mm))
        return self._bounded(scale, forward, self.camera.down_mm + about.y * slip)

    def centred_on(self, hung_mm: Point, scale: float) -> Camera:
        width, height = self.extent_mm
        depth = hung_mm.x if self.pane.wall_is_left else width - hung_mm.x
        forward = depth - self.mirrored(self.pane.picture.centre).x / scale
        # Near the chest wall, keep it at the pane's edge and show no empty space behind it.
        return Camera(scale, forward if self.pane.centred else max(0.0, forward), hung_mm.y - height / 2)

    def tile_centres_mm(self, scale: float) -> list[Point]:
        """Where to look to see the whole image at `scale`: from the chest wall outwards, top to bottom."""
        area, (width, height) = self.pane.picture, self.extent_mm
        columns = _spread(width, area.width / scale)[:: self._forward]
        return [Point(x, y) for x in columns for y in _spread(height, area.height / scale)]

    def _bounded(self, px_per_mm: float | None, forward: float, down: float) -> Camera:
        """Some of the image always stays in the pane."""
        width, height = self.extent_mm
        middle = self.mirrored(self.pane.picture.centre).x / (px_per_mm or self.fit)
        forward = min(max(forward, min(0, -middle)), max(0, width - middle))
        return Camera(px_per_mm, forward, min(max(down, -height / 2), height / 2))

    @property
    def _forward(self) -> int:
        return 1 if self.pane.wall_is_left else -1

    @property
    def _wall_x(self) -> float:
        area = self.pane.picture
        inset = (area.width - self.extent_mm[0] * self.fit) / 2 if self.pane.centred else 0
        return area.x0 + inset if self.pane.wall_is_left else area.x1 - inset


def _spread(length: float, visible: float) -> list[float]:
    if length <= visible or visible <= 0:
        return [length / 2]
    steps = math.ceil((length - visible) / (visible * (1 - STEP_OVERLAP)))
    return [visible / 2 + (length - visible) * step / steps for step in range(steps + 1)]
