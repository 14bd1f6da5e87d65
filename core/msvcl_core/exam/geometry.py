"""Points and boxes. Axes are x (column) then y (row); pixel (0, 0) covers 0 to 1 on both."""

from typing import NamedTuple


class Point(NamedTuple):
    x: float
    y: float


class Box(NamedTuple):
    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0

    @property
    def centre(self) -> Point:
        return Point((self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2)

    def holds(self, point: Point) -> bool:
        return self.x0 <= point.x <= self.x1 and self.y0 <= point.y <= self.y1

    def iou(self, other: "Box") -> float:
        across = max(0.0, min(self.x1, other.x1) - max(self.x0, other.x0))
        down = max(0.0, min(self.y1, other.y1) - max(self.y0, other.y0))
        overlap = across * down
        return overlap / (self.width * self.height + other.width * other.height - overlap) if overlap else 0.0
