"""The bar above the pictures that asks about, or points to, images that did not hang by themselves."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFrame

from msvcl_app.display.hanging import Hanging
from msvcl_app.reading.wording import counted
from msvcl_app.station.session import Session
from msvcl_app.window.commands import Commands
from msvcl_app.window.dialogs.files import FilesDialog
from msvcl_app.window.dialogs.other_readings import OtherReadingsDialog
from msvcl_app.window.dialogs.position import ask_position
from msvcl_app.window.parts import button, empty, label, row, tooltip
from msvcl_core.exam.findings import Status
from msvcl_core.exam.image import ImageInfo, ImageKind


class AttentionBar(QFrame):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._commands = commands
        self.setObjectName("bar")
        self._row = row(gap=8, margin=(12, 4))
        self.setLayout(self._row)
        self.hide()
        self._shown: object = None
        events = commands.station.events
        for changed in (events.opened, events.worklist):
            changed.connect(self.refresh)

    def refresh(self) -> None:
        station = self._commands.station
        session = station.session
        state = session, session and session.reading.listed_state, len(station.worklist.other_files)
        if state == self._shown:
            return
        self._shown = state
        empty(self._row)
        if session:
            self._point_to_unsigned(session)
            self._point_to_other_readings(session)
            self._point_to_unreadable(session)
            self._point_to_unhung(session)
            self._row.addStretch()
        self.setVisible(self._row.count() > 1)

    def _point_to_unsigned(self, session: Session) -> None:
        reading = session.reading
        if reading.outdated:
            amend = self._commands.actions["report.addendum"].trigger
            self._add(f"Since signing, {reading.changes.words}.", "warning", "Start an addendum", amend)
        elif reading.sealed and (absent := ", ".join(image.label for image in reading.changes.absent)):
            read = self._commands.actions["report.write"].trigger
            self._add(f"The signed report also covers {absent}, not open now.", "quiet", "Report", read)

    def _point_to_other_readings(self, session: Session) -> None:
        if session.reading.others:
            text = "This exam has another reading, made before its patient details were corrected."
            self._add(text, "warning", "Show it…", lambda: OtherReadingsDialog(self, session).open())

    def _point_to_unreadable(self, session: Session) -> None:
        station, folders = self._commands.station, {image.path.parent for image in session.exam.readable}
        beside = (file for file in station.worklist.other_files if file.path.parent in folders)
        if failed := sum(file.status is Status.FAILED for file in beside):
            text = f"{counted(failed, 'file')} in this exam's folder could not be read."
            self._add(text, "warning", "Details…", lambda: FilesDialog(self, station).open())

    def _point_to_unhung(self, session: Session) -> None:
        images, hung = session.exam.readable, session.view.hanger.images(Hanging.OVERVIEW)
        unplaced = [
            each for each in images if not (each.side and each.view) and each.kind is not ImageKind.OTHER
        ]
        extra = [image for image in images if image not in hung]
        if unplaced:
            text = unplaced[0].conflict or f"Side or view is unknown for {counted(len(unplaced), 'image')}."
            ask = partial(self._commands.run, partial(self._ask, unplaced[0]))
            self._add(text, "warning", "Set side and view…", ask)
        elif extra and len(images) > 1:
            text = f"{counted(len(extra), 'further image')}: {session.names(extra[:4])}"
            self._add(text, "quiet", "All images…", self._list_images)

    def _list_images(self) -> None:
        self._commands.lists["hanging.images"].popup(self.mapToGlobal(self.rect().bottomLeft()))

    def _add(self, text: str, role: str, offer: str, accepted: Callable[[], object]) -> None:
        words = label(text, role)
        words.setMinimumWidth(1)
        words.setToolTip(tooltip(text))
        self._row.addWidget(words)
        self._row.addWidget(button(offer, accepted, "link"))

    def _ask(self, image: ImageInfo) -> None:
        self._commands.session.view.hang(Hanging.SINGLE, image)
        ask_position(self, self._commands.station, image)
