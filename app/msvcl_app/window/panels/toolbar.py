"""The toolbar."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QSizePolicy, QToolBar, QToolButton, QWidget

from msvcl_app.reading.wording import counted
from msvcl_app.window.commands import Commands
from msvcl_app.window.theme import font, px

_GROUPS = [
    ["setting.show_worklist", "file.previous_exam", "file.next_exam"],
    [
        "hanging.overview",
        "hanging.cc",
        "hanging.mlo",
        "hanging.right",
        "hanging.left",
        "hanging.single",
        "hanging.with_prior",
    ],
    ["hanging.previous_step", "hanging.next_step"],
    ["tool.pointer", "tool.window", "tool.magnifier", "tool.ruler", "tool.draw", "findings.undo"],
    ["display.reset", "display.actual_pixels", "display.invert", "setting.linked"],
    ["style.preview", "findings.show_marks"],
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
        self.addAction(commands.actions["setting.show_panel"])
        for each in self.findChildren(QToolButton):
            each.setFont(font(12, bold=True))
        for name in ("style.preview", "findings.show_marks"):
            self.button(name).setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            self.button(name).setFont(font(12))
        commands.actions["style.preview"].setIconText("Style")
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
            text = counted(count, "finding")
            if session.marks_hidden:
                text += ", hidden"
        self._commands.actions["findings.show_marks"].setIconText(text)
