"""Puts other CAD systems' marks on the open exam, from reports that were opened or received with it."""

from collections.abc import Sequence
from pathlib import Path

from msvcl_app.export.ledger import own_reports
from msvcl_app.pacs.desk import Desk
from msvcl_app.pacs.inbox import received_in, study_folder
from msvcl_app.reading.values import ForeignMark
from msvcl_core.dicom.cad_marks import place_mark, read_cad_report
from msvcl_core.dicom.classes import CAD_REPORT, NOT_IMAGES
from msvcl_core.errors import UnreadableImage
from msvcl_core.exam.findings import ImageResult
from msvcl_core.exam.grouping import Exam
from msvcl_core.sources import Entry


class ForeignReports:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._station = desk, desk.station
        self.with_optional = False
        self._shown_for: object = None
        self._station.events.opened.connect(self.refresh)
        self._station.events.worklist.connect(self.refresh)  # a report can be listed after its images

    def toggle_optional(self) -> None:
        self.with_optional = not self.with_optional
        self.refresh()

    def refresh(self) -> None:
        session = self._station.session
        opened = _reports(self._station.worklist.other_files)
        wanted = (session, len(opened), self.with_optional)
        if session is None or wanted == self._shown_for:
            return
        self._shown_for = wanted

        def show(found: tuple[list[ForeignMark], int]) -> None:
            marks, damaged = found
            if damaged:
                self._station.events.notice.emit("A CAD report is damaged, so its marks are not drawn.")
            if wanted == self._shown_for and (marks or session.foreign):
                session.show_foreign(marks)

        folder = study_folder(session.exam.images[0].study)
        if opened or folder.is_dir():
            self._desk.in_background(
                lambda: foreign_marks(session.exam, opened + _reports(received_in(folder)), wanted[2]), show
            )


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


def _reports(entries: Sequence[Entry]) -> list[Path]:
    files = (entry for entry in entries if isinstance(entry, ImageResult))
    return [file.path for file in files if (file.reason or "").startswith(NOT_IMAGES[CAD_REPORT])]
