"""Finds air beside the breast for a mark's label."""

from msvcl_app.display.placement import Placement, corners, grown, holds, overlap
from msvcl_core.exam.geometry import Box
from msvcl_core.imaging.breast import MASK_MM

CLEARANCE_PX = 10
ROWS_TRIED = (0, -1, 1, -2, 2, -3, 3, -5, 5, -8, 8)


def place_label(
    placement: Placement, mark: Box, size: tuple[float, float], area: Box, taken: list[Box]
) -> Box | None:
    """A box of `size` inside `area`, clear of tissue and of `taken`, as level with `mark` as can be."""
    width, height = size
    for row in ROWS_TRIED:
        top = mark.centre.y + (row * 1.2 - 0.5) * height
        band = placement.box_to_mm(Box(area.x0, top, area.x1, top + height))
        left = _first_air(placement, mark, band, width + 2 * CLEARANCE_PX) + CLEARANCE_PX
        label = Box(left, top, left + width, top + height)
        if holds(area, *corners(label)) and not any(overlap(grown(label, 2), other) for other in taken):
            return label
    return None


def _first_air(placement: Placement, mark: Box, band_mm: Box, width: float) -> float:
    """The left end of the first gap of `width`, going from the mark towards the nipple."""
    picture, cell_px = placement.picture, placement.px_per_mm * MASK_MM
    columns = picture.tissue.shape[1]
    filled = bytes(picture.tissue_in(band_mm._replace(x0=0, x1=columns * MASK_MM)).any(0).data)
    gap = bytes(int(width / cell_px) + 1)
    if picture.wall_is_left:
        start = min(max(0, round((mark.x1 - placement.origin.x) / cell_px)), columns)
        return placement.origin.x + (filled + gap).find(gap, start) * cell_px
    start = min(max(0, columns - round((mark.x0 - placement.origin.x) / cell_px)), columns)
    return placement.origin.x + (columns - (filled[::-1] + gap).find(gap, start)) * cell_px - width
