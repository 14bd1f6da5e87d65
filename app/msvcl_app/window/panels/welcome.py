"""The window with no exam open."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from msvcl_app.reading.wording import INTENDED_USE
from msvcl_app.window.commands import Commands
from msvcl_app.window.dialogs.files import file_name
from msvcl_app.window.message import MessageLabel
from msvcl_app.window.parts import STRETCH, button, column, empty, label, row, show_text
from msvcl_app.window.recent import recent_folders
from msvcl_app.window.theme import icon, px

WIDTH_PX = 440
FILES_LISTED = 4


class Welcome(QFrame):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._commands = commands
        self.setObjectName("welcome")
        logo = QLabel()
        logo.setPixmap(icon("msvcl").pixmap(px(52)))
        self.open = commands.button("file.open_folder", "Open a folder…", "primary")
        self.demo = button(
            "Try the demo", commands.station.open_demo, tip="A generated phantom, read by the real model"
        )
        self.status = MessageLabel(commands.station.settings, "warning")
        self._recent = column(gap=2)
        page = QWidget()
        page.setFixedWidth(px(WIDTH_PX))
        page.setLayout(
            column(
                row(
                    logo,
                    column(label("MSVCL", "hero"), label("Mammography workstation", "quiet"), gap=0),
                    STRETCH,
                    gap=14,
                ),
                label(
                    "Drop a folder of DICOM files, a patient's CD or a ZIP here. "
                    "Your files are never changed, and stay on this computer.",
                    wrap=True,
                ),
                row(self.open, self.demo, STRETCH),
                self.status,
                self._recent,
                label(INTENDED_USE, "quiet", wrap=True),
                gap=18,
            )
        )
        self.setLayout(column(STRETCH, row(STRETCH, page, STRETCH), STRETCH))
        for changed in (
            commands.station.events.worklist,
            commands.station.events.opened,
            commands.station.settings.events.hide_identity,
        ):
            changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        station = self._commands.station
        if station.session:
            return
        files = station.worklist.other_files[:FILES_LISTED]
        reasons = "\n".join(f"{file_name(station, file.path, short=True)}: {file.reason}" for file in files)
        show_text(self.status, "" if station.intake.scanning else reasons)
        empty(self._recent)
        if station.intake.scanning:
            self._recent.addWidget(label("Opening…", "title"))
            return
        for option in recent_folders(station):
            if not self._recent.count():
                self._recent.addWidget(label("Recent", "small"))
            text = self.fontMetrics().elidedText(option.text, Qt.TextElideMode.ElideMiddle, px(WIDTH_PX - 20))
            self._recent.addWidget(button(text, option.run, "link"))
