"""Between the Qt-free geometry and greys, and QPainter."""

from collections.abc import Callable
from functools import partial
from math import dist

from cv2.typing import MatLike
from numpy.lib.stride_tricks import as_strided
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPen, QRegion

from msvcl_app.display.crop import crop_around
from msvcl_app.display.picture import Picture
from msvcl_app.display.render import Frame
from msvcl_app.reading.lesion import Mark
from msvcl_app.window.theme import colour, growth
from msvcl_core.exam.geometry import Box, Point

SPECKS_CROP_MM = 9.0


def rect(box: Box) -> QRectF:
    return QRectF(box.x0, box.y0, box.width, box.height)


def point(position: QPointF) -> Point:
    return Point(position.x(), position.y())


def pen(ink: str, width: float = 1.0, dashes: list[float] | None = None, opacity: float = 1.0) -> QPen:
    shade = colour(ink)
    shade.setAlphaF(opacity)
    made = QPen(shade, width * growth(), c=Qt.PenCapStyle.FlatCap)
    if dashes:
        made.setDashPattern(dashes)
    return made


def stroke(painter: QPainter, line: QPen, draw: Callable[[], None]) -> None:
    """Draws twice: a dark edge keeps a thin line visible on bright tissue."""
    edge = pen("field", opacity=0.45 * line.color().alphaF())
    edge.setWidthF(line.widthF() + 1.4)
    if dashes := line.dashPattern():  # counted in line widths
        edge.setDashPattern([length * line.widthF() / edge.widthF() for length in dashes])
    for each in (edge, line):
        painter.setPen(each)
        draw()


def edge_towards(box: Box, target: Point) -> QPointF:
    """Where the line from a box's centre to a point leaves the box."""
    (x, y), dx, dy = box.centre, target.x - box.centre.x, target.y - box.centre.y
    share = 1 / max(2 * abs(dx) / box.width, 2 * abs(dy) / box.height, 1)
    return QPointF(x + dx * share, y + dy * share)


def draw_greys(painter: QPainter, x: int, y: int, grey: MatLike, device_ratio: float = 1.0) -> None:
    """Each grey becomes exactly one device pixel. `x` and `y` are device pixels too."""
    (height, width), row_bytes = grey.shape, grey.strides[0]
    run = as_strided(
        grey, [(height - 1) * row_bytes + width], [1]
    )  # a slice of a wider picture needs no copy
    image = QImage(run.data, width, height, row_bytes, QImage.Format.Format_Grayscale8)
    image.setDevicePixelRatio(device_ratio)
    painter.drawImage(QPointF(x / device_ratio, y / device_ratio), image)


def draw_frame(painter: QPainter, frame: Frame | None, device_ratio: float = 1.0) -> None:
    if frame:
        draw_greys(painter, *frame, device_ratio)


def draw_frames_on_black(painter: QPainter, area: QRect, frames: list[Frame | None], ratio: float) -> None:
    """Black goes only where no frame will: memory's speed is what limits a repaint."""
    bare = QRegion(area)
    for x, y, grey in filter(None, frames):
        covered = QRectF(x / ratio, y / ratio, grey.shape[1] / ratio, grey.shape[0] / ratio)
        bare -= QRegion(covered.toAlignedRect().adjusted(2, 2, -2, -2))
    painter.setClipRegion(bare)
    painter.fillRect(area, Qt.GlobalColor.black)
    painter.setClipping(False)
    for frame in frames:
        draw_frame(painter, frame, ratio)


def lesion_crop(picture: Picture, mark: Mark, side_px: int) -> QImage:
    """Of a group only the middle, since its specks would vanish in so small a picture of the whole."""
    if mark.group:
        middle = min(mark.group.specks, key=partial(dist, mark.box.centre))
        grey, _ = crop_around(picture, Box(*middle, *middle), side_px, SPECKS_CROP_MM)
    else:
        grey, _ = crop_around(picture, mark.box, side_px)
    return QImage(grey.data, side_px, side_px, side_px, QImage.Format.Format_Grayscale8).copy()
