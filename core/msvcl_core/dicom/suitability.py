"""What kind of image a header describes, and whether the model was made for it."""

import re

from pydicom import Dataset

from msvcl_core.dicom import classes
from msvcl_core.dicom.position import Position
from msvcl_core.dicom.values import item, number, text, texts
from msvcl_core.exam.image import ImageKind
from msvcl_core.exam.modifiers import Modifier

MAGNIFIED_FROM = 1.3  # contact views reach about 1.15, and magnification stands begin at 1.5

_X_RAY_MODALITIES = ("MG", "CR", "DX", "RG", "OT", "SC", "")
_BREAST_WORDS = ("BREAST", "MAMM", "MAMA", "SEIN", "BRUST")
_BIOPSY_WORDS = ("STEREO", "PREFIRE", "POSTFIRE", "POSTBIOPSY", "POSTMARKER", "TOMO_SCOUT")
_CONTRAST_WORDS = ("RECOMBINED", "SUBTRACTION", "ADDITION", "HIGH_ENERGY")
# Whole values of ImageType: TOMO_2D is the true 2D image of a combined exam.
_SLICE_TYPES = {"TOMO", "TOMOSYNTHESIS", "TOMO_PROJ", "VOLUME"}
_SYNTHETIC_NAMES = re.compile(
    r"(?<![A-Z])([CS][ _-]?VIEW|V[ _-]?PREVIEW|(INSIGHT|INTELLIGENT|GENERATED|SYNTH[A-Z]*)[ _-]?2D)"
)
_CLEAVAGE_NAMES = re.compile(r"(?<![A-Z])(CLEAVAGE|[LR]?CV)(?![A-Z])")
_BY_KIND = {
    ImageKind.RAW: "A raw image (for processing), not for reading.",
    ImageKind.TOMOSYNTHESIS: "Tomosynthesis. The model was made for 2D mammograms.",
    ImageKind.SYNTHETIC_2D: (
        "A synthetic 2D image made from tomosynthesis. The model was not validated on these."
    ),
    ImageKind.OTHER: "Not a mammogram.",
}
_BY_MODIFIER: dict[str, str] = {
    Modifier.MAGNIFIED: "A magnified view.",
    Modifier.SPOT: "A spot compression view.",
    Modifier.IMPLANT: "A breast with an implant.",
    Modifier.IMPLANT_DISPLACED: "An implant-displaced view.",
    Modifier.CLEAVAGE: "A cleavage view.",
}


def image_kind(dataset: Dataset, position: Position, frames: int) -> ImageKind:
    sop_class, modality = text(dataset, "SOPClassUID"), text(dataset, "Modality").upper()
    image_type = {value.upper() for value in texts(dataset, "ImageType")}
    description = text(dataset, "SeriesDescription").upper()
    if modality != "MG" and not _is_breast_x_ray(dataset, modality, position):
        return ImageKind.OTHER
    if sop_class in classes.RAW or text(dataset, "PresentationIntentType") == "FOR PROCESSING":
        return ImageKind.RAW
    if "GENERATED_2D" in image_type or _SYNTHETIC_NAMES.search(description):
        return ImageKind.SYNTHETIC_2D
    # A slice exported alone keeps its ImageType; one stored as Secondary Capture may have only a description.
    sliced = image_type & _SLICE_TYPES or sop_class == classes.CT
    captured = sop_class.startswith(classes.SECONDARY_CAPTURE) and "TOMO" in description
    if sop_class in classes.TOMOSYNTHESIS or frames > 1 or sliced or captured:
        return ImageKind.TOMOSYNTHESIS
    return ImageKind.MAMMOGRAM


def implied_modifiers(dataset: Dataset) -> tuple[str, ...]:
    view_meaning = text(item(dataset, "ViewCodeSequence"), "CodeMeaning")
    names = f"{view_meaning} {text(dataset, 'ViewPosition')} {text(dataset, 'SeriesDescription')}"
    found = {
        Modifier.MAGNIFIED: number(dataset, "EstimatedRadiographicMagnificationFactor", 1) >= MAGNIFIED_FROM,
        Modifier.SPOT: "SPOT" in text(dataset, "PaddleDescription").upper(),
        Modifier.IMPLANT: text(dataset, "BreastImplantPresent").upper() == "YES",
        Modifier.CLEAVAGE: bool(_CLEAVAGE_NAMES.search(names.upper())),
    }
    return tuple(name for name, present in found.items() if present)


def why_unsuitable(
    dataset: Dataset, kind: ImageKind, view_name: str, modifiers: tuple[str, ...]
) -> str | None:
    image_type = text(dataset, "ImageType").upper()
    if kind in _BY_KIND:
        return _BY_KIND[kind]
    if is_quality_control(dataset):
        return "A quality-control image."
    if view_name == "SPECIMEN" or text(dataset, "BodyPartExamined").upper() == "SPECIMEN":
        return "A specimen, not a breast."
    if any(word in image_type for word in _BIOPSY_WORDS):
        return "A stereotactic biopsy view."
    if any(word in image_type for word in _CONTRAST_WORDS):
        return "A recombined or high-energy contrast image."
    if "SCREEN SAVE" in image_type or text(dataset, "PhotometricInterpretation") == "PALETTE COLOR":
        return "A screen capture or colour picture, not a mammogram."
    reasons = (_BY_MODIFIER[name] for name in modifiers if name in _BY_MODIFIER)
    return next((f"{reason} The model was not validated on these." for reason in reasons), None)


def is_quality_control(dataset: Dataset) -> bool:
    return text(dataset, "QualityControlImage") == "YES"


def _is_breast_x_ray(dataset: Dataset, modality: str, position: Position) -> bool:
    """Cassette readers and film scanners store mammograms under other modalities."""
    if modality not in _X_RAY_MODALITIES:
        return False
    part = text(dataset, "BodyPartExamined").upper()
    return any(word in part for word in _BREAST_WORDS) or position.view in ("CC", "MLO")
