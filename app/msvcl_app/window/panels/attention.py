"""The bar above the pictures that asks about, or points to, images that did not hang by themselves."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFrame

from msvcl_app.display.hanging import Hanging
from msvcl_app.reading.wording import counted
from msvcl_app.window.commands import Commands
from msvcl_app.window.dialogs.files import FilesDialog
from msvcl_app.window.dialogs.position import ask_position
from msvcl_app.window.parts import button, empty, label, row
from msvcl_core.exam.findings import Status
from msvcl_core.exam.image import ImageInfo, Kind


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
        station, run = self._commands.station, self._commands.run
        session = station.session
        state = session, session and session.reading.state, len(station.worklist.other_files)
        if state == self._shown:
            return
        self._shown = state
        empty(self._row)
        if session:
            images = session.exam.readable
            folders = {image.path.parent for image in images}
            failed = [
                f
                for f in station.worklist.other_files
                if f.status is Status.FAILED and f.path.parent in folders
            ]
            unplaced = [
                image for image in images if not (image.side and image.view) and image.kind is not Kind.OTHER
            ]
            extra = [image for image in images if image not in session.view.hanger.images(Hanging.OVERVIEW)]
            if late := ", ".join(image.label for image in session.unsigned):
                amend = self._commands.actions["Start an addendum"].trigger
                self._add(f"The signed report does not cover {late}.", "warning", "Start an addendum", amend)
            if failed:
                text = f"{counted(len(failed), 'file')} in this exam's folder could not be read."
                self._add(text, "warning", "Details…", lambda: FilesDialog(self, station).open())
            if unplaced:
                text = (
                    unplaced[0].conflict or f"Side or view is unknown for {counted(len(unplaced), 'image')}."
                )
                self._add(
                    text, "warning", "Set side and view…", partial(run, partial(self._ask, unplaced[0]))
                )
            elif extra and len(images) > 1:
                menu = self._commands.lists["All images"]
                text = (
                    f"{counted(len(extra), 'further image')}: {', '.join(image.label for image in extra[:4])}"
                )
                self._add(
                    text,
                    "quiet",
                    "All images…",
                    lambda: menu.popup(self.mapToGlobal(self.rect().bottomLeft())),
                )
            self._row.addStretch()
        self.setVisible(self._row.count() > 1)

    def _add(self, text: str, role: str, offer: str, accepted: Callable[[], object]) -> None:
        words = label(text, role)
        words.setMinimumWidth(1)
        self._row.addWidget(words)
        self._row.addWidget(button(offer, accepted, "link"))

    def _ask(self, image: ImageInfo) -> None:
        self._commands.session.view.hang(Hanging.SINGLE, image)
        ask_position(self, self._commands.station, image)
