"""The workstation without its window: opens exams, and keeps pictures, analysis and worklist in step."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from msvcl_app.demo import demo_exam
from msvcl_app.display.hanging import WITH_PRIOR, Hanger, Hanging
from msvcl_app.display.layout import Screen
from msvcl_app.reading.values import ReadingState
from msvcl_app.settings import Settings, settings_file
from msvcl_app.station.analysis import Analysis
from msvcl_app.station.editor import Editor
from msvcl_app.station.events import Events, Mailbox
from msvcl_app.station.gallery import Gallery
from msvcl_app.station.intake import Intake
from msvcl_app.station.opening import Opening
from msvcl_app.station.session import Session
from msvcl_app.station.viewing import Viewing, image_in
from msvcl_app.station.worklist import Worklist
from msvcl_app.store.database import ExamKey
from msvcl_app.store.store import Store
from msvcl_app.worker.client import Worker
from msvcl_core.errors import UserError
from msvcl_core.exam.grouping import Exam, Match, priors_of
from msvcl_core.exam.image import ImageInfo, Side, View
from msvcl_core.home import active_model
from msvcl_core.sources import Entry


class Workstation:
    def __init__(self, model: Path | None = None, device: str | None = None) -> None:
        self.settings = Settings.load(settings_file())
        self.store = Store()
        self.events = events = Events()
        self.mailbox = Mailbox(events)
        self.gallery = Gallery(events, self.mailbox)
        self.intake = Intake(self.store.headers, self.mailbox)
        self.analysis = Analysis(self, model or active_model(), device)
        manifest = self.analysis.manifest
        self.worklist = Worklist(self.store, manifest.version if manifest else "", self.settings, events)
        self.session: Session | None = None
        self.editor: Editor | None = None
        self._screens = [Screen()]
        self._next: ExamKey | None = None
        for changed in (events.opened, events.hung):
            changed.connect(self._want_pictures)
        for changed in (events.opened, events.hung, events.findings, events.style):
            changed.connect(self.analysis.advance)
        for changed in (events.findings, events.conclusion):
            changed.connect(self._note_state)
        events.worklist.connect(self._follow_worklist)

    @property
    def open_key(self) -> ExamKey | None:
        return self.session.exam.key if self.session else None

    @property
    def settled(self) -> bool:
        """Whether the open exam is decoded, analysed and restyled as far as it can be."""
        if self.intake.scanning or self.gallery.busy:
            return False
        session = self.session
        if session is None or self.analysis.problem:
            return True
        return not (
            session.running or session.style.missing([image_in(pane) for pane in session.view.filled])
        )

    def open_paths(self, paths: list[Path]) -> None:
        """Adds to the worklist, and opens one of the exams."""
        paths = [path.absolute() for path in paths]
        for folder in filter(os.path.isdir, paths):
            self.settings.remember(folder)
        self.settings.keep()
        self._open(paths)

    def open_demo(self) -> None:
        def phantom() -> Iterator[Path]:  # drawn on first use, which the scanning thread waits for
            yield demo_exam()

        self._open(phantom())

    def _open(self, paths: Iterable[Path]) -> None:
        opening = Opening(self)
        self.intake.scan(paths, opening.found, opening.finished)
        self.worklist.arrange()

    def add(self, entries: list[Entry]) -> set[ExamKey]:
        keys = self.worklist.add(entries)
        if self.session:
            key = self.worklist.now_holding(self.session.exam)
            if key is None:
                self._close_exam()
            elif key in keys:  # it may have gained images, or corrections
                self.open_exam(key)
        return keys

    def check_received(self) -> None:
        if entries := self.intake.newly_received():
            self.add(entries)
            self.analysis.advance()

    def open_exam(self, key: ExamKey) -> None:
        if key not in self.worklist.by_key:
            raise UserError("That exam's files have been replaced.")
        exam = self.worklist.by_key[key].exam
        if self.session and self.session.exam == exam:
            return
        view = Viewing(exam, self._screens, self.gallery, self.settings, self.events)
        session = Session(exam, view, self.store.readings, self.settings, self.events)
        self.analysis.attach(session)
        self.session, self.editor = session, Editor(session)
        self.events.opened.emit()

    def use_model(self, folder: Path, worker: Worker | None = None) -> None:
        """The open exam is opened anew. If its reading has begun, it keeps its results."""
        self.worklist.use_model(self.analysis.use(folder, worker).version)
        self.events.model.emit()
        if session := self.session:
            self._close_exam()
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
        self._close_exam()

    def priors(self) -> list[tuple[Exam, Match]]:
        return (
            priors_of(self.session.exam, (row.exam for row in self.worklist.by_key.values()))
            if self.session
            else []
        )

    def place(self, image: ImageInfo, side: Side, view: View) -> None:
        """The reader says which side and view an image shows. The exam is hung and analysed anew."""
        session, editor = self.session, self.editor
        if not (session and editor and session.images.get(image.uid) == image):
            raise UserError("Open this image's own exam to change its side or view.")
        editor.require_editable()
        if any(len(lesion.marks) == 2 and lesion.mark_in(image.uid) for lesion in session.reading.lesions):
            raise UserError("A reviewed finding links this image to another view. Unlink it first.")
        if sum(other.stated_uid == image.stated_uid for other in session.exam.images) > 1:
            raise UserError("Images of this exam share one UID. Export them again, each with its own.")
        self.store.readings.save_position(session.exam.key, image.uid, side, view)
        self.worklist.reload(session.exam.key)
        self.open_exam(session.exam.key)

    def set_screens(self, screens: list[Screen]) -> None:
        self._screens = screens
        if self.session:
            self.session.view.set_screens(screens)

    def configure(self, **changes: object) -> None:
        for name, value in changes.items():
            setattr(self.settings, name, value)
        self.settings.keep()
        self.worklist.arrange()
        self.events.hung.emit()
        self.events.findings.emit()

    def close(self) -> None:
        self.mailbox.wake = lambda: None
        self.intake.close()
        self.gallery.close()
        self.analysis.close()
        self.store.close()

    def _close_exam(self) -> None:
        self.session = self.editor = None
        self.events.opened.emit()

    def _note_state(self) -> None:
        if self.session:
            self.worklist.reload_state(self.session.exam.key)

    def _upcoming(self) -> Exam | None:
        rows = self.worklist.following(self.session.exam.key) if self.session else []
        return rows[0].exam if rows else None

    def _follow_worklist(self) -> None:
        upcoming = self._upcoming()
        if (upcoming.key if upcoming else None) != self._next:
            self._want_pictures()

    def _want_pictures(self) -> None:
        """What hangs now, the rest of this exam and its prior, then the next exam's first screen."""
        upcoming = self._upcoming()
        self._next = upcoming.key if upcoming else None
        if self.session is None:
            self.gallery.want([])
            return
        view = self.session.view
        images = [image_in(pane) for pane in view.filled] + view.hanger.images(Hanging.OVERVIEW)
        images += [image for image in self.session.exam.readable if image.refusal is None]
        images += [image for hanging in WITH_PRIOR for image in view.hanger.images(hanging)]
        if upcoming:
            hanger = Hanger(upcoming)
            images += hanger.images(hanger.opening)
        keys = [(image, view.frame(image)) for image in images]
        slices = [(image, frame + by) for image, frame in keys[: len(view.filled)] for by in (1, -1, 2, -2)]
        self.gallery.want(keys + [(image, frame) for image, frame in slices if 0 <= frame < image.frames])
