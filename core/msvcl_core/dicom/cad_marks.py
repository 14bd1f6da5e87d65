"""The marks in any system's Mammography CAD SR (PS3.16 TID 4000)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydicom import Dataset

from msvcl_core.dicom import codes
from msvcl_core.dicom.file import read_dicom
from msvcl_core.dicom.values import floats, item, items, longs, text
from msvcl_core.exam.geometry import Point
from msvcl_core.files import find_zipped, open_input

MAX_DEPTH = 24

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
        root = read_dicom(stream).dataset
    if text(root, "StudyInstanceUID") != study:
        return None
    replaces = (
        text(instance, "ReferencedSOPInstanceUID")
        for study in items(root, "PredecessorDocumentsSequence")
        for series in items(study, "ReferencedSeriesSequence")
        for instance in items(series, "ReferencedSOPSequence")
    )
    marks = tuple(_Tree(root).marks(root, optional=False, depth=0))
    return CadReport(text(root, "SOPInstanceUID"), text(root, "Manufacturer"), tuple(replaces), marks)


class _Tree:
    def __init__(self, root: Dataset) -> None:
        self._root = root
        self._levels: dict[tuple[int, ...], list[Dataset]] = {}

    def marks(self, node: Dataset, optional: bool, depth: int) -> Iterator[CadMark]:
        """An item's rendering intent also limits everything below it."""
        children = items(node, "ContentSequence")
        named = {_code(child, "ConceptNameCodeSequence"): child for child in children}
        intent = _code(named[codes.INTENT.value]) if codes.INTENT.value in named else ""
        if intent == codes.NOT_FOR_PRESENTATION.value or depth > MAX_DEPTH:
            return
        optional = optional or intent == codes.OPTIONAL.value
        if _code(node, "ConceptNameCodeSequence") == codes.FINDING.value and _code(node) not in _NIPPLE:
            meaning = text(item(node, "ConceptCodeSequence"), "CodeMeaning").lower()
            finding = "mass" if _code(node) in _OPACITY else meaning
            for shape in filter(None, (named.get(codes.OUTLINE.value), named.get(codes.CENTRE.value))):
                if (outline := _outline(shape)) and (image := self._image_of(shape)):
                    yield CadMark(image, outline, finding, optional)
                    break
        for child in children:
            yield from self.marks(child, optional, depth + 1)

    def _image_of(self, shape: Dataset) -> str:
        target = item(shape, "ContentSequence")
        position = tuple(longs(target, "ReferencedContentItemIdentifier"))
        if position:
            target = self._root
            for level, ordinal in enumerate(position[1:], 1):
                if position[:level] not in self._levels:
                    self._levels[position[:level]] = items(target, "ContentSequence")
                siblings = self._levels[position[:level]]
                if not 1 <= ordinal <= len(siblings):
                    return ""
                target = siblings[ordinal - 1]
        return text(item(target, "ReferencedSOPSequence"), "ReferencedSOPInstanceUID")


def _code(node: Dataset, keyword: str = "ConceptCodeSequence") -> str:
    return text(item(node, keyword), "CodeValue")


def _outline(shape: Dataset) -> tuple[Point, ...]:
    """PS3.3 C.18.6.1.2: a circle is its centre and a point on it, and an ellipse the ends of its axes."""
    values, kind = floats(shape, "GraphicData"), text(shape, "GraphicType")
    if len(values) % 2 or not all(map(math.isfinite, values)):
        return ()
    points = np.reshape(values, (-1, 2))
    if kind == "CIRCLE" and len(points) == 2:
        points = points[0] + math.dist(*points) * np.hstack([np.cos(_TURN), np.sin(_TURN)])
    elif kind == "ELLIPSE" and len(points) == 4:
        major, minor = (points[1] - points[0]) / 2, (points[3] - points[2]) / 2
        points = points[0] + major + np.cos(_TURN) * major + np.sin(_TURN) * minor
    return tuple(Point(*point) for point in points.tolist())
