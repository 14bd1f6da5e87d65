"""Drives the Site menu's windows."""

import csv
from unittest.mock import patch

from PySide6.QtWidgets import QFileDialog

from msvcl_app.reading.signed import ReadingState
from msvcl_app.window.dialogs.working import WorkingDialog
from reading_room import Room


class SiteRoom(Room):
    def __init__(self, qtbot, model=None):
        super().__init__(qtbot, model)
        self.station.settings.reader = "AB"

    def show(self, command):
        for each in self.window.findChildren(WorkingDialog):
            each.close()
        self.window.commands.actions[command].trigger()
        (dialog,) = (each for each in self.window.findChildren(WorkingDialog) if each.isVisible())
        self.wait(lambda: not dialog.working)
        return dialog

    def choose(self, dialog, button, path):
        """Clicks a button, and answers the system's file chooser. Returns the window's complaint."""
        with (
            patch.object(QFileDialog, "getExistingDirectory", return_value=str(path)),
            patch.object(QFileDialog, "getOpenFileName", return_value=(str(path), "")),
            patch.object(QFileDialog, "getSaveFileName", return_value=(str(path), "")),
        ):
            self.click(button, dialog)
        self.wait(lambda: not dialog.working)
        return dialog.problem.text()

    def agree(self, dialog, button):
        asked = self.answering(button, lambda: self.click(f"{button}…", dialog))
        self.wait(lambda: not dialog.working)
        return asked

    def sign(self, *keys, assessment="5"):
        self.focus()
        self.press(*keys, "Return", assessment, "B")
        with patch("msvcl_app.station.signing.doubts", return_value=[]):
            self.press("Ctrl+Return")
        assert self.session.reading.state is ReadingState.SIGNED

    def export(self, folder):
        """The rows of both tables."""
        folder.mkdir()
        assert not self.choose(self.show("site.export"), "Choose an empty folder…", folder)
        texts = ((folder / name).read_text("utf-8") for name in ("images.csv", "masses.csv"))
        return [list(csv.DictReader(text.splitlines())) for text in texts]


def rows(table):
    items = map(table.topLevelItem, range(table.topLevelItemCount()))
    return [[item.text(column) for column in range(table.columnCount())] for item in items]
