"""The marks in any system's Mammography CAD SR (PS3.16 TID 4000), placed on the images that hang."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from msvcl_core.dicom import codes, tags
from msvcl_core.dicom.elements import MAX_DEPTH, Elements, read_dicom
from msvcl_core.exam.geometry import Point
from msvcl_core.exam.image import ImageInfo, Orientation, Spacing
from msvcl_core.files import find_zipped, open_input
from msvcl_core.imaging.transform import StoredToModel

_NIPPLE = (codes.NIPPLE.value, "T-04100")
_OPACITY = (codes.OPACITY.value, "F-01796")
_TURN = np.linspace(0, 2 * math.pi, 33)[:, None]


@dataclass(frozen=True)
class CadMark:
    image: str  # its SOP Instance UID
    outline: tuple[Point, ...]  # stored pixels; one point where the report gives only a centre
    finding: str
    optional: bool  # the system leaves it to the viewer whether to show it


@dataclass(frozen=True)
class CadReport:
    uid: str
    maker: str
    replaces: tuple[str, ...]
    marks: tuple[CadMark, ...]  # without those that are not for presentation


def read_cad_report(path: Path, study: str) -> CadReport | None:
    """None if it is another study's. Raises UnreadableImage."""
    with open_input(path, find_zipped(path)) as stream:
        root = read_dicom(stream).elements
    if root.text(tags.StudyInstanceUID) != study:
        return None
    replaces = (
        instance.text(tags.ReferencedSOPInstanceUID)
        for study in root.items(tags.PredecessorDocumentsSequence)
        for series in study.items(tags.ReferencedSeriesSequence)
        for instance in series.items(tags.ReferencedSOPSequence)
    )
    marks = tuple(_Tree(root).marks(root, optional=False, depth=0))
    return CadReport(root.text(tags.SOPInstanceUID), root.text(tags.Manufacturer), tuple(replaces), marks)


def place_mark(mark: CadMark, images: Sequence[ImageInfo]) -> list[CadMark]:
    """The mark on its own image, and on those made from it that keep its locations."""
    marked = next((image for image in images if image.uid == mark.image), None)
    placed = [mark] if marked else []
    for image in images:
        for source in (source for source in image.sources if source.uid == mark.image):
            axes = source.axes or (marked.axes if marked else None)
            if source.locations_preserved == "YES":
                placed.append(replace(mark, image=image.uid))
            elif source.locations_preserved == "REORIENTED_ONLY" and axes:
                outline = _reoriented(mark.outline, axes, image)
                placed += [replace(mark, image=image.uid, outline=outline)] if outline else []
    return placed


def _reoriented(outline: tuple[Point, ...], axes: tuple[str, str], image: ImageInfo) -> tuple[Point, ...]:
    before, after = Orientation.to_hang(axes, image.side, image.view), image.orientation
    if before is None or after is None or image.side is None:
        return ()
    size = (image.columns, image.rows)
    source_size = size if before.transpose == after.transpose else size[::-1]
    upright = StoredToModel.of(*source_size, Spacing(1, 1), before, (0, 0)).points_to_model(outline)
    stored = StoredToModel.of(*size, Spacing(1, 1), after, (0, 0)).points_to_stored(upright)
    return tuple(Point(*point) for point in stored.tolist())


class _Tree:
    def __init__(self, root: Elements) -> None:
        self._root = root
        self._levels: dict[tuple[int, ...], list[Elements]] = {}

    def marks(self, item: Elements, optional: bool, depth: int) -> Iterator[CadMark]:
        """An item's rendering intent also limits everything below it."""
        children = item.items(tags.ContentSequence)
        named = {_code(child, tags.ConceptNameCodeSequence): child for child in children}
        intent = _code(named[codes.INTENT.value]) if codes.INTENT.value in named else ""
        if intent == codes.NOT_FOR_PRESENTATION.value or depth > MAX_DEPTH:
            return
        optional = optional or intent == codes.OPTIONAL.value
        if _code(item, tags.ConceptNameCodeSequence) == codes.FINDING.value and _code(item) not in _NIPPLE:
            meaning = item.item(tags.ConceptCodeSequence).text(tags.CodeMeaning).lower()
            finding = "mass" if _code(item) in _OPACITY else meaning
            for shape in filter(None, (named.get(codes.OUTLINE.value), named.get(codes.CENTRE.value))):
                if (outline := _outline(shape)) and (image := self._image_of(shape)):
                    yield CadMark(image, outline, finding, optional)
                    break
        for child in children:
            yield from self.marks(child, optional, depth + 1)

    def _image_of(self, shape: Elements) -> str:
        target = shape.item(tags.ContentSequence)
        position = tuple(target.array(tags.ReferencedContentItemIdentifier, "L"))
        if position:
            target = self._root
            for level, ordinal in enumerate(position[1:], 1):
                if position[:level] not in self._levels:
                    self._levels[position[:level]] = target.items(tags.ContentSequence)
                siblings = self._levels[position[:level]]
                if not 1 <= ordinal <= len(siblings):
                    return ""
                target = siblings[ordinal - 1]
        return target.item(tags.ReferencedSOPSequence).text(tags.ReferencedSOPInstanceUID)


def _code(item: Elements, tag: int = tags.ConceptCodeSequence) -> str:
    return item.item(tag).text(tags.CodeValue)


def _outline(shape: Elements) -> tuple[Point, ...]:
    """PS3.3 C.18.6.1.2: a circle is its centre and a point on it, and an ellipse the ends of its axes."""
    values, kind = shape.array(tags.GraphicData, "f"), shape.text(tags.GraphicType)
    if len(values) % 2 or not all(map(math.isfinite, values)):
        return ()
    points = np.reshape(values, (-1, 2))
    if kind == "CIRCLE" and len(points) == 2:
        points = points[0] + math.dist(*points) * np.hstack([np.cos(_TURN), np.sin(_TURN)])
    elif kind == "ELLIPSE" and len(points) == 4:
        major, minor = (points[1] - points[0]) / 2, (points[3] - points[2]) / 2
        points = points[0] + major + np.cos(_TURN) * major + np.sin(_TURN) * minor
    return tuple(Point(*point) for point in points.tolist())
