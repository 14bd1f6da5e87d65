"""Puts other CAD systems' marks on the open exam, from reports that were opened or received with it."""

from msvcl_app.pacs.foreign import cad_reports, foreign_marks
from msvcl_app.pacs.inbox import received_in, study_folder
from msvcl_app.reading.lesion import ForeignMark
from msvcl_app.station.background import Mailbox
from msvcl_app.station.current import CurrentExam
from msvcl_app.station.events import Events
from msvcl_app.station.worklist import Worklist


class ForeignReports:
    def __init__(self, current: CurrentExam, worklist: Worklist, events: Events, mailbox: Mailbox) -> None:
        self._current, self._worklist, self._events, self._mailbox = current, worklist, events, mailbox
        self.with_optional = False
        self._shown_for: object = None
        events.opened.connect(self.refresh)
        events.worklist.connect(self.refresh)  # a report can be listed after its images

    def toggle_optional(self) -> None:
        self.with_optional = not self.with_optional
        self.refresh()

    def refresh(self) -> None:
        session, with_optional = self._current.session, self.with_optional
        opened = cad_reports(self._worklist.other_files)
        wanted = (session, len(opened), with_optional)
        if session is None or wanted == self._shown_for:
            return
        self._shown_for = wanted
        folder = study_folder(session.exam.images[0].study)

        def read() -> tuple[list[ForeignMark], int]:
            return foreign_marks(session.exam, opened + cad_reports(received_in(folder)), with_optional)

        def show(found: tuple[list[ForeignMark], int]) -> None:
            marks, damaged = found
            if damaged:
                self._events.notice.emit("A CAD report is damaged, so its marks are not drawn.")
            if wanted == self._shown_for and (marks or session.foreign):
                session.show_foreign(marks)

        if opened or folder.is_dir():
            self._mailbox.in_background(read, show, must_finish=False)
