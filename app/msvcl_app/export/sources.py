"""The source images' own attributes, as DICOM results repeat them."""

from collections.abc import Mapping, Sequence

import numpy as np
from pydicom import Dataset

from msvcl_app.reading.attachments import CitedHeader
from msvcl_core.dicom.content import dataset
from msvcl_core.dicom.file import salvage_dicom
from msvcl_core.dicom.header import identity_of
from msvcl_core.dicom.values import text
from msvcl_core.errors import UserError
from msvcl_core.exam.image import ImageId, ImageInfo
from msvcl_core.files import open_input
from msvcl_core.pixels import GreyWindow, WindowShape, require_same_image

UIDS = ("SOPClassUID", "SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID")
EVEN_IF_EMPTY = (
    *("PatientName", "PatientID", "PatientBirthDate", "PatientSex"),
    *("StudyInstanceUID", "StudyDate", "StudyTime", "StudyID", "AccessionNumber", "ReferringPhysicianName"),
)
IF_PRESENT = ("IssuerOfPatientID", "StudyDescription")


def cited_header(image: ImageInfo) -> CitedHeader:
    """Raises UserError unless the file is still this image, of this patient, and can be cited."""
    if not image.sop_class:
        raise UserError(f"{image.path} is no DICOM image, so DICOM results cannot refer to it.")
    with open_input(image.path, image.zipped) as stream:
        source = salvage_dicom(stream).dataset
    # These attributes take one value, so a backslash in one was meant as text.
    attributes = {key: text(source, key).replace("\\", "/") for key in (*UIDS, *EVEN_IF_EMPTY, *IF_PRESENT)}
    if not all(attributes[key] and "/" not in attributes[key] for key in UIDS):
        raise UserError(
            f"{image.path} lacks a study, series or image UID, so DICOM results cannot refer to it."
        )
    require_same_image(image, attributes["SOPInstanceUID"])
    if identity_of(source).person != image.identity.person:
        raise UserError(f"{image.path} has changed, and now names another patient. Open it again.")
    try:
        return CitedHeader(attributes, _modality(source).to_json(), source.get("SamplesPerPixel", 1) == 1)
    except Exception as error:  # pydicom has no one class for a damaged value
        raise UserError(f"{image.path} has a damaged header. Export or copy it again.") from error


def citable_headers(
    images: Sequence[ImageInfo], attached: Mapping[ImageId, CitedHeader]
) -> dict[ImageId, CitedHeader]:
    """Raises UserError unless a PACS could tell exactly which image each result is about."""
    headers = {image.id: attached.get(image.id) or cited_header(image) for image in images}
    said = [header.attributes for header in headers.values()]
    if len({each["SOPInstanceUID"] for each in said}) < len(images):
        raise UserError(
            f"Images beside {images[0].path} share one UID, so a mark could land on the wrong one. "
            "Export them again, each with its own UID."
        )
    if len({(each["StudyInstanceUID"], each["PatientID"]) for each in said}) > 1:
        raise UserError(
            f"The images beside {images[0].path} are of several DICOM studies. Export one at a time."
        )
    return headers


def voi_of(window: GreyWindow) -> Dataset:
    if window.table is not None:
        first, table = round(window.centre - window.width / 2), Dataset()
        table.add_new("LUTDescriptor", "SS" if first < 0 else "US", [len(window.table) % 65536, first, 16])
        table.add_new("LUTData", "OW", np.rint(window.table * 65535).astype("<u2").tobytes())
        return dataset(VOILUTSequence=[table])
    if window.curve is WindowShape.SIGMOID:
        return dataset(
            WindowCenter=f"{window.centre:g}", WindowWidth=f"{window.width:g}", VOILUTFunction="SIGMOID"
        )
    return dataset(WindowCenter=f"{window.centre + 0.5:g}", WindowWidth=f"{window.width + 1:g}")


def _modality(source: Dataset) -> Dataset:
    if tables := [table for table in source.get("ModalityLUTSequence") or () if table.get("LUTData")]:
        return dataset(ModalityLUTSequence=tables[:1])
    slope, intercept = source.get("RescaleSlope") or 1, source.get("RescaleIntercept") or 0
    if (slope, intercept) == (1, 0):
        return Dataset()
    return dataset(
        RescaleSlope=slope, RescaleIntercept=intercept, RescaleType=source.get("RescaleType") or "US"
    )
