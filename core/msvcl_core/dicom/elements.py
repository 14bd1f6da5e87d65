"""A lean reader of DICOM headers (PS3.5 section 7, PS3.10 section 7).

Listing a folder with pydicom takes twice as long, and importing it delays the first picture.
This one only notes where each value lies, and converts the few that are asked for.
"""

import math
import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import IO, Any

from msvcl_core.dicom import tags
from msvcl_core.errors import UnreadableImage

IMPLICIT, EXPLICIT, DEFLATED, BIG_ENDIAN = (f"1.2.840.10008.1.2{end}" for end in ("", ".1", ".1.99", ".2"))
UNDEFINED = 0xFFFFFFFF
MAX_HEADER_BYTES = 1 << 29  # some units keep a whole tomosynthesis volume in private elements
MAX_DEPTH = 24

_ITEM, _SEQUENCE_END = 0xFFFEE000, 0xFFFEE0DD
_LONG_VRS = frozenset(re.findall(b"..", b"OBODOFOLOVOWSQSVUCUNURUTUV"))
_SHORT_VRS = frozenset(re.findall(b"..", b"AEASATCSDADSDTFDFLISLOLTPNSHSLSSSTTMUIULUS"))
_HEAD = {order: struct.Struct(order + "HH2sH").unpack_from for order in "<>"}
_LENGTH = {order: struct.Struct(order + "L").unpack_from for order in "<>"}
_DAMAGED = "The DICOM header is damaged. Export or copy the file again."
_ENDS_EARLY = "The file ends inside its header. Export or copy it again."


class _CutOff(Exception):
    pass


class Elements:
    """One data set or sequence item. An absent, empty or malformed value reads as empty."""

    __slots__ = ("_data", "_parent", "order", "spans")

    def __init__(self, data: bytes, order: str, parent: "Elements | None" = None) -> None:
        self._data, self.order, self._parent = data, order, parent
        self.spans: dict[int, tuple[int, int, bytes]] = {}  # tag: start, end, VR

    def raw(self, tag: int) -> bytes:
        span = self.spans.get(tag)
        return self._data[span[0] : span[1]] if span else b""

    def text(self, tag: int) -> str:
        span = self.spans.get(tag)
        if span is None:
            return ""
        raw = self._data[span[0] : span[1]].strip(b" \0")
        if raw.isascii() and 0x1B not in raw:
            return raw.decode()
        from pydicom.charset import convert_encodings, decode_bytes

        return decode_bytes(raw, convert_encodings(self._charset()), set(b"^=\\"))

    def texts(self, tag: int) -> list[str]:
        text = self.text(tag)
        return [part.strip() for part in text.split("\\")] if text else []

    def numbers(self, tag: int) -> list[float]:
        if tag not in self.spans:
            return []
        try:
            numbers = [float(part) for part in self.raw(tag).strip(b" \0\\").split(b"\\")]
        except ValueError:
            return []
        return numbers if all(map(math.isfinite, numbers)) else []

    def number(self, tag: int, default: float) -> float:
        numbers = self.numbers(tag)
        return numbers[0] if numbers else default

    def array(self, tag: int, kind: str) -> tuple[Any, ...]:
        """Binary numbers. `kind` is a format character of `struct`."""
        raw = self.raw(tag)
        return struct.unpack_from(f"{self.order}{len(raw) // struct.calcsize('<' + kind)}{kind}", raw)

    def shorts(self, tag: int) -> tuple[int, ...]:
        """Unsigned: whether a value is signed depends on other elements, not on its VR."""
        return self.array(tag, "H")

    def short(self, tag: int, default: int = 0) -> int:
        values = self.shorts(tag)
        return values[0] if values else default

    def items(self, tag: int) -> list["Elements"]:
        if tag not in self.spans:
            return []
        start, end, vr = self.spans[tag]
        try:
            return [item for item, _ in self._items(start, end, vr == b"SQ", 0) if item]
        except (_CutOff, struct.error) as error:
            raise UnreadableImage(_DAMAGED) from error

    def item(self, tag: int) -> "Elements":
        """A sequence's first item, or an empty one."""
        items = self.items(tag)
        return items[0] if items else Elements(b"", self.order)

    def walk(self, at: int, end: int, explicit: bool, stop: int = _ITEM, depth: int = 0) -> int:
        """Notes elements up to `end`, an item's end, or the first tag from `stop` on. Returns where."""
        data, spans, head, long_length = self._data, self.spans, _HEAD[self.order], _LENGTH[self.order]
        while at < end:
            group, element, vr, length = head(data, at)
            tag = group << 16 | element
            if tag >= stop:
                return at
            if explicit and vr in _SHORT_VRS:
                at += 8
            elif explicit and vr in _LONG_VRS:
                (length,) = long_length(data, at + 8)
                at += 12
            elif tag:
                (length,) = long_length(data, at + 4)
                at, vr = at + 8, b""
            else:
                raise UnreadableImage(_DAMAGED)  # a run of zeros, as a failed copy leaves
            if length == UNDEFINED:
                length = self._skip_items(at, vr, depth + 1) - at
            spans[tag] = (at, at + length, vr)
            at += length
        if at > end:
            raise _CutOff
        return at

    def _skip_items(self, at: int, vr: bytes, depth: int) -> int:
        if depth > MAX_DEPTH:
            raise UnreadableImage(_DAMAGED)
        for item, after in self._items(at, len(self._data), vr == b"SQ", depth, parse=False):
            if item is None:
                return after
        raise _CutOff

    def _items(
        self, at: int, end: int, explicit: bool, depth: int, parse: bool = True
    ) -> Iterator[tuple["Elements | None", int]]:
        """Each item, then None for a delimiter, with the position after it."""
        while at < end:
            group, element, _, _ = _HEAD[self.order](self._data, at)
            (length,) = _LENGTH[self.order](self._data, at + 4)
            at += 8
            if group << 16 | element == _SEQUENCE_END:
                yield None, at
                return
            if group << 16 | element != _ITEM:
                raise UnreadableImage(_DAMAGED)
            item = Elements(self._data, self.order, self)
            if length == UNDEFINED:
                at = item.walk(at, end, explicit, depth=depth) + 8
            else:
                if parse:
                    item.walk(at, at + length, explicit, depth=depth)
                at += length
            yield item, at

    def _charset(self) -> list[str]:
        names = self.raw(tags.SpecificCharacterSet).decode("latin-1").replace("\0", "").strip()
        return self._parent._charset() if self._parent and not names else names.split("\\")


@dataclass(frozen=True)
class DicomFile:
    elements: Elements
    syntax: str
    stream: IO[bytes]  # what the positions refer to: a deflated file's inflated bytes
    pixels_at: int | None
    pixels_length: int = 0  # UNDEFINED where compressed
    damage: str | None = None  # why `elements` holds only the header's start


def looks_like_dicom(start: bytes) -> bool:
    """With a preamble, or beginning with an early element of group 2 or 8."""
    early = start[:2] in (b"\2\0", b"\x08\0") and start[2:3] <= b"\x20" and start[3:4] == b"\0"
    return b"DICM" in (start[128:132], start[:4]) or early


def read_dicom(stream: IO[bytes], data: bytes = b"") -> DicomFile:
    """Reads up to the pixel data. `data` is what has already been read from the stream."""
    file = salvage_dicom(stream, data)
    if file.damage:
        raise UnreadableImage(file.damage)
    return file


def salvage_dicom(stream: IO[bytes], data: bytes = b"") -> DicomFile:
    """Like `read_dicom`, but gives the elements before a cut or other damage."""
    while True:
        wanted = min(max(1 << 15, 3 * len(data)), MAX_HEADER_BYTES - len(data))
        more = stream.read(wanted)
        data += more
        whole = len(more) < wanted
        try:
            file = _parse(data, stream)
            if whole or file.pixels_at is not None or file.damage == _DAMAGED:
                return file
        except (_CutOff, struct.error):
            if whole:
                raise UnreadableImage(_ENDS_EARLY) from None
        if len(data) >= MAX_HEADER_BYTES:
            raise UnreadableImage(f"The header is larger than the limit of {MAX_HEADER_BYTES >> 20} MiB.")


def _parse(data: bytes, stream: IO[bytes]) -> DicomFile:
    at = 132 if data[128:132] == b"DICM" else 4 if data[:4] == b"DICM" else 0
    meta = Elements(data, "<")
    at = meta.walk(at, len(data), True, stop=0x00030000)
    syntax = meta.text(tags.TransferSyntaxUID)
    if syntax == DEFLATED:
        data, at = _inflate(data[at:] + stream.read(MAX_HEADER_BYTES)), 0
        stream = BytesIO(data)
    explicit = data[at + 4 : at + 6] in _SHORT_VRS or data[at + 4 : at + 6] in _LONG_VRS
    syntax = syntax or (EXPLICIT if explicit else IMPLICIT)
    elements = Elements(data, ">" if syntax == BIG_ENDIAN else "<")
    try:
        at = elements.walk(at, len(data), explicit, stop=tags.PixelData)
        if data[at : at + 4] != struct.pack(elements.order + "HH", 0x7FE0, 0x0010):
            return DicomFile(elements, syntax, stream, None)
        at += 8 if data[at + 4 : at + 6] in (b"OB", b"OW", b"UN") else 4
        return DicomFile(elements, syntax, stream, at + 4, _LENGTH[elements.order](data, at)[0])
    except (_CutOff, struct.error, UnreadableImage) as error:
        elements.spans = {tag: span for tag, span in elements.spans.items() if span[1] <= len(data)}
        damage = _DAMAGED if isinstance(error, UnreadableImage) else _ENDS_EARLY
        return DicomFile(elements, syntax, stream, None, damage=damage)


def _inflate(data: bytes) -> bytes:
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    try:
        inflated = inflater.decompress(data, MAX_HEADER_BYTES)
    except zlib.error as error:
        raise UnreadableImage(_DAMAGED) from error
    if inflater.unconsumed_tail:
        raise UnreadableImage(f"The file inflates to more than the limit of {MAX_HEADER_BYTES >> 20} MiB.")
    return inflated
