"""A DICOM header as an ImageInfo."""

import math
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from typing import Any, TypeVar, cast

from msvcl_core.dicom import classes, tags
from msvcl_core.dicom.elements import DEFLATED, UNDEFINED, DicomFile, Elements
from msvcl_core.dicom.position import read_position
from msvcl_core.dicom.suitability import image_kind, implied_modifiers, is_quality_control, why_unsuitable
from msvcl_core.errors import UnreadableImage, UnsuitableImage
from msvcl_core.exam.identity import Identity
from msvcl_core.exam.image import ImageInfo, ImageKind, Orientation, SourceImage, Spacing, SpacingBasis
from msvcl_core.files import InputFile, require_pixel_limit, sample_digest

T = TypeVar("T")

PRODUCT = "MSVCL"  # the Manufacturer of what the product writes
PHANTOM_MODEL = "Synthetic phantom"

_VENDORS = {"lorad": "hologic", "general": "ge", "gehc": "ge", "fuji": "fujifilm", "sectra": "philips"}
_MOMENTS = (
    (tags.AcquisitionDate, tags.AcquisitionTime),
    (tags.ContentDate, tags.ContentTime),
    (tags.SeriesDate, tags.SeriesTime),
)


def describe(file: DicomFile, source: InputFile) -> ImageInfo:
    """A damaged mammogram that names its study stays in it, so that its exam cannot pass for complete."""
    elements, path = file.elements, source.path
    _require_image(file)
    shared = elements.item(tags.SharedFunctionalGroupsSequence)
    position = read_position(elements, shared)
    frames = max(1, int(elements.number(tags.NumberOfFrames, 1)))
    kind = image_kind(elements, position, frames)
    damage = _damage(file)
    if damage and (kind is ImageKind.OTHER or not elements.text(tags.StudyInstanceUID)):
        raise UnreadableImage(damage)
    modifiers = tuple(dict.fromkeys(position.modifiers + implied_modifiers(elements)))
    axes, identity, taken = read_axes(elements), _identity(elements), _taken(elements)
    study = elements.text(tags.StudyInstanceUID) or f"{path.parent}|{taken.date() if taken else ''}"
    maker = elements.text(tags.Manufacturer)
    return ImageInfo(
        path=path,
        zipped=source.zipped,
        written_ns=source.written_ns,
        syntax=_shared(file.syntax),
        pixel_sample=pixel_sample(file),
        cut_off=_is_cut_off(file, source),
        uid=elements.text(tags.SOPInstanceUID) or str(path),
        rows=elements.short(tags.Rows) or 1,
        columns=elements.short(tags.Columns) or 1,
        patient=_shared(identity.patient_key(study)),
        study=_shared(study),
        side=position.side,
        view=position.view,
        view_name=position.view_name,
        conflict=position.conflict,
        modifiers=modifiers,
        spacing=_shared(_spacing(elements, shared)),
        axes=_shared(axes),
        orientation=_shared(Orientation.to_hang(axes, position.side, position.view)) if axes else None,
        vendor=_shared(_vendor(maker)),
        kind=kind,
        unsuitable=why_unsuitable(elements, kind, position.view_name, modifiers),
        damage=damage,
        identity=_shared(identity),
        taken=taken,
        series_number=int(elements.number(tags.SeriesNumber, 0)),
        instance_number=int(elements.number(tags.InstanceNumber, 0)),
        frames=frames,
        lossy=_is_lossy(file),
        phantom=maker == PRODUCT and elements.text(tags.ManufacturerModelName) == PHANTOM_MODEL,
        sources=tuple(map(_source, elements.items(tags.SourceImageSequence))),
        sop_class=_shared(elements.text(tags.SOPClassUID)),
        series=_shared(elements.text(tags.SeriesInstanceUID)),
    )


_recent: Callable[[Any], Any] = lru_cache(maxsize=256)(lambda value: value)


def _shared(value: T) -> T:
    """An equal value that other headers hold already. A long listing is then smaller, and loads faster."""
    return cast(T, _recent(value))


def read_axes(elements: Elements) -> tuple[str, str] | None:
    axes = elements.texts(tags.PatientOrientation)
    return (axes[0].upper(), axes[1].upper()) if len(axes) == 2 else None


def _require_image(file: DicomFile) -> None:
    elements = file.elements
    sop_class = elements.text(tags.SOPClassUID)
    if file.pixels_at is None:
        if tags.DirectoryRecordSequence in elements.spans:
            raise UnsuitableImage("An index of other files (DICOMDIR), not an image.")
        for prefix, name in classes.NOT_IMAGES.items():
            if sop_class.startswith(prefix):
                raise (
                    UnreadableImage(file.damage) if file.damage else UnsuitableImage(f"{name}, not an image.")
                )
        if is_quality_control(elements) and not file.damage:
            raise UnsuitableImage("A quality-control image with no pixels.")
    if sop_class == classes.SECONDARY_CAPTURE and elements.text(tags.Manufacturer) == PRODUCT:
        raise UnsuitableImage("A summary of earlier results, not a mammogram.")


def _damage(file: DicomFile) -> str | None:
    if file.pixels_at is None:
        return file.damage or "The file has no pixel data, so it may be cut off. Export or copy it again."
    try:
        require_pixel_limit(file.elements.short(tags.Rows), file.elements.short(tags.Columns))
    except UnreadableImage as error:
        return str(error)
    return None


def pixel_sample(file: DicomFile) -> str:
    return "" if file.pixels_at is None else sample_digest(file.stream, file.pixels_at, file.pixels_length)


def _is_cut_off(file: DicomFile, source: InputFile) -> bool:
    if file.pixels_at is None or file.syntax == DEFLATED:
        return False
    if file.pixels_length != UNDEFINED:
        return file.pixels_at + file.pixels_length > source.size
    if source.zipped:  # finding the end would unpack it all
        return False
    at = file.pixels_at
    while True:
        file.stream.seek(at)
        head = file.stream.read(8)
        if not head.startswith(b"\xfe\xff\x00\xe0"):
            return not head.startswith(b"\xfe\xff\xdd\xe0")
        at += 8 + int.from_bytes(head[4:], "little")


def _is_lossy(file: DicomFile) -> bool:
    stated = file.elements.text(tags.LossyImageCompression)
    doubtful = file.syntax == classes.LOSSY_UNLESS_DENIED and stated != "00"
    return stated == "01" or doubtful or file.syntax in classes.LOSSY_SYNTAXES


def _identity(elements: Elements) -> Identity:
    text = elements.text
    born = _moment(text(tags.PatientBirthDate), "")
    unit = (text(tags.Manufacturer), text(tags.ManufacturerModelName), text(tags.StationName))
    return Identity(
        name=text(tags.PatientName).rstrip("^"),
        patient_id=text(tags.PatientID),
        issuer=text(tags.IssuerOfPatientID),
        birth_date=born.date() if born else None,
        accession=text(tags.AccessionNumber),
        facility=text(tags.InstitutionName),
        address=" ".join(text(tags.InstitutionAddress).split()),
        technologist=text(tags.OperatorsName).replace("^", " ").replace("\\", ", ").strip(),
        unit=" ".join(filter(None, unit)),
        cassette=text(tags.CassetteID) or text(tags.PlateID),
    )


def _taken(elements: Elements) -> datetime | None:
    """An image's own time orders repeats. Far from the study's, it is when an old film was scanned."""
    study = _moment(elements.text(tags.StudyDate), elements.text(tags.StudyTime))
    for day, time in _MOMENTS:
        moment = _moment(elements.text(day), elements.text(time))
        if moment and (study is None or abs(moment - study).days < 2):
            return moment
    return study


def _moment(day: str, time: str) -> datetime | None:
    if not day:
        return None
    try:  # old units write 1999.12.31 and 23:59:59
        moment = datetime.fromisoformat(f"{day.replace('.', '')}T{time.replace(':', '')[:6] or '00'}")
    except ValueError:
        return _moment(day, "") if time else None
    return moment.replace(tzinfo=None) if moment.tzinfo else moment


def _spacing(elements: Elements, shared: Elements) -> Spacing | None:
    """PS3.3 10.7.1: a PixelSpacing that differs from the detector's has been corrected or calibrated."""
    stated = _pair(elements, tags.PixelSpacing) or _enhanced_spacing(elements, shared)
    detector = _pair(elements, tags.ImagerPixelSpacing) or _pair(elements, tags.NominalScannedPixelSpacing)
    if stated and elements.text(tags.PixelSpacingCalibrationType):
        return Spacing(*stated, SpacingBasis.CALIBRATED)
    if detector:
        factor = max(1.0, elements.number(tags.EstimatedRadiographicMagnificationFactor, 1))
        basis = SpacingBasis.MAGNIFICATION if factor > 1 else SpacingBasis.DETECTOR
        corrected = (detector[0] / factor, detector[1] / factor)
        if not stated or _alike(stated, detector) or _alike(stated, corrected):
            return Spacing(*corrected, basis)
    return Spacing(*stated, SpacingBasis.STATED) if stated else None


def _enhanced_spacing(elements: Elements, shared: Elements) -> tuple[float, float] | None:
    measures = tags.PixelMeasuresSequence
    groups = shared if measures in shared.spans else elements.item(tags.PerFrameFunctionalGroupsSequence)
    return _pair(groups.item(measures), tags.PixelSpacing)


def _pair(elements: Elements, tag: int) -> tuple[float, float] | None:
    values = elements.numbers(tag)
    return (values[0], values[-1]) if 1 <= len(values) <= 2 and min(values) > 0 else None


def _alike(one: tuple[float, float], other: tuple[float, float]) -> bool:
    return all(math.isclose(a, b, rel_tol=0.005) for a, b in zip(one, other, strict=True))


def _vendor(maker: str) -> str:
    word = "".join(c if c.isalnum() else " " for c in maker.lower()).lstrip().partition(" ")[0]
    return _VENDORS.get(word, word)


def _source(item: Elements) -> SourceImage:
    uid, preserved = item.text(tags.ReferencedSOPInstanceUID), item.text(tags.SpatialLocationsPreserved)
    return SourceImage(uid, preserved, read_axes(item))
