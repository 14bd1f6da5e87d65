"""Finds room for a mark's label: in the air beside the breast, or else on the rail beside the picture."""

from msvcl_app.display.placement import Placement, corners, grown, holds, overlap
from msvcl_core.exam.geometry import Box
from msvcl_core.imaging.breast import MASK_MM

CLEARANCE_PX = 10
ROWS_TRIED = (0, -1, 1, -2, 2, -3, 3, -4, 4)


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
    columns: int = picture.tissue.shape[1]
    filled = bytes(picture.tissue_in(band_mm._replace(x0=0, x1=columns * MASK_MM)).any(0).data)
    gap = bytes(int(width / cell_px) + 1)
    if picture.wall_is_left:
        start = min(max(0, round((mark.x1 - placement.origin.x) / cell_px)), columns)
        return placement.origin.x + (filled + gap).find(gap, start) * cell_px
    start = min(max(0, columns - round((mark.x0 - placement.origin.x) / cell_px)), columns)
    return placement.origin.x + (columns - (filled[::-1] + gap).find(gap, start)) * cell_px - width


def place_on_rail(
    marks: list[Box], sizes: list[tuple[float, float]], rail: Box, column: bool
) -> list[Box] | None:
    """Each label as near its mark as the others allow, along a row or a column. None if they do not fit."""
    axis = int(column)
    order = sorted(range(len(marks)), key=lambda index: marks[index].centre[axis])
    needed = sum(size[axis] + CLEARANCE_PX for size in sizes)
    free, end = rail[axis] + CLEARANCE_PX, rail[axis + 2]
    if free + needed > end or any(size[1 - axis] > (rail.height, rail.width)[axis] for size in sizes):
        return None
    places = {}
    for index in order:
        width, height = size = sizes[index]
        start = min(max(free, marks[index].centre[axis] - size[axis] / 2), end - needed)
        x, y = (rail.centre.x - width / 2, start) if axis else (start, rail.centre.y - height / 2)
        places[index] = Box(x, y, x + width, y + height)
        free, needed = start + size[axis] + CLEARANCE_PX, needed - size[axis] - CLEARANCE_PX
    return [places[index] for index in range(len(marks))]
