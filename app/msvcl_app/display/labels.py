"""Finds room for a mark's label: in the air beside the breast, or else on the rail beside the picture."""

from msvcl_app.display.placement import Placement, grown, overlap
from msvcl_core.exam.geometry import Box
from msvcl_core.imaging.breast import MASK_MM

CLEARANCE_PX = 10
ROWS_TRIED = (0, -1, 1, -2, 2, -3, 3, -4, 4)


def place_label(
    placement: Placement, mark: Box, size: tuple[float, float], area: Box, taken: list[Box]
) -> Box | None:
    """A box of `size` inside `area`, clear of tissue and of `taken`, as level with `mark` as can be."""
    (width, height), (left_edge, top_edge), picture = size, placement.origin, placement.picture
    cell_px, forward = placement.px_per_mm * MASK_MM, 1 if picture.wall_is_left else -1
    tissue = picture.tissue[:, ::forward]  # from the chest wall outwards
    columns: int = tissue.shape[1]
    wall = left_edge if picture.wall_is_left else left_edge + columns * cell_px
    start = min(
        max(0, round(((mark.x1 if picture.wall_is_left else mark.x0) - wall) * forward / cell_px)), columns
    )
    gap = bytes(int((width + 2 * CLEARANCE_PX) / cell_px) + 1)
    for row in ROWS_TRIED:
        top = (mark.y0 + mark.y1) / 2 + (row * 1.2 - 0.5) * height
        first, last = (max(0, int((y - top_edge) / cell_px)) for y in (top, top + height))
        air = (bytes(tissue[first : last + 1].any(0).data) + gap).find(gap, start)
        left = wall + forward * (air * cell_px + CLEARANCE_PX) - (0 if picture.wall_is_left else width)
        if area.x0 <= left <= area.x1 - width and area.y0 <= top <= area.y1 - height:
            label = Box(left, top, left + width, top + height)
            if not any(overlap(grown(label, 2), other) for other in taken):
                return label
    return None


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
