"""A length that the reader measures."""

from math import hypot
from typing import NamedTuple

from msvcl_core.errors import UnreadableImage
from msvcl_core.exam.geometry import Point
from msvcl_core.exam.image import ImageInfo


class Ruler(NamedTuple):
    image: ImageInfo
    start: Point  # stored pixels
    end: Point

    @property
    def lines(self) -> tuple[str, str]:
        """The length, and what it rests on."""
        across, down, spacing = self.end.x - self.start.x, self.end.y - self.start.y, self.image.spacing
        if spacing is None or isinstance(self.image.refusal, UnreadableImage):
            return f"{hypot(across, down):.0f} px", "spacing unknown"
        return f"{hypot(across * spacing.col_mm, down * spacing.row_mm):.1f} mm", spacing.basis.words
