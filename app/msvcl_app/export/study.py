"""Joins new objects to the study of the images that they are about."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version

from pydicom import Dataset, FileMetaDataset, dcmread
from pydicom.uid import ExplicitVRLittleEndian

from msvcl_app.export.ledger import Edition
from msvcl_core.dicom.content import dataset, reference
from msvcl_core.dicom.header import PRODUCT
from msvcl_core.errors import UserError
from msvcl_core.exam.image import ImageInfo
from msvcl_core.files import open_input
from msvcl_core.pixels import require_same_image

_UIDS = ("SOPClassUID", "SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID")
_EVEN_IF_EMPTY = (
    *("PatientName", "PatientID", "PatientBirthDate", "PatientSex"),
    *("StudyInstanceUID", "StudyDate", "StudyTime", "StudyID", "AccessionNumber", "ReferringPhysicianName"),
)
_IF_PRESENT = ("IssuerOfPatientID", "StudyDescription")
_SERIES_NUMBERS = {"report": 9001, "marks": 9002, "summary": 9003}


@dataclass(frozen=True)
class Study:
    sources: dict[str, Dataset]  # the images' own headers, by `ImageInfo.uid`
    edition: Edition
    earlier: list[Edition]  # those that it replaces, newest first

    @property
    def replaced(self) -> Edition | None:
        return self.earlier[0] if self.earlier else None

    def new_object(self, series: str, sop_class: str, modality: str, number: int = 1) -> Dataset:
        source = next(iter(self.sources.values()))
        day, time = f"{self.edition.made:%Y%m%d}", f"{self.edition.made:%H%M%S}"
        title = f"corrected {series}" if self.replaced else series
        made = dataset(
            SpecificCharacterSet="ISO_IR 192",
            SOPClassUID=sop_class,
            SOPInstanceUID=self.edition.uid(series if number == 1 else f"{series} {number}"),
            InstanceCreationDate=day,
            InstanceCreationTime=time,
            InstanceNumber=number,
            Modality=modality,
            SeriesInstanceUID=self.edition.uid(f"{series} series"),
            SeriesNumber=_SERIES_NUMBERS[series],
            SeriesDate=day,
            SeriesTime=time,
            SeriesDescription=f"{PRODUCT} {title} (research, not for diagnosis)",
            Manufacturer=PRODUCT,
            ManufacturerModelName=PRODUCT,
            SoftwareVersions=version("msvcl"),
            **{key: str(source.get(key) or "") for key in _EVEN_IF_EMPTY},
            **{key: str(source.get(key)) for key in _IF_PRESENT if source.get(key)},
        )
        made.file_meta = FileMetaDataset()
        made.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        return made

    @property
    def correction(self) -> list[str]:
        """The sentence that says which export this one replaces, if it replaces one."""
        old = self.replaced
        return (
            [f"Replaces the results of {old.made:%Y-%m-%d %H:%M:%S} (report {old.uid('report')})."]
            if old
            else []
        )


def read_sources(images: Sequence[ImageInfo]) -> dict[str, Dataset]:
    """Raises UserError unless a PACS could tell exactly which image each result is about."""
    sources: dict[str, Dataset] = {}
    for image in images:
        if not image.sop_class:
            raise UserError(f"{image.path} is no DICOM image, so DICOM results cannot refer to it.")
        with open_input(image.path, image.zipped) as stream:
            try:
                source = dcmread(stream, stop_before_pixels=True, force=True)
                complete = all(isinstance(uid, str) and uid for uid in map(source.get, _UIDS))
            except Exception as error:  # pydicom has no one class for a damaged file
                raise UserError(f"{image.path} has a damaged header. Export or copy it again.") from error
        if not complete:
            raise UserError(
                f"{image.path} lacks a study, series or image UID, so DICOM results cannot refer to it."
            )
        require_same_image(image, source.SOPInstanceUID)
        sources[image.uid] = source
    if len({source.SOPInstanceUID for source in sources.values()}) < len(images):
        raise UserError(
            f"Images beside {images[0].path} share one UID, so a mark could land on the wrong one. "
            "Export them again, each with its own UID."
        )
    if len({(source.StudyInstanceUID, str(source.get("PatientID"))) for source in sources.values()}) > 1:
        raise UserError(
            f"The images beside {images[0].path} are of several DICOM studies. Export one at a time."
        )
    return sources


def by_series(sources: Iterable[Dataset], sequence: str) -> list[Dataset]:
    series: dict[str, list[Dataset]] = defaultdict(list)
    for source in sources:
        series[source.SeriesInstanceUID].append(reference(source))
    return [dataset(SeriesInstanceUID=uid, **{sequence: items}) for uid, items in series.items()]
