"""A data set's values by keyword. One that is absent, empty or malformed reads as empty.

Units and anonymisers often state the wrong VR, so each value is converted as what it should be.
"""

import math
from functools import cache
from typing import Any

from pydicom import DataElement, Dataset
from pydicom.dataelem import RawDataElement, convert_raw_data_element
from pydicom.multival import MultiValue
from pydicom.tag import BaseTag, Tag

from msvcl_core.errors import UnreadableImage

_ESCAPE = 0x1B  # switches the character set


def has(dataset: Dataset, keyword: str) -> bool:
    return _element(dataset, keyword) is not None


def raw(dataset: Dataset, keyword: str) -> bytes:
    element = _element(dataset, keyword)
    return element.value or b"" if isinstance(element, RawDataElement) else b""


def text(dataset: Dataset, keyword: str) -> str:
    """Several values are joined by backslashes."""
    stored = raw(dataset, keyword).strip(b" \0")
    if stored.isascii() and _ESCAPE not in stored:  # most are, and converting them would slow a listing
        return stored.decode()
    return "\\".join(map(str, _converted(dataset, keyword, None))).strip(" \0")


def texts(dataset: Dataset, keyword: str) -> list[str]:
    joined = text(dataset, keyword)
    return [part.strip() for part in joined.split("\\")] if joined else []


def numbers(dataset: Dataset, keyword: str) -> list[float]:
    """Those that are written as text: DS and IS."""
    try:
        found = [float(part) for part in texts(dataset, keyword) if part]
    except ValueError:
        return []
    return found if all(map(math.isfinite, found)) else []


def number(dataset: Dataset, keyword: str, default: float) -> float:
    return next(iter(numbers(dataset, keyword)), default)


def shorts(dataset: Dataset, keyword: str) -> list[int]:
    """Unsigned: whether a value is signed depends on other elements, not on its VR."""
    return _converted(dataset, keyword, "US")


def short(dataset: Dataset, keyword: str, default: int = 0) -> int:
    return next(iter(shorts(dataset, keyword)), default)


def longs(dataset: Dataset, keyword: str) -> list[int]:
    return _converted(dataset, keyword, "UL")


def floats(dataset: Dataset, keyword: str) -> list[float]:
    return _converted(dataset, keyword, "FL")


def items(dataset: Dataset, keyword: str) -> list[Dataset]:
    """Raises UnreadableImage: to pass over a damaged sequence could lose a side, or a window."""
    element = _element(dataset, keyword)
    if isinstance(element, RawDataElement):
        try:
            element = convert_raw_data_element(
                element._replace(VR="SQ"), encoding=dataset.original_character_set
            )
        except Exception as error:  # pydicom has no one class for damage
            raise UnreadableImage("The DICOM header is damaged. Export or copy the file again.") from error
    return [] if element is None else list(element.value)


def item(dataset: Dataset, keyword: str) -> Dataset:
    """A sequence's first item, or an empty one."""
    return next(iter(items(dataset, keyword)), _EMPTY)


_EMPTY = Dataset()


def _converted(dataset: Dataset, keyword: str, vr: str | None) -> list[Any]:
    """A `vr` of None is the dictionary's."""
    element = _element(dataset, keyword)
    if not (isinstance(element, RawDataElement) and element.value):
        return []
    try:
        value = convert_raw_data_element(
            element._replace(VR=vr), encoding=dataset.original_character_set
        ).value
    except Exception:  # pydicom has no one class for a malformed value
        return []
    return list(value) if isinstance(value, list | MultiValue) else [value]


def _element(dataset: Dataset, keyword: str) -> DataElement | RawDataElement | None:
    return dataset.get_item(_tag(keyword), keep_deferred=True)


@cache
def _tag(keyword: str) -> BaseTag:
    return Tag(keyword)
