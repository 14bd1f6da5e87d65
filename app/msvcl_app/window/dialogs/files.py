"""The files that gave no image, each with its reason."""

from pathlib import Path

from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from msvcl_app.privacy import discreet
from msvcl_app.station.workstation import Workstation
from msvcl_app.window.dialogs.base import Dialog
from msvcl_app.window.parts import table, tooltip
from msvcl_app.window.theme import px
from msvcl_core.exam.findings import Status


def file_name(station: Workstation, path: Path, short: bool = False) -> str:
    """A file or its folder can be named after the patient."""
    return "A file" if station.settings.hide_identity else path.name if short else str(path)


class FilesDialog(Dialog):
    def __init__(self, parent: QWidget, station: Workstation) -> None:
        super().__init__(parent, "Files that were not shown")
        self.table = table({"File": 220, "State": 80, "Reason": 400})
        for file in sorted(station.worklist.other_files, key=lambda file: file.status is not Status.FAILED):
            reason = discreet(file.reason or "", station.settings)
            item = QTreeWidgetItem(
                self.table, [file_name(station, file.path, short=True), file.status, reason]
            )
            item.setToolTip(0, tooltip(file_name(station, file.path)))
            item.setToolTip(2, tooltip(reason))
        self.fill(self.table)
        self.resize(px(860), px(400))
