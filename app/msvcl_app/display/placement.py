"""The mapping between an image's stored pixels and the screen."""

from dataclasses import dataclass
from functools import cached_property

from msvcl_app.display.picture import Picture
from msvcl_core.exam.geometry import Box, Point


@dataclass(frozen=True)
class Placement:
    """Screen coordinates are a canvas's logical pixels, x then y from its top left corner."""

    picture: Picture
    origin: Point  # where the top left corner of the hung image lies
    px_per_mm: float

    def to_screen(self, stored: Point) -> Point:
        (xx, xy, x), (yx, yy, y) = self._rows
        return self.from_mm(Point(xx * stored.x + xy * stored.y + x, yx * stored.x + yy * stored.y + y))

    def to_stored(self, screen: Point) -> Point:
        (xx, xy, x), (yx, yy, y) = self._rows
        across, down = self.to_mm(screen)
        across, down, area = across - x, down - y, xx * yy - xy * yx
        return Point((yy * across - xy * down) / area, (xx * down - yx * across) / area)

    def from_mm(self, hung: Point) -> Point:
        return Point(self.origin.x + hung.x * self.px_per_mm, self.origin.y + hung.y * self.px_per_mm)

    def to_mm(self, screen: Point) -> Point:
        return Point((screen.x - self.origin.x) / self.px_per_mm, (screen.y - self.origin.y) / self.px_per_mm)

    def box_to_screen(self, stored: Box) -> Box:
        return spanning(*map(self.to_screen, corners(stored)))

    def box_to_stored(self, screen: Box) -> Box:
        return spanning(*map(self.to_stored, corners(screen)))

    def magnified(self, factor: float, about: Point = Point(0, 0)) -> "Placement":  # noqa: B008
        x, y = (at + (start - at) * factor for start, at in zip(self.origin, about, strict=True))
        return Placement(self.picture, Point(x, y), self.px_per_mm * factor)

    @property
    def stored_px_size(self) -> tuple[float, float]:
        """How many screen pixels one stored column and one stored row take."""
        (xx, xy, _), (yx, yy, _) = self._rows
        return abs(xx + yx) * self.px_per_mm, abs(xy + yy) * self.px_per_mm

    @property
    def whole(self) -> Box:
        """The stored extent."""
        return Box(0, 0, self.picture.info.columns, self.picture.info.rows)

    @cached_property
    def _rows(self) -> list[list[float]]:
        rows: list[list[float]] = self.picture.upright.matrix[:2].tolist()
        return rows


def corners(box: Box) -> tuple[Point, Point]:
    return Point(box.x0, box.y0), Point(box.x1, box.y1)


def spanning(one: Point, other: Point) -> Box:
    return Box(min(one.x, other.x), min(one.y, other.y), max(one.x, other.x), max(one.y, other.y))


def grown(box: Box, across: float, down: float | None = None) -> Box:
    down = across if down is None else down
    return Box(box.x0 - across, box.y0 - down, box.x1 + across, box.y1 + down)


def shifted(box: Box, dx: float, dy: float) -> Box:
    return Box(box.x0 + dx, box.y0 + dy, box.x1 + dx, box.y1 + dy)


def overlap(one: Box, other: Box) -> Box | None:
    box = Box(max(one.x0, other.x0), max(one.y0, other.y0), min(one.x1, other.x1), min(one.y1, other.y1))
    return box if box.width > 0 and box.height > 0 else None


def holds(box: Box, *points: Point) -> bool:
    return all(box.x0 <= x <= box.x1 and box.y0 <= y <= box.y1 for x, y in points)
