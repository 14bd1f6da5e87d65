"""A frame's stored values, from any transfer syntax."""

from dataclasses import dataclass
from typing import Any, cast

import cv2
import numpy as np
from pydicom import Dataset
from pydicom.encaps import generate_fragments, get_frame
from pydicom.pixels.decoders.base import get_decoder
from pydicom.uid import ExplicitVRBigEndian, ExplicitVRLittleEndian

from msvcl_core.dicom.decoders import decompress
from msvcl_core.dicom.display import StoredValues
from msvcl_core.dicom.file import CUT_OFF, DicomFile
from msvcl_core.dicom.values import number, short, text
from msvcl_core.errors import UnreadableImage
from msvcl_core.files import require_pixel_limit

_DAMAGED = "The compressed pixel data is damaged. Export the image again."


@dataclass(frozen=True)
class PixelLayout:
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


def read_layout(dataset: Dataset) -> PixelLayout:
    allocated = short(dataset, "BitsAllocated")
    stored = short(dataset, "BitsStored", allocated)
    layout = PixelLayout(
        rows=short(dataset, "Rows"),
        columns=short(dataset, "Columns"),
        frames=max(1, int(number(dataset, "NumberOfFrames", 1))),
        samples=short(dataset, "SamplesPerPixel", 1),
        planar=short(dataset, "PlanarConfiguration") == 1,
        bits_allocated=allocated,
        bits_stored=stored,
        high_bit=short(dataset, "HighBit", stored - 1),
        signed=short(dataset, "PixelRepresentation") == 1,
        photometric=text(dataset, "PhotometricInterpretation") or "MONOCHROME2",
    )
    require_pixel_limit(layout.rows, layout.columns)
    if allocated not in (8, 16) or not 1 <= stored <= allocated or layout.samples not in (1, 3):
        raise UnreadableImage(
            f"Pixels of {layout.samples} × {stored} bits in {allocated} are not supported. "
            "Export the image with 8 to 16 bits."
        )
    return layout


def read_frame(file: DicomFile, layout: PixelLayout, frame: int) -> StoredValues:
    """Grey values from 0 up: signed ones are shifted by half their range."""
    if file.is_compressed:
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
    return cast(StoredValues, values)


def require_all_frames(file: DicomFile) -> None:
    """Raises UnreadableImage if pixel data is missing. It runs no codec, so it is quick."""
    layout = read_layout(file.dataset)
    (_compressed_frame if file.is_compressed else _native_frame)(file, layout, layout.frames - 1)


def _native_frame(file: DicomFile, layout: PixelLayout, frame: int) -> np.ndarray:
    length = layout.rows * layout.columns * layout.samples * layout.bits_allocated // 8
    if file.pixels_length < length * (frame + 1):
        raise UnreadableImage("The pixel data is smaller than the header says. Export the image again.")
    file.stream.seek((file.pixels_at or 0) + length * frame)
    data = file.stream.read(length)
    if len(data) < length:
        raise UnreadableImage(CUT_OFF)
    decoder = get_decoder(
        ExplicitVRBigEndian if file.syntax == ExplicitVRBigEndian else ExplicitVRLittleEndian
    )
    # Every bit and sample as it lies, since pydicom knows no high bit.
    options: dict[str, Any] = _decoder_options(layout) | {
        "bits_stored": layout.bits_allocated,
        "pixel_representation": 0,
        "photometric_interpretation": "MONOCHROME2" if layout.samples == 1 else "RGB",
        "pixel_keyword": "PixelData",
        "pixel_vr": "OB",
        "view_only": True,
    }
    view, _ = decoder.as_array(data, raw=True, **options)
    values = np.array(view, f"u{view.itemsize}", order="C")
    if layout.bits_stored <= layout.high_bit < layout.bits_allocated:
        values >>= layout.high_bit + 1 - layout.bits_stored
    return values


def _decoder_options(layout: PixelLayout) -> dict[str, Any]:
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


def _compressed_frame(file: DicomFile, layout: PixelLayout, frame: int) -> bytes:
    """PS3.5 A.4. The table of offsets is often wrong, so it counts only where the fragments cannot tell."""
    positions, stream = file.fragment_positions(), file.stream
    if len(positions) < layout.frames:
        raise UnreadableImage(_DAMAGED)
    try:
        if len(positions) > layout.frames > 1:
            stream.seek(file.pixels_at or 0)
            return get_frame(stream, frame, number_of_frames=layout.frames)
        stream.seek(positions[frame])
        fragments = generate_fragments(stream)
        return next(fragments) if layout.frames > 1 else b"".join(fragments)
    except ValueError as error:
        raise UnreadableImage(_DAMAGED) from error
