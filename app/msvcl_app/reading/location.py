"""Where in the breast a lesion lies, and where its partner in the other view must be."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from msvcl_app.reading.lesion import Lesion, Mark
from msvcl_core.exam.findings import ExamResult, ImageResult
from msvcl_core.exam.geometry import Point
from msvcl_core.exam.image import ImageId, ImageInfo, Orientation, Side, View
from msvcl_core.imaging.transform import Floats, StoredToModel

CENTRAL_MM = 8  # this close to the nipple's line, a side of it would be a guess
OBLIQUE = np.radians(45)
# How much a lesion's distance from the nipple can differ between the views: whichever is more.
BAND_MM, BAND_SHARE = 25, 0.3


@dataclass(frozen=True, kw_only=True)
class Location:
    side: Side | None
    views: tuple[str, ...]
    size: str
    nipple_mm: float | None
    depth: str | None
    quadrant: str | None

    @property
    def from_nipple(self) -> str | None:
        return None if self.nipple_mm is None else f"{self.nipple_mm:.0f} mm from the nipple"


@dataclass(frozen=True)
class PartnerBand:
    """A ring around the nipple. Its points are in stored pixels."""

    nipple: Point
    near_mm: float
    far_mm: float
    middle: Point  # straight behind the nipple


@dataclass(frozen=True)
class _Offsets:
    nipple_mm: float
    forward: float  # 0 at the chest wall, 1 at the nipple
    up_mm: float  # from the nipple, along the chest wall, towards the top of the hung image


def locate(lesion: Lesion, images: Mapping[ImageId, ImageInfo], result: ExamResult | None) -> Location:
    """A reading can outlive some of its files, so marks in absent images are left out."""
    marks = [(mark, images[mark.image]) for mark in lesion.marks if mark.image in images]
    found = [(image, offsets) for mark, image in marks if (offsets := _offsets(mark, image, result))]
    # An image that does not state its orientation may be upside down.
    up_mm = {image.view: offsets.up_mm for image, offsets in found if image.orientation}
    return Location(
        side=next((image.side for _, image in marks), None),
        views=tuple(image.label for _, image in marks),
        size=size_text(marks),
        nipple_mm=fmean(offsets.nipple_mm for _, offsets in found) if found else None,
        depth=_depth(fmean(offsets.forward for _, offsets in found)) if found else None,
        quadrant=_quadrant(up_mm[View.CC], up_mm[View.MLO]) if up_mm.keys() == {View.CC, View.MLO} else None,
    )


def size_text(marks: list[tuple[Mark, ImageInfo]]) -> str:
    in_mm = [
        mark.group.extent_mm if mark.group else image.spacing.longer_side_mm(mark.box)
        for mark, image in marks
        if image.spacing
    ]
    in_px = [max(mark.box.width, mark.box.height) for mark, _ in marks]
    return f"{max(in_mm):.0f} mm" if in_mm else f"{max(in_px):.0f} px" if in_px else "size unknown"


def partner_band(
    lesion: Lesion, other: ImageInfo, images: Mapping[ImageId, ImageInfo], result: ExamResult | None
) -> PartnerBand | None:
    """Where `other` must show a lesion that is marked only in the breast's other view."""
    mark, found = lesion.marks[0], result_for(other.id, result)
    distance = locate(lesion, images, result).nipple_mm if len(lesion.marks) == 1 else None
    if distance is None or not (found and found.nipple and found.chest_wall and other.spacing):
        return None
    if not are_partners(images[mark.image], other):
        return None
    mm = np.array([other.spacing.col_mm, other.spacing.row_mm])
    nipple, *wall = np.array([found.nipple, *found.chest_wall]) * mm
    out = _axes(wall)[1]
    middle = nipple - out * np.sign((nipple - wall[0]) @ out) * distance
    margin = max(BAND_MM, BAND_SHARE * distance)
    return PartnerBand(
        found.nipple, max(0.0, distance - margin), distance + margin, Point(*(middle / mm).tolist())
    )


def are_partners(one: ImageInfo, other: ImageInfo) -> bool:
    """The CC and the MLO of one breast."""
    return one.side is not None and one.side == other.side and {one.view, other.view} == {View.CC, View.MLO}


def result_for(image: ImageId, result: ExamResult | None) -> ImageResult | None:
    return next((one for one in result.images if one.image_id == image), None) if result else None


def _offsets(mark: Mark, image: ImageInfo, result: ExamResult | None) -> _Offsets | None:
    found = result_for(image.id, result)
    if not (found and found.nipple and found.chest_wall and image.spacing):
        return None
    upright = StoredToModel.of(
        image.columns, image.rows, image.spacing, image.orientation or Orientation(), (0, 0)
    )
    centre, nipple, *wall = upright.points_to_model([mark.box.centre, found.nipple, *found.chest_wall])
    up, out = _axes(wall)
    reach = (nipple - wall[0]) @ out
    forward = (centre - wall[0]) @ out / reach if reach else 0.0
    return _Offsets(float(np.linalg.norm(centre - nipple)), float(forward), float((centre - nipple) @ up))


def _axes(wall: list[Floats]) -> tuple[Floats, Floats]:
    """Unit vectors up along the chest wall, and across it."""
    up = (wall[0] - wall[1]) / np.linalg.norm(wall[0] - wall[1])
    up *= -1 if up[1] > 0 else 1
    return up, np.array([-up[1], up[0]])


def _depth(forward: float) -> str:
    return "anterior third" if forward > 2 / 3 else "middle third" if forward > 1 / 3 else "posterior third"


def _quadrant(outer_mm: float, oblique_mm: float) -> str:
    """Up is outer in CC. Up in MLO is partly upper and partly outer, so take the outer part away."""
    upper_mm = (oblique_mm - outer_mm * np.sin(OBLIQUE)) / np.cos(OBLIQUE)
    height = "" if abs(upper_mm) < CENTRAL_MM else "upper" if upper_mm > 0 else "lower"
    across = "" if abs(outer_mm) < CENTRAL_MM else "outer" if outer_mm > 0 else "inner"
    return f"{height} {across} quadrant" if height and across else f"{height}{across} central".strip()
