"""A frame's stored values, from any transfer syntax."""

from dataclasses import dataclass
from typing import Any, cast

import cv2
import numpy as np

from msvcl_core.dicom import tags
from msvcl_core.dicom.decoders import decompress
from msvcl_core.dicom.display import Codes
from msvcl_core.dicom.elements import UNDEFINED, DicomFile, Elements
from msvcl_core.errors import UnreadableImage
from msvcl_core.files import require_pixel_limit

CUT_OFF = "The file ends inside its pixel data. Export or copy it again."
_CODESTREAMS = (b"\xff\xd8\xff", b"\xff\x4f\xff\x51", b"\0\0\0\x0cjP")  # JPEG, JPEG 2000, JP2


@dataclass(frozen=True)
class Layout:
    rows: int
    columns: int
    frames: int
    samples: int
    planar: bool
    bits_allocated: int
    bits_stored: int
    high_bit: int
    signed: bool
    photometric: str

    @property
    def lowest(self) -> int:
        return -(1 << self.bits_stored - 1) if self.signed else 0


def read_layout(elements: Elements) -> Layout:
    allocated = elements.short(tags.BitsAllocated)
    stored = elements.short(tags.BitsStored, allocated)
    layout = Layout(
        rows=elements.short(tags.Rows),
        columns=elements.short(tags.Columns),
        frames=max(1, int(elements.number(tags.NumberOfFrames, 1))),
        samples=elements.short(tags.SamplesPerPixel, 1),
        planar=elements.short(tags.PlanarConfiguration) == 1,
        bits_allocated=allocated,
        bits_stored=stored,
        high_bit=elements.short(tags.HighBit, stored - 1),
        signed=elements.short(tags.PixelRepresentation) == 1,
        photometric=elements.text(tags.PhotometricInterpretation) or "MONOCHROME2",
    )
    require_pixel_limit(layout.rows, layout.columns)
    if allocated not in (8, 16) or not 1 <= stored <= allocated or layout.samples not in (1, 3):
        raise UnreadableImage(
            f"Pixels of {layout.samples} × {stored} bits in {allocated} are not supported. "
            "Export the image with 8 to 16 bits."
        )
    return layout


def read_frame(file: DicomFile, layout: Layout, frame: int) -> Codes:
    """Grey values from 0 up: signed ones are shifted by half their range."""
    if file.pixels_length == UNDEFINED:
        values = decompress(file.syntax, _compressed_frame(file, layout, frame), _decoder_options(layout))
    else:
        values = _native_frame(file, layout, frame)
    values = values.view(f"u{values.itemsize}")
    if values.ndim == 3:
        is_rgb = layout.photometric == "RGB"
        values = cv2.cvtColor(values, cv2.COLOR_RGB2GRAY) if is_rgb else np.ascontiguousarray(values[..., 0])
    if layout.bits_allocated > 8 and values.itemsize == 1:
        values = values.astype(np.uint16)
    if layout.signed:
        values ^= -layout.lowest
    if layout.bits_stored < 8 * values.itemsize:
        values &= (1 << layout.bits_stored) - 1  # the spare bits may hold a sign, an overlay or noise
    return cast(Codes, values)


def require_all_frames(file: DicomFile) -> None:
    """Raises UnreadableImage if pixel data is missing. It runs no codec, so it is quick."""
    layout = read_layout(file.elements)
    (_compressed_frame if file.pixels_length == UNDEFINED else _native_frame)(file, layout, layout.frames - 1)


def _native_frame(file: DicomFile, layout: Layout, frame: int) -> np.ndarray:
    size = layout.bits_allocated // 8
    length = layout.rows * layout.columns * layout.samples * size
    if file.pixels_length < length * (frame + 1):
        raise UnreadableImage("The pixel data is smaller than the header says. Export the image again.")
    file.stream.seek((file.pixels_at or 0) + length * frame)
    values = np.empty(length // size, f"u{size}")
    if file.stream.readinto(values.data.cast("B")) < length:  # type: ignore[attr-defined]
        raise UnreadableImage(CUT_OFF)
    if file.elements.order == ">":
        values.byteswap(inplace=True)
    if layout.bits_stored <= layout.high_bit < layout.bits_allocated:
        values >>= layout.high_bit + 1 - layout.bits_stored
    if layout.samples == 1:
        return values.reshape(layout.rows, layout.columns)
    if layout.planar:
        return np.ascontiguousarray(values.reshape(3, layout.rows, layout.columns).transpose(1, 2, 0))
    return values.reshape(layout.rows, layout.columns, 3)


def _decoder_options(layout: Layout) -> dict[str, Any]:
    return {
        "rows": layout.rows,
        "columns": layout.columns,
        "number_of_frames": 1,
        "samples_per_pixel": layout.samples,
        "planar_configuration": int(layout.planar),
        "bits_allocated": layout.bits_allocated,
        "bits_stored": layout.bits_stored,
        "pixel_representation": int(layout.signed),
        "photometric_interpretation": layout.photometric,
    }


def _compressed_frame(file: DicomFile, layout: Layout, frame: int) -> bytes:
    """PS3.5 A.4. A frame may lie in several fragments, and then only its first begins as a codestream."""
    fragments = _fragments(file)[1:]  # the first is the table of offsets, which may be empty
    if len(fragments) == layout.frames or layout.frames == 1:
        starts = list(range(layout.frames))
    else:
        starts = [index for index, (_, _, head) in enumerate(fragments) if head.startswith(_CODESTREAMS)]
    if len(starts) != layout.frames or not fragments:
        raise UnreadableImage("The compressed pixel data is damaged. Export the image again.")
    parts = []
    for at, length, _ in fragments[starts[frame] : [*starts, len(fragments)][frame + 1]]:
        file.stream.seek(at)
        parts.append(file.stream.read(length))
    return b"".join(parts)


def _fragments(file: DicomFile) -> list[tuple[int, int, bytes]]:
    """Position, length and first bytes. All must be there: a codec may decode half without complaint."""
    at, fragments = file.pixels_at or 0, list[tuple[int, int, bytes]]()
    while True:
        file.stream.seek(at)
        head = file.stream.read(16)
        if head.startswith(b"\xfe\xff\xdd\xe0"):
            return fragments
        if len(head) < 8 or not head.startswith(b"\xfe\xff\x00\xe0"):
            raise UnreadableImage(CUT_OFF)
        length = int.from_bytes(head[4:8], "little")
        fragments.append((at + 8, length, head[8:]))
        at += 8 + length
