"""Data sets and the content items of a structured report (PS3.3 C.17.3), as short expressions."""

from collections.abc import Iterable, Sequence
from typing import Any

from pydicom import Dataset

from msvcl_core.dicom.codes import Code
from msvcl_core.exam.geometry import Point

CONTAINS, PROPERTY, MODIFIER = "CONTAINS", "HAS PROPERTIES", "HAS CONCEPT MOD"
INFERRED, SELECTED, CONTEXT = "INFERRED FROM", "SELECTED FROM", "HAS ACQ CONTEXT"


def dataset(**elements: Any) -> Dataset:
    made = Dataset()
    for keyword, value in elements.items():
        setattr(made, keyword, value)
    return made


def reference(to: Dataset) -> Dataset:
    return dataset(ReferencedSOPClassUID=to.SOPClassUID, ReferencedSOPInstanceUID=to.SOPInstanceUID)


def container(relationship: str, name: Code, children: Sequence[Dataset]) -> Dataset:
    return _item(relationship, "CONTAINER", name, children, ContinuityOfContent="SEPARATE")


def code(relationship: str, name: Code, value: Code, children: Sequence[Dataset] = ()) -> Dataset:
    return _item(relationship, "CODE", name, children, ConceptCodeSequence=[value.item()])


def text(relationship: str, name: Code, value: str) -> Dataset:
    return _item(relationship, "TEXT", name, (), TextValue=value)


def number(
    relationship: str, name: Code, value: float, unit: Code, children: Sequence[Dataset] = ()
) -> Dataset:
    measured = dataset(NumericValue=f"{value:.4g}", MeasurementUnitsCodeSequence=[unit.item()])
    return _item(relationship, "NUM", name, children, MeasuredValueSequence=[measured])


def image(relationship: str, source: Dataset, children: Sequence[Dataset]) -> Dataset:
    return _item(relationship, "IMAGE", None, children, ReferencedSOPSequence=[reference(source)])


def points(relationship: str, name: Code, of: Sequence[Point], in_image: Sequence[int]) -> Dataset:
    """A point or a polyline, in the image whose item is at the position `in_image`."""
    kind = "POINT" if len(of) == 1 else "POLYLINE"
    children = [by_reference(SELECTED, in_image)]
    return _item(relationship, "SCOORD", name, children, GraphicType=kind, GraphicData=flat(of))


def by_reference(relationship: str, position: Sequence[int]) -> Dataset:
    return dataset(RelationshipType=relationship, ReferencedContentItemIdentifier=list(position))


def flat(of: Iterable[Point]) -> list[float]:
    return [float(value) for point in of for value in point]


def _item(rel: str, kind: str, name: Code | None, children: Sequence[Dataset], **value: Any) -> Dataset:
    item = dataset(RelationshipType=rel, ValueType=kind, **value)
    if name:
        item.ConceptNameCodeSequence = [name.item()]
    if children:
        item.ContentSequence = list(children)
    return item
