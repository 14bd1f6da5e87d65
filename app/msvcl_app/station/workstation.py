"""The workstation without its window: opens exams, and keeps pictures, analysis and worklist in step."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from msvcl_app.demo import demo_exam
from msvcl_app.display.layout import Screen
from msvcl_app.reading.signed import ReadingState
from msvcl_app.settings import Settings, settings_file
from msvcl_app.station.analysis import Analysis
from msvcl_app.station.arrivals import Arrivals
from msvcl_app.station.background import Mailbox
from msvcl_app.station.current import CurrentExam
from msvcl_app.station.decoded import DecodedPictures
from msvcl_app.station.editor import Editor
from msvcl_app.station.events import Events
from msvcl_app.station.foreign import ForeignReports
from msvcl_app.station.intake import Intake
from msvcl_app.station.model import ModelInUse
from msvcl_app.station.opening import Opening
from msvcl_app.station.pixel_check import repainted, rewritten_files
from msvcl_app.station.prefetch import Prefetcher
from msvcl_app.station.sending import Sender
from msvcl_app.station.session import Session
from msvcl_app.station.viewing import Viewing, image_in
from msvcl_app.station.worklist import Worklist
from msvcl_app.store.database import ExamKey
from msvcl_app.store.store import Store
from msvcl_app.worker.client import Worker
from msvcl_core.errors import UserError
from msvcl_core.exam.grouping import Exam, PatientMatch, priors_of
from msvcl_core.exam.image import ImageId, ImageInfo, Side, View
from msvcl_core.home import active_model
from msvcl_core.sources import ListedFile


class Workstation:
    def __init__(self, model: Path | None = None, device: str | None = None) -> None:
        self.settings = Settings.load(settings_file())
        self.store = Store()
        self.events = events = Events()
        self.mailbox = Mailbox(events)
        self.pictures = DecodedPictures(events, self.mailbox)
        self.intake = Intake(self.store.headers, self.mailbox)
        self.arrivals = Arrivals(self.store.received, self.mailbox, self._receive)
        self.model = ModelInUse(model or active_model(), device)
        self.current = current = CurrentExam()
        self.worklist = worklist = Worklist(self.store, self.model.version, self.settings, events)
        self.analysis = Analysis(
            self.model, current, worklist, self.store.results, self.mailbox, self._may_work_ahead
        )
        self.sender = Sender(events, self.mailbox)
        self.foreign = ForeignReports(current, worklist, events, self.mailbox)
        self._prefetcher = Prefetcher(current, worklist, self.pictures, events)
        self._screens = [Screen()]
        chosen = self.settings.events
        for changed in (chosen.sort_by_score, chosen.hold_back_marks):
            changed.connect(worklist.arrange)
        current.events.session.connect(lambda: events.opened.emit())
        for changed in (
            events.opened,
            events.hung,
            events.findings,
            events.style,
            chosen.analyse_in_background,
        ):
            changed.connect(self.analysis.advance)
        for changed in (events.opened, events.findings, events.conclusion):
            changed.connect(self._note_state)

    @property
    def session(self) -> Session | None:
        return self.current.session

    @property
    def editor(self) -> Editor | None:
        return self.current.editor

    @property
    def open_key(self) -> ExamKey | None:
        return self.current.key

    @property
    def settled(self) -> bool:
        """Whether the open exam is decoded, analysed and restyled as far as it can be."""
        if self.intake.scanning or self.pictures.busy:
            return False
        session = self.session
        if session is None or self.model.problem:
            return True
        return not (
            session.running or session.style.missing([image_in(pane) for pane in session.view.filled])
        )

    def open_paths(self, paths: list[Path]) -> None:
        """Adds to the worklist, and opens one of the exams."""
        paths = [path.absolute() for path in paths]
        for folder in filter(os.path.isdir, paths):
            self.settings.remember(folder)
        self._open(paths)

    def open_demo(self) -> None:
        def phantom() -> Iterator[Path]:  # drawn on first use, which the scanning thread waits for
            yield demo_exam()

        self._open(phantom())

    def _open(self, paths: Iterable[Path]) -> None:
        opening = Opening(self.worklist, self.current)

        def take(entries: list[ListedFile], last: bool = False) -> None:
            if key := opening.choose(self.add(entries), entries, last):
                self.open_exam(key)

        def finish(entries: list[ListedFile]) -> None:
            take(entries, last=True)
            self.analysis.advance()
            if not opening.keys:
                self.events.notice.emit("No image was found there.")

        self.intake.scan(paths, take, finish)
        self.worklist.arrange()

    def add(self, entries: Iterable[ListedFile]) -> set[ExamKey]:
        keys = self.worklist.add(entries)
        if self.session:
            key = self.worklist.now_holding(self.session.exam)
            if key is None:
                self.current.show(None)
            elif key in keys:  # it may have gained images, or corrections
                self.open_exam(key)
        return keys

    def _receive(self, images: list[ImageInfo]) -> None:
        rows = [self.worklist.by_key[key] for key in self.add(images)]
        self.arrivals.retire(row.exam for row in rows if row.state is ReadingState.SIGNED)
        self.analysis.advance()

    def open_exam(self, key: ExamKey) -> None:
        if key not in self.worklist.by_key:
            raise UserError("That exam's files have been replaced.")
        exam = self.worklist.by_key[key].exam
        if self.session and self.session.exam == exam:
            return
        view = Viewing(exam, self._screens, self.pictures, self.settings, self.events)
        session = Session(exam, view, self.store.readings, self.settings, self.events)
        self.analysis.attach(session)
        self.current.show(session)
        signed = session.reading.sealed
        if signed and (files := rewritten_files(signed, session.reading.changes)):
            self.mailbox.in_background(
                partial(repainted, signed, files), partial(self._take_repainted, session), must_finish=False
            )
        self.arrivals.recall(exam, self.worklist.lists)

    def use_model(self, folder: Path, worker: Worker | None = None) -> None:
        """The open exam is opened anew. If its reading has begun, it keeps its results."""
        self.model.change(folder, worker)
        self.worklist.use_model(self.model.version)
        self.events.model.emit()
        if session := self.session:
            self.current.show(None)
            self.open_exam(session.exam.key)
        self.analysis.advance()

    def neighbour(self, by: int) -> ExamKey:
        """After a signed exam at the end of the list come those that were left unsigned."""
        rows = self.worklist.following(self.open_key, by)
        if not rows and by > 0 and self.session and self.session.reading.state is ReadingState.SIGNED:
            left = self.worklist.following(self.open_key, -1)[::-1]
            rows = [row for row in left if row.state is not ReadingState.SIGNED]
        if not rows:
            raise UserError(f"This is the {'last' if by > 0 else 'first'} exam in the worklist.")
        return rows[0].exam.key

    def clear(self) -> None:
        self.intake.stop()
        self.worklist.clear()
        self.current.show(None)

    def priors(self) -> list[tuple[Exam, PatientMatch]]:
        return (
            priors_of(self.session.exam, (row.exam for row in self.worklist.by_key.values()))
            if self.session
            else []
        )

    def place(self, image: ImageInfo, side: Side, view: View) -> None:
        """The reader says which side and view an image shows. The exam is hung and analysed anew."""
        session, editor = self.session, self.editor
        if not (session and editor and session.images.get(image.id) == image):
            raise UserError("Open this image's own exam to change its side or view.")
        editor.require_editable()
        if any(len(lesion.marks) == 2 and lesion.mark_in(image.id) for lesion in session.draft.lesions):
            raise UserError("A reviewed finding links this image to another view. Unlink it first.")
        self.store.positions.save(image, side, view)
        self.worklist.reload(session.exam.key)
        self.open_exam(session.exam.key)

    def set_screens(self, screens: list[Screen]) -> None:
        self._screens = screens
        if self.session:
            self.session.view.set_screens(screens)

    def close(self) -> None:
        self.mailbox.wake = lambda: None
        self.intake.close()
        self.arrivals.close()
        self.pictures.close()
        self.sender.close()
        self.model.close()
        self.analysis.close()
        self.store.close()

    def _may_work_ahead(self) -> bool:
        return self.settings.analyse_in_background and not self.intake.scanning

    def _take_repainted(self, session: Session, images: list[ImageId]) -> None:
        if images and session.reading.sealed:
            session.reading.note_repainted(images)
            self.analysis.attach(session)

    def _note_state(self) -> None:
        if self.session:
            self.worklist.set_state(self.session.exam.key, self.session.reading.listed_state)
