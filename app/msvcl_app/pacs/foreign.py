"""Other CAD systems' marks, from their reports."""

from collections.abc import Sequence
from pathlib import Path

from msvcl_app.export.ledger import own_reports
from msvcl_app.reading.lesion import ForeignMark
from msvcl_core.dicom.cad_marks import read_cad_report
from msvcl_core.errors import FileContent, UnreadableImage
from msvcl_core.exam.findings import ImageResult
from msvcl_core.exam.grouping import Exam
from msvcl_core.imaging.cad_placement import place_mark
from msvcl_core.sources import ListedFile


def foreign_marks(exam: Exam, files: Sequence[Path], with_optional: bool) -> tuple[list[ForeignMark], int]:
    """The marks, and how many reports were damaged.

    A report that another replaces is left out. So are our own: their marks are on screen already.
    """
    study = exam.images[0].study
    reports, damaged = {}, 0
    for file in files:
        try:
            if report := read_cad_report(file, study):
                reports[report.uid] = report
        except UnreadableImage:
            damaged += 1
    left_out = own_reports(exam.images[0]).union(*(report.replaces for report in reports.values()))
    marks = [
        ForeignMark(placed.image, placed.outline, f"{report.maker or 'Other CAD'}: {mark.finding}")
        for uid, report in reports.items()
        if uid not in left_out
        for mark in report.marks
        if with_optional or not mark.optional
        for placed in place_mark(mark, exam.images)
    ]
    return marks, damaged


def cad_reports(entries: Sequence[ListedFile]) -> list[Path]:
    files = (entry for entry in entries if isinstance(entry, ImageResult))
    return [file.path for file in files if file.content is FileContent.CAD_REPORT]
