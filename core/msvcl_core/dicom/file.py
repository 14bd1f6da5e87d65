"""A DICOM file up to its pixel data, read with pydicom. What lies before any damage is kept."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from typing import IO, BinaryIO, cast

from pydicom import DataElement, Dataset
from pydicom.charset import convert_encodings
from pydicom.dataelem import RawDataElement
from pydicom.encaps import parse_fragments
from pydicom.filereader import data_element_generator
from pydicom.tag import BaseTag
from pydicom.uid import (
    DeflatedExplicitVRLittleEndian,
    ExplicitVRBigEndian,
    ExplicitVRLittleEndian,
    ImplicitVRLittleEndian,
)

from msvcl_core.dicom.values import text, texts
from msvcl_core.errors import UnreadableImage
from msvcl_core.files import sample_digest

MAX_HEADER_BYTES = 1 << 29  # some units keep a whole tomosynthesis volume in private elements
UNDEFINED_LENGTH = 0xFFFFFFFF
CUT_OFF = "The file ends inside its pixel data. Export or copy it again."

_AFTER_META, _CHARACTER_SET, _PIXEL_DATA = 0x00030000, 0x00080005, 0x7FE00010
_MOST_EMPTY_READS = 16
_DAMAGED = "The DICOM header is damaged. Export or copy the file again."
_ENDS_EARLY = "The file ends inside its header. Export or copy it again."


@dataclass(frozen=True)
class DicomFile:
    dataset: Dataset  # read it with `values`, which forgives what is malformed
    syntax: str
    stream: IO[bytes]  # what the positions refer to: a deflated file's inflated bytes
    pixels_at: int | None
    pixels_length: int
    damage: str | None  # why `dataset` holds only the header's start

    @property
    def is_compressed(self) -> bool:
        return self.pixels_length == UNDEFINED_LENGTH

    def pixel_sample(self) -> str:
        return (
            "" if self.pixels_at is None else sample_digest(self.stream, self.pixels_at, self.pixels_length)
        )

    def fragment_positions(self) -> list[int]:
        """Raises UnreadableImage unless all are there: a codec may decode half without complaint."""
        self.stream.seek(self.pixels_at or 0)
        with suppress(ValueError):
            _, positions = parse_fragments(self.stream)
            if positions:
                self.stream.seek(positions[-1] + 4)
                self.stream.seek(int.from_bytes(self.stream.read(4), "little"), 1)
                if self.stream.read(4) == b"\xfe\xff\xdd\xe0":  # the sequence delimiter
                    return positions[1:]  # the first is the table of offsets
        raise UnreadableImage(CUT_OFF)


def looks_like_dicom(start: bytes) -> bool:
    """With a preamble, or beginning with an early element of group 2 or 8."""
    early = start[:2] in (b"\2\0", b"\x08\0") and start[2:3] <= b"\x20" and start[3:4] == b"\0"
    return b"DICM" in (start[128:132], start[:4]) or early


def read_dicom(stream: IO[bytes]) -> DicomFile:
    """Raises UnreadableImage."""
    file = salvage_dicom(stream)
    if file.damage:
        raise UnreadableImage(file.damage)
    return file


def salvage_dicom(stream: IO[bytes]) -> DicomFile:
    """Like `read_dicom`, but gives the elements before a cut or other damage.

    `dcmread` gives all or nothing, takes a cut value for a whole one, and inflates without a limit.
    """
    stream.seek(0)
    start = stream.read(132)
    stream.seek(132 if start[128:] == b"DICM" else 4 if start[:4] == b"DICM" else 0)
    meta = _Reading(stream, little_endian=True, until=_AFTER_META)
    if meta.damage:
        raise UnreadableImage(meta.damage)
    syntax = text(meta.dataset, "TransferSyntaxUID")
    if syntax == DeflatedExplicitVRLittleEndian:
        stream = _inflated(stream)
    body = _Reading(stream, little_endian=syntax != ExplicitVRBigEndian, until=_PIXEL_DATA)
    syntax = syntax or str(ImplicitVRLittleEndian if body.implicit else ExplicitVRLittleEndian)
    has_pixels = body.tag == _PIXEL_DATA and not body.damage
    at, length = (body.value_at, body.length) if has_pixels else (None, 0)
    return DicomFile(body.dataset, syntax, stream, at, length, body.damage)


class _Reading:
    """The elements before the tag `until`. `tag`, `value_at` and `length` are of the last one met."""

    def __init__(self, stream: IO[bytes], little_endian: bool, until: int) -> None:
        self._stream, self._little_endian, self._until = stream, little_endian, until
        self.tag = self.value_at = self.length = 0
        self.damage: str | None = None
        start = stream.tell()
        vr = stream.read(6)[4:]
        self.implicit = not (vr.isalpha() and vr.isupper())  # files often state the wrong one
        stream.seek(start)
        self.dataset = Dataset({element.tag: element for element in self._salvaged()})
        encodings = convert_encodings(None)
        with suppress(ValueError, LookupError):
            encodings = convert_encodings(texts(self.dataset, "SpecificCharacterSet"))
        self.dataset.set_original_encoding(self.implicit, little_endian, encodings)

    def _salvaged(self) -> Iterator[DataElement | RawDataElement]:
        stream, end = self._stream, self._stream.tell()
        guarded = cast(BinaryIO, _Guarded(stream))
        try:
            for element in data_element_generator(guarded, self.implicit, self._little_endian, self._stop):
                end = stream.tell()
                if self.length != UNDEFINED_LENGTH and end < self.value_at + self.length:
                    raise EOFError
                yield element
            if stream.tell() != end:
                raise EOFError
        except Exception:  # pydicom has no one class for a damaged file
            if self.tag == _CHARACTER_SET and end < stream.tell() == self.value_at + self.length:
                yield from self._salvaged()  # an unusable one costs only the spelling of names
            else:
                self.damage = _DAMAGED if stream.read(1) else _ENDS_EARLY

    def _stop(self, tag: BaseTag, vr: str | None, length: int) -> bool:
        if not tag:
            raise ValueError("A run of zeros, as a failed copy leaves")
        self.tag, self.value_at, self.length = int(tag), self._stream.tell(), length
        return self.tag >= self._until


class _Guarded:
    """Ends a reading that would use up the memory: pydicom makes a data set of every eight zeros."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._read, self.seek, self.tell = stream.read, stream.seek, stream.tell
        self._bytes_left, self._empty_reads = MAX_HEADER_BYTES, 0

    def read(self, size: int) -> bytes:
        data = self._read(min(size, self._bytes_left))
        self._bytes_left -= len(data)
        self._empty_reads = 0 if any(data) else self._empty_reads + 1
        if self._empty_reads > _MOST_EMPTY_READS or not self._bytes_left:
            raise ValueError("No header is like this")
        return data


def _inflated(stream: IO[bytes]) -> IO[bytes]:
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    try:
        inflated = inflater.decompress(stream.read(MAX_HEADER_BYTES), MAX_HEADER_BYTES)
    except zlib.error as error:
        raise UnreadableImage(_DAMAGED) from error
    if inflater.unconsumed_tail:
        raise UnreadableImage(f"The file inflates to more than the limit of {MAX_HEADER_BYTES >> 20} MiB.")
    return BytesIO(inflated)
