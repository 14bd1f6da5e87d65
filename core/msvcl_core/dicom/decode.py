"""One frame of a DICOM file as Pixels."""

import numpy as np
from pydicom import Dataset

from msvcl_core.dicom.display import Floats32, GreyWindow, Pixels, WindowShape, fitted_window
from msvcl_core.dicom.file import DicomFile
from msvcl_core.dicom.stored import read_frame, read_layout
from msvcl_core.dicom.values import item, items, number, numbers, raw, shorts, text, texts


def decode(file: DicomFile, frame: int) -> Pixels:
    dataset = file.dataset
    layout = read_layout(dataset)
    values = read_frame(file, layout, frame)
    stored = np.arange(1 << layout.bits_stored) + layout.lowest
    levels = _modality_values(_for_frame(dataset, frame, "PixelValueTransformationSequence"), stored)
    padding = _padding(dataset, layout.lowest)
    voi = _for_frame(dataset, frame, "FrameVOILUTSequence")
    windows = _tables(voi, signed=bool(levels.min() < 0)) + _windows(voi)
    return Pixels(
        values=values,
        levels=levels,
        windows=tuple(windows) or (fitted_window(values, levels, padding),),
        # MONOCHROME1 and INVERSE say the same thing twice, so together they invert once.
        inverse=layout.photometric == "MONOCHROME1" or text(dataset, "PresentationLUTShape") == "INVERSE",
        padding=padding,
    )


def _for_frame(dataset: Dataset, frame: int, macro: str) -> Dataset:
    """An enhanced image keeps a value per frame, or once for all. Others keep it at the top."""
    per_frame = items(dataset, "PerFrameFunctionalGroupsSequence")[frame : frame + 1]
    groups = per_frame + items(dataset, "SharedFunctionalGroupsSequence")
    return next((found for group in groups for found in items(group, macro)), dataset)


def _modality_values(dataset: Dataset, stored: np.ndarray) -> Floats32:
    if table := _read_table(item(dataset, "ModalityLUTSequence"), signed=bool(stored[0] < 0)):
        first, entries, _ = table
        values: Floats32 = np.take(entries, stored - first, mode="clip")
        return values
    slope, intercept = number(dataset, "RescaleSlope", 1) or 1, number(dataset, "RescaleIntercept", 0)
    return np.asarray(np.clip(stored * slope + intercept, -1e30, 1e30), np.float32)


def _padding(dataset: Dataset, lowest: int) -> range:
    if not raw(dataset, "PixelPaddingValue"):
        return range(0)
    ends = shorts(dataset, "PixelPaddingValue")[:1] + shorts(dataset, "PixelPaddingRangeLimit")[:1]
    indices = [_signed(end, lowest < 0) - lowest for end in ends] or [-1]
    return range(max(0, min(indices)), max(0, max(indices) + 1))


def _tables(dataset: Dataset, signed: bool) -> list[GreyWindow]:
    windows = []
    for ordinal, lut in enumerate(items(dataset, "VOILUTSequence"), 1):
        if table := _read_table(lut, signed):
            first, entries, bits = table
            # Some units declare 16 bits for 12-bit entries, and some too few.
            used = int(entries.max()).bit_length()
            top = (1 << (bits if used <= bits <= used + 1 else used)) - 1
            name, width = text(lut, "LUTExplanation") or f"Table {ordinal}", len(entries) - 1
            windows.append(
                GreyWindow(name, first + width / 2, width, WindowShape.TABLE, entries / np.float32(top))
            )
    return windows


def _windows(dataset: Dataset) -> list[GreyWindow]:
    function, names = text(dataset, "VOILUTFunction"), texts(dataset, "WindowCenterWidthExplanation")
    pairs = zip(numbers(dataset, "WindowCenter"), numbers(dataset, "WindowWidth"), strict=False)
    windows = []
    for index, (centre, width) in enumerate(pairs):
        name = "".join(names[index : index + 1]) or f"Window {index + 1}"
        if function not in ("SIGMOID", "LINEAR_EXACT"):
            centre, width = centre - 0.5, width - 1
        if width > 0:
            windows.append(
                GreyWindow(
                    name, centre, width, WindowShape.SIGMOID if function == "SIGMOID" else WindowShape.LINEAR
                )
            )
    return windows


def _read_table(lut: Dataset, signed: bool) -> tuple[int, Floats32, int] | None:
    """The first value mapped, the entries and their bits (PS3.3 C.11.1.1), if the table is usable."""
    descriptor, data = shorts(lut, "LUTDescriptor"), raw(lut, "LUTData")
    if len(descriptor) != 3:
        return None
    count, first, bits = descriptor[0] or 1 << 16, _signed(descriptor[1], signed), descriptor[2]
    size = 2 if len(data) >= 2 * count else 1
    if len(data) < size * count or (size == 1 and bits > 8):
        return None
    _, little_endian = lut.original_encoding
    entries = np.frombuffer(data, f"{'<' if little_endian else '>'}u{size}", count).astype(np.float32)
    return (first, entries, bits) if entries.min() < entries.max() else None


def _signed(value: int, signed: bool) -> int:
    return value - 0x10000 if signed and value >= 0x8000 else value
