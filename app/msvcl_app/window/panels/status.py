"""The status bar: the latest notice, and counts of files that were not shown and results not sent."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QStatusBar

from msvcl_app.reading.wording import counted
from msvcl_app.window.commands import Commands
from msvcl_app.window.message import MessageLabel
from msvcl_app.window.parts import label
from msvcl_app.window.theme import font, px

NOTICE_MS = 8000


class StatusBar(QStatusBar):
    def __init__(self, commands: Commands) -> None:
        super().__init__(sizeGripEnabled=False)
        self._station = commands.station
        self.notice = MessageLabel(self._station.settings, wrap=False)
        self.addWidget(self.notice, 1)
        self.files = commands.button("file.not_shown", "", "link")
        self.unsent = commands.button("pacs.queue", "", "link")
        for count in (self.files, self.unsent):
            count.setFont(font(11))
            self.addPermanentWidget(count)
            count.hide()
        self.addPermanentWidget(label("Research software, not a cleared medical device", "small"))
        self.setContentsMargins(px(8), 0, px(8), 0)
        self._fade = QTimer(self, singleShot=True, interval=NOTICE_MS)
        self._fade.timeout.connect(lambda: self.notice.setText(""))
        self._station.events.notice.connect(self._show_notice)
        self._station.events.worklist.connect(self._count_files)

    def show_unsent(self, count: int) -> None:
        self.unsent.setText(f"{counted(count, 'result')} not sent")
        self.unsent.setVisible(count > 0)

    def _show_notice(self, text: str) -> None:
        self.notice.setText(text)
        self._fade.start()

    def _count_files(self) -> None:
        count = len(self._station.worklist.other_files)
        self.files.setText(f"{counted(count, 'file')} not shown")
        self.files.setVisible(count > 0)
