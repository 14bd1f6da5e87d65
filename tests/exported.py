"""A small phantom exam with results that are known exactly, for what is made from results."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from pydicom import dcmread, uid

from dicom_files import changed, save
from msvcl_app.demo.files import write_phantom
from msvcl_app.reading.signed import Snapshot
from msvcl_core.errors import UnreadableImage
from msvcl_core.exam.findings import (
    Bands,
    Birads,
    Density,
    DensityCategory,
    ExamResult,
    ImageResult,
    Mass,
    ModelId,
    Status,
)
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.grouping import group_exams
from msvcl_core.sources import refused, scan

# By view: the box and its link.
MARKS = {
    "LCC": (Box(110.5, 205, 156, 250.25), 1),
    "LMLO": (Box(150, 240, 196, 284), 1),
    "RCC": (Box(250, 300, 280, 325), None),
}


@cache
def phantom():
    """The four data sets, by view."""
    with TemporaryDirectory() as folder:
        return {file.stem: dcmread(file) for file in write_phantom(Path(folder), spacing_mm=0.4)}


def write_exam(folder, views=("RCC", "LCC", "RMLO", "LMLO"), syntax=uid.ExplicitVRLittleEndian, **changes):
    """Other `changes` make another study, with UIDs of its own."""

    def own(*of):
        return uid.generate_uid(entropy_srcs=[repr(changes), *of])

    study = {"StudyInstanceUID": own("study"), "SeriesInstanceUID": own("series")} | changes
    return [
        save(changed(phantom()[view], SOPInstanceUID=own(view), **study), folder / f"{view}.dcm", syntax)
        for view in views
    ]


def snapshot_for(folder, marks=MARKS, failed=()):
    (exam,) = group_exams(scan([folder]))
    density = Density(DensityCategory.B, dense=False)
    images = tuple(
        refused(image, UnreadableImage("It is damaged."))
        if image.label in failed
        else ImageResult(
            path=image.path,
            uid=image.uid,
            image_id=image.id,
            status=Status.ANALYSED,
            masses=(_mass(*marks[image.label]),) if image.label in marks else (),
            side=image.side,
            suspicion=_mass(*marks[image.label]).score if image.label in marks else 0.04,
        )
        for image in exam.images
    )
    result = ExamResult(
        ModelId("test", "1", 0.5, 0.1, Bands(0.3, 0.7)),
        images,
        density if len(failed) < len(images) else None,
    )
    return Snapshot.of_model(exam, result)


def _mass(box, link):
    score = 0.9 if link else 0.6
    return Mass(
        box=box,
        score=score,
        shown=True,
        link=link,
        birads=Birads.B4C,
        malignancy=0.8,
        size_mm=18,
        nipple_mm=60,
        chest_wall_mm=40,
    )
