"""The toolbar, and the status bar."""

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QSizePolicy, QStatusBar, QToolBar, QToolButton, QWidget

from msvcl_app.reading.wording import counted
from msvcl_app.window.commands import Commands
from msvcl_app.window.parts import button, label
from msvcl_app.window.theme import font, px

NOTICE_MS = 8000
_GROUPS = [
    ["Worklist", "Previous exam", "Next exam"],
    ["Overview", "CC pair", "MLO pair", "Right breast", "Left breast", "Single view", "With prior"],
    ["Previous step", "Next step"],
    ["Select and pan", "Window and level", "Magnifier", "Ruler", "Draw", "Undo"],
    ["Reset the view", "Actual pixels", "Invert", "Link views in mirror"],
    ["Style preview", "Show marks"],
]


class Toolbar(QToolBar):
    def __init__(self, commands: Commands) -> None:
        super().__init__("Tools", movable=False, iconSize=QSize(px(20), px(20)))
        self._commands = commands
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        for group in _GROUPS:
            self.addActions([commands.actions[name] for name in group])
            if group is not _GROUPS[-1]:
                self.addSeparator()
        space = QWidget()
        space.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(space)
        self.addAction(commands.actions["Findings and report"])
        for each in self.findChildren(QToolButton):
            each.setFont(font(12, bold=True))
        for name in ("Style preview", "Show marks"):
            self.button(name).setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            self.button(name).setFont(font(12))
        commands.actions["Style preview"].setIconText("Style")
        for changed in (commands.station.events.opened, commands.station.events.findings):
            changed.connect(self._count_marks)
        self._count_marks()

    def button(self, name: str) -> QToolButton:
        found = self.widgetForAction(self._commands.actions[name])
        assert isinstance(found, QToolButton)
        return found

    def _count_marks(self) -> None:
        session, text = self._commands.station.session, "Marks"
        if session and not session.revealed:
            text = "Held back"
        elif session and (count := len(session.standing) + len(session.foreign)):
            text = counted(count, "finding") + ", hidden" * session.marks_hidden
        self._commands.actions["Show marks"].setIconText(text)


class StatusBar(QStatusBar):
    def __init__(self, commands: Commands) -> None:
        super().__init__(sizeGripEnabled=False)
        self._station = commands.station
        self.notice = label()
        self.notice.setMinimumWidth(1)
        self.files = button("", lambda: commands.actions["Files that were not shown…"].trigger(), "link")
        self.files.setFont(font(11))
        self.files.hide()
        self.addWidget(self.notice, 1)
        self.addPermanentWidget(self.files)
        self.addPermanentWidget(label("Research software, not a cleared medical device", "small"))
        self.setContentsMargins(px(8), 0, px(8), 0)
        self._fade = QTimer(self, singleShot=True, interval=NOTICE_MS)
        self._fade.timeout.connect(self.notice.clear)
        self._station.events.notice.connect(self._show_notice)
        self._station.events.worklist.connect(self._count_files)

    def _show_notice(self, text: str) -> None:
        self.notice.setText(text)
        self._fade.start()

    def _count_files(self) -> None:
        count = len(self._station.worklist.other_files)
        self.files.setText(f"{counted(count, 'file')} not shown")
        self.files.setVisible(count > 0)
