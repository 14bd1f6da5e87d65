"""Joins new objects to the study of the images that they are about."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version

from pydicom import Dataset, FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian

from msvcl_app.export.ledger import Edition
from msvcl_app.export.sources import EVEN_IF_EMPTY, IF_PRESENT, UIDS
from msvcl_app.reading.attachments import CitedHeader
from msvcl_core.dicom.content import dataset, reference
from msvcl_core.dicom.header import PRODUCT
from msvcl_core.exam.image import ImageId

_SERIES_NUMBERS = {"report": 9001, "marks": 9002, "summary": 9003}


@dataclass(frozen=True)
class Study:
    headers: dict[ImageId, CitedHeader]
    edition: Edition
    earlier: list[Edition]  # those that it replaces, newest first

    @property
    def replaced(self) -> Edition | None:
        return self.earlier[0] if self.earlier else None

    @property
    def sources(self) -> list[Dataset]:
        return [self.source(image) for image in self.headers]

    def source(self, image: ImageId) -> Dataset:
        """Enough of an image to refer to it."""
        return dataset(**{key: self.headers[image].attributes[key] for key in UIDS})

    def new_object(self, series: str, sop_class: str, modality: str, number: int = 1) -> Dataset:
        source = next(iter(self.headers.values())).attributes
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
            **{key: source[key] for key in EVEN_IF_EMPTY},
            **{key: source[key] for key in IF_PRESENT if source[key]},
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


def by_series(sources: Iterable[Dataset], sequence: str) -> list[Dataset]:
    series: dict[str, list[Dataset]] = defaultdict(list)
    for source in sources:
        series[source.SeriesInstanceUID].append(reference(source))
    return [dataset(SeriesInstanceUID=uid, **{sequence: items}) for uid, items in series.items()]
