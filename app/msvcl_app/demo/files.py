"""The phantom as Digital Mammography files."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
from pydicom import Dataset, FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, generate_uid

from msvcl_app.demo.anatomy import draw_view
from msvcl_core.dicom import classes, content
from msvcl_core.dicom.codes import BREAST, VIEWS
from msvcl_core.dicom.header import PHANTOM_MODEL, PRODUCT
from msvcl_core.exam.image import Side, View

SPACING_MM = 0.1

_AXES = {"RCC": "P\\L", "LCC": "A\\R", "RMLO": "P\\FL", "LMLO": "A\\FR"}


def write_phantom(
    folder: Path, seed: int = 0, spacing_mm: float = SPACING_MM, revision: int = 0
) -> list[Path]:
    """Each seed is another person, with a spiculated mass on the left and calcifications on the right."""

    def write(position: tuple[View, Side]) -> Path:
        view, side = position
        dataset = _dataset(side, view, spacing_mm, f"{revision} {seed} {spacing_mm}")
        dataset.PatientID = f"SYNTHETIC-{seed}"
        picture = draw_view(side, view, seed, spacing_mm)
        dataset.set_pixel_data(
            np.rint(picture * 4095).astype(np.uint16), "MONOCHROME2", 12, generate_instance_uid=False
        )
        file = folder / f"{side}{view}.dcm"
        dataset.save_as(file, enforce_file_format=True)
        return file

    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor() as threads:
        return list(threads.map(write, product((View.CC, View.MLO), Side)))


def _dataset(side: Side, view: View, spacing_mm: float, exam: str) -> Dataset:
    def uid(of: str) -> str:
        return generate_uid(entropy_srcs=[PHANTOM_MODEL, exam, of])

    made = content.dataset(
        SOPClassUID=classes.MAMMOGRAM,
        SOPInstanceUID=uid(side + view),
        StudyInstanceUID=uid("study"),
        SeriesInstanceUID=uid("series"),
        PatientName="PHANTOM^Synthetic",
        PatientBirthDate="19700101",
        PatientSex="F",
        StudyDate="20250101",
        StudyTime="120000",
        ContentDate="20250101",
        ContentTime="120000",
        StudyID="1",
        AccessionNumber="",
        ReferringPhysicianName="",
        StudyDescription="Synthetic phantom, not a patient",
        InstitutionName="Synthetic, not a patient",
        Modality="MG",
        Manufacturer=PRODUCT,
        ManufacturerModelName=PHANTOM_MODEL,
        SeriesNumber=1,
        InstanceNumber=list(_AXES).index(side + view) + 1,
        ImageType=["DERIVED", "PRIMARY", ""],
        PresentationIntentType="FOR PRESENTATION",
        ImageLaterality=side.value,
        ViewPosition=view.value,
        ViewCodeSequence=[VIEWS[view].item()],
        PatientOrientation=_AXES[side + view],
        BodyPartExamined="BREAST",
        OrganExposed="BREAST",
        AnatomicRegionSequence=[BREAST.item()],
        AcquisitionContextSequence=[],
        PositionerType="MAMMOGRAPHIC",
        DetectorType="",
        BreastImplantPresent="NO",
        ImagerPixelSpacing=[spacing_mm, spacing_mm],
        PixelIntensityRelationship="LOG",
        PixelIntensityRelationshipSign=-1,
        RescaleIntercept=0,
        RescaleSlope=1,
        RescaleType="US",
        WindowCenter=2048,
        WindowWidth=4096,
        PresentationLUTShape="IDENTITY",
        LossyImageCompression="00",
        BurnedInAnnotation="NO",
    )
    made.file_meta = FileMetaDataset()
    made.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    made.ViewCodeSequence[0].ViewModifierCodeSequence = []
    return made
