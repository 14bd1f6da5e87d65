"""A DICOM header as an ImageInfo."""

import math
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from typing import Any, TypeVar, cast

from pydicom import Dataset
from pydicom.uid import DeflatedExplicitVRLittleEndian

from msvcl_core.dicom import classes
from msvcl_core.dicom.file import DicomFile
from msvcl_core.dicom.position import read_position
from msvcl_core.dicom.suitability import image_kind, implied_modifiers, is_quality_control, why_unsuitable
from msvcl_core.dicom.values import has, item, items, number, numbers, short, text, texts
from msvcl_core.errors import FileContent, UnreadableImage, UnsuitableImage
from msvcl_core.exam.identity import Identity
from msvcl_core.exam.image import ImageInfo, ImageKind, Orientation, SourceImage, Spacing, SpacingBasis
from msvcl_core.files import InputFile, require_pixel_limit

T = TypeVar("T")

PRODUCT = "MSVCL"  # the Manufacturer of what the product writes
PHANTOM_MODEL = "Synthetic phantom"

_VENDORS = {"lorad": "hologic", "general": "ge", "gehc": "ge", "fuji": "fujifilm", "sectra": "philips"}
_MOMENTS = (
    ("AcquisitionDate", "AcquisitionTime"),
    ("ContentDate", "ContentTime"),
    ("SeriesDate", "SeriesTime"),
)


def describe(file: DicomFile, source: InputFile) -> ImageInfo:
    """A damaged mammogram that names its study stays in it, so that its exam cannot pass for complete."""
    dataset, path = file.dataset, source.path
    _require_image(file)
    shared = item(dataset, "SharedFunctionalGroupsSequence")
    position = read_position(dataset, shared)
    frames = max(1, int(number(dataset, "NumberOfFrames", 1)))
    kind = image_kind(dataset, position, frames)
    damage = _damage(file)
    if damage and (kind is ImageKind.OTHER or not text(dataset, "StudyInstanceUID")):
        raise UnreadableImage(damage)
    modifiers = tuple(dict.fromkeys(map(str, position.modifiers + implied_modifiers(dataset))))
    axes, identity, taken = read_axes(dataset), identity_of(dataset), _taken(dataset)
    study = text(dataset, "StudyInstanceUID") or f"{path.parent}|{taken.date() if taken else ''}"
    maker = text(dataset, "Manufacturer")
    return ImageInfo(
        path=path,
        zipped=source.zipped,
        written_ns=source.written_ns,
        syntax=_shared(file.syntax),
        pixel_sample=file.pixel_sample(),
        cut_off=_is_cut_off(file, source),
        uid=text(dataset, "SOPInstanceUID") or str(path),
        rows=short(dataset, "Rows") or 1,
        columns=short(dataset, "Columns") or 1,
        patient=_shared(identity.patient_key(study)),
        study=_shared(study),
        side=position.side,
        view=position.view,
        view_name=position.view_name,
        conflict=position.conflict,
        modifiers=modifiers,
        spacing=_shared(_spacing(dataset, shared)),
        axes=_shared(axes),
        orientation=_shared(Orientation.to_hang(axes, position.side, position.view)) if axes else None,
        vendor=_shared(_vendor(maker)),
        kind=kind,
        unsuitable=why_unsuitable(dataset, kind, position.view_name, modifiers),
        damage=damage,
        identity=_shared(identity),
        taken=taken,
        series_number=int(number(dataset, "SeriesNumber", 0)),
        instance_number=int(number(dataset, "InstanceNumber", 0)),
        frames=frames,
        lossy=_is_lossy(file),
        phantom=maker == PRODUCT and text(dataset, "ManufacturerModelName") == PHANTOM_MODEL,
        sources=tuple(map(_source, items(dataset, "SourceImageSequence"))),
        sop_class=_shared(text(dataset, "SOPClassUID")),
        series=_shared(text(dataset, "SeriesInstanceUID")),
    )


_recent: Callable[[Any], Any] = lru_cache(maxsize=256)(lambda value: value)


def _shared(value: T) -> T:
    """An equal value that other headers hold already. A long listing is then smaller, and loads faster."""
    return cast(T, _recent(value))


def read_axes(dataset: Dataset) -> tuple[str, str] | None:
    axes = texts(dataset, "PatientOrientation")
    return (axes[0].upper(), axes[1].upper()) if len(axes) == 2 else None


def _require_image(file: DicomFile) -> None:
    dataset = file.dataset
    sop_class = text(dataset, "SOPClassUID")
    if file.pixels_at is None:
        if has(dataset, "DirectoryRecordSequence"):
            raise UnsuitableImage("An index of other files (DICOMDIR), not an image.")
        for prefix, name in classes.NOT_IMAGES.items():
            if sop_class.startswith(prefix):
                if file.damage:
                    raise UnreadableImage(file.damage)
                content = FileContent.CAD_REPORT if prefix == classes.CAD_REPORT else None
                raise UnsuitableImage(f"{name}, not an image.", content)
        if is_quality_control(dataset) and not file.damage:
            raise UnsuitableImage("A quality-control image with no pixels.")
    if sop_class == classes.SECONDARY_CAPTURE and text(dataset, "Manufacturer") == PRODUCT:
        raise UnsuitableImage("A summary of earlier results, not a mammogram.")


def _damage(file: DicomFile) -> str | None:
    if file.pixels_at is None:
        return file.damage or "The file has no pixel data, so it may be cut off. Export or copy it again."
    try:
        require_pixel_limit(short(file.dataset, "Rows"), short(file.dataset, "Columns"))
    except UnreadableImage as error:
        return str(error)
    return None


def _is_cut_off(file: DicomFile, source: InputFile) -> bool:
    if file.pixels_at is None or file.syntax == DeflatedExplicitVRLittleEndian:
        return False
    if not file.is_compressed:
        return file.pixels_at + file.pixels_length > source.size
    if source.zipped:  # finding the end would unpack it all
        return False
    try:
        file.fragment_positions()
    except UnreadableImage:
        return True
    return False


def _is_lossy(file: DicomFile) -> bool:
    stated = text(file.dataset, "LossyImageCompression")
    doubtful = file.syntax == classes.LOSSY_UNLESS_DENIED and stated != "00"
    return stated == "01" or doubtful or file.syntax in classes.LOSSY_SYNTAXES


def identity_of(dataset: Dataset) -> Identity:
    born = _moment(text(dataset, "PatientBirthDate"), "")
    unit = (
        text(dataset, "Manufacturer"),
        text(dataset, "ManufacturerModelName"),
        text(dataset, "StationName"),
    )
    return Identity(
        name=text(dataset, "PatientName").rstrip("^"),
        patient_id=text(dataset, "PatientID"),
        issuer=text(dataset, "IssuerOfPatientID"),
        birth_date=born.date() if born else None,
        accession=text(dataset, "AccessionNumber"),
        facility=text(dataset, "InstitutionName"),
        address=" ".join(text(dataset, "InstitutionAddress").split()),
        technologist=text(dataset, "OperatorsName").replace("^", " ").replace("\\", ", ").strip(),
        unit=" ".join(filter(None, unit)),
        cassette=text(dataset, "CassetteID") or text(dataset, "PlateID"),
    )


def _taken(dataset: Dataset) -> datetime | None:
    """An image's own time orders repeats. Far from the study's, it is when an old film was scanned."""
    study = _moment(text(dataset, "StudyDate"), text(dataset, "StudyTime"))
    for day, time in _MOMENTS:
        moment = _moment(text(dataset, day), text(dataset, time))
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


def _spacing(dataset: Dataset, shared: Dataset) -> Spacing | None:
    """PS3.3 10.7.1: a PixelSpacing that differs from the detector's has been corrected or calibrated."""
    stated = _pair(dataset, "PixelSpacing") or _enhanced_spacing(dataset, shared)
    detector = _pair(dataset, "ImagerPixelSpacing") or _pair(dataset, "NominalScannedPixelSpacing")
    if stated and text(dataset, "PixelSpacingCalibrationType"):
        return Spacing(*stated, SpacingBasis.CALIBRATED)
    if detector:
        factor = max(1.0, number(dataset, "EstimatedRadiographicMagnificationFactor", 1))
        basis = SpacingBasis.MAGNIFICATION if factor > 1 else SpacingBasis.DETECTOR
        corrected = (detector[0] / factor, detector[1] / factor)
        if not stated or _alike(stated, detector) or _alike(stated, corrected):
            return Spacing(*corrected, basis)
    return Spacing(*stated, SpacingBasis.STATED) if stated else None


def _enhanced_spacing(dataset: Dataset, shared: Dataset) -> tuple[float, float] | None:
    measures = "PixelMeasuresSequence"
    groups = shared if has(shared, measures) else item(dataset, "PerFrameFunctionalGroupsSequence")
    return _pair(item(groups, measures), "PixelSpacing")


def _pair(dataset: Dataset, keyword: str) -> tuple[float, float] | None:
    values = numbers(dataset, keyword)
    return (values[0], values[-1]) if 1 <= len(values) <= 2 and min(values) > 0 else None


def _alike(one: tuple[float, float], other: tuple[float, float]) -> bool:
    return all(math.isclose(a, b, rel_tol=0.005) for a, b in zip(one, other, strict=True))


def _vendor(maker: str) -> str:
    word = "".join(c if c.isalnum() else " " for c in maker.lower()).lstrip().partition(" ")[0]
    return _VENDORS.get(word, word)


def _source(source: Dataset) -> SourceImage:
    uid, preserved = text(source, "ReferencedSOPInstanceUID"), text(source, "SpatialLocationsPreserved")
    return SourceImage(uid, preserved, read_axes(source))
