"""One frame of a DICOM file as Pixels."""

import numpy as np

from msvcl_core.dicom import tags
from msvcl_core.dicom.display import Curve, Floats, Pixels, Window, fitted_window
from msvcl_core.dicom.elements import DicomFile, Elements
from msvcl_core.dicom.frames import read_frame, read_layout


def decode(file: DicomFile, frame: int) -> Pixels:
    elements = file.elements
    layout = read_layout(elements)
    values = read_frame(file, layout, frame)
    stored = np.arange(1 << layout.bits_stored) + layout.lowest
    levels = _modality_values(_for_frame(elements, frame, tags.PixelValueTransformationSequence), stored)
    padding = _padding(elements, layout.lowest)
    voi = _for_frame(elements, frame, tags.FrameVOILUTSequence)
    windows = _tables(voi, signed=bool(levels.min() < 0)) + _windows(voi)
    return Pixels(
        values=values,
        levels=levels,
        windows=tuple(windows) or (fitted_window(values, levels, padding),),
        # MONOCHROME1 and INVERSE say the same thing twice, so together they invert once.
        inverse=layout.photometric == "MONOCHROME1" or elements.text(tags.PresentationLUTShape) == "INVERSE",
        padding=padding,
    )


def _for_frame(elements: Elements, frame: int, macro: int) -> Elements:
    """An enhanced image keeps a value per frame, or once for all. Others keep it at the top."""
    per_frame = elements.items(tags.PerFrameFunctionalGroupsSequence)[frame : frame + 1]
    groups = per_frame + elements.items(tags.SharedFunctionalGroupsSequence)
    return next((item for group in groups for item in group.items(macro)), elements)


def _modality_values(elements: Elements, stored: np.ndarray) -> Floats:
    if table := _read_table(elements.item(tags.ModalityLUTSequence), signed=bool(stored[0] < 0)):
        first, entries, _ = table
        values: Floats = np.take(entries, stored - first, mode="clip")
        return values
    slope, intercept = elements.number(tags.RescaleSlope, 1) or 1, elements.number(tags.RescaleIntercept, 0)
    return np.asarray(np.clip(stored * slope + intercept, -1e30, 1e30), np.float32)


def _padding(elements: Elements, lowest: int) -> range:
    if not elements.raw(tags.PixelPaddingValue):
        return range(0)
    ends = elements.shorts(tags.PixelPaddingValue)[:1] + elements.shorts(tags.PixelPaddingRangeLimit)[:1]
    indices = [_signed(end, lowest < 0) - lowest for end in ends] or [-1]
    return range(max(0, min(indices)), max(0, max(indices) + 1))


def _tables(elements: Elements, signed: bool) -> list[Window]:
    windows = []
    for number, item in enumerate(elements.items(tags.VOILUTSequence), 1):
        if table := _read_table(item, signed):
            first, entries, bits = table
            # Some units declare 16 bits for 12-bit entries, and some too few.
            used = int(entries.max()).bit_length()
            top = (1 << (bits if used <= bits <= used + 1 else used)) - 1
            name, width = item.text(tags.LUTExplanation) or f"Table {number}", len(entries) - 1
            windows.append(Window(name, first + width / 2, width, Curve.TABLE, entries / np.float32(top)))
    return windows


def _windows(elements: Elements) -> list[Window]:
    function, names = elements.text(tags.VOILUTFunction), elements.texts(tags.WindowCenterWidthExplanation)
    pairs = zip(elements.numbers(tags.WindowCenter), elements.numbers(tags.WindowWidth), strict=False)
    windows = []
    for index, (centre, width) in enumerate(pairs):
        name = "".join(names[index : index + 1]) or f"Window {index + 1}"
        if function not in ("SIGMOID", "LINEAR_EXACT"):
            centre, width = centre - 0.5, width - 1
        if width > 0:
            windows.append(
                Window(name, centre, width, Curve.SIGMOID if function == "SIGMOID" else Curve.LINEAR)
            )
    return windows


def _read_table(item: Elements, signed: bool) -> tuple[int, Floats, int] | None:
    """The first value mapped, the entries and their bits (PS3.3 C.11.1.1), if the table is usable."""
    descriptor, data = item.shorts(tags.LUTDescriptor), item.raw(tags.LUTData)
    if len(descriptor) != 3:
        return None
    count, first, bits = descriptor[0] or 1 << 16, _signed(descriptor[1], signed), descriptor[2]
    size = 2 if len(data) >= 2 * count else 1
    if len(data) < size * count or (size == 1 and bits > 8):
        return None
    entries = np.frombuffer(data, f"{item.order}u{size}", count).astype(np.float32)
    return (first, entries, bits) if entries.min() < entries.max() else None


def _signed(value: int, signed: bool) -> int:
    return value - 0x10000 if signed and value >= 0x8000 else value
