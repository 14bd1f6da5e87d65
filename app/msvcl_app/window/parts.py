"""Small widgets that the panels share. Whatever text they are given stays plain text."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QSlider,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from msvcl_app.window.theme import px

STRETCH = None
Item = QWidget | QLayout | None


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setProperty("role", role)
    made.setWordWrap(wrap)
    if wrap:
        made.setMinimumWidth(1)  # a long word must not widen its panel
    return made


def show_text(target: QLabel, text: str) -> None:
    target.setText(text)
    target.setVisible(bool(text))


def button(
    text: str, clicked: Callable[[], object] | None = None, role: str = "", tip: str = ""
) -> QPushButton:
    """It takes no focus from the images, so the keys keep working after a click."""
    made = QPushButton(literal(text))
    made.setProperty("role", role)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setToolTip(tooltip(tip))
    if clicked:
        made.clicked.connect(lambda: clicked())
    return made


def slider(steps: int, moved: Callable[[int], object], tip: str) -> QSlider:
    made = QSlider(Qt.Orientation.Horizontal)
    made.setRange(0, steps)
    made.setPageStep(max(1, steps // 10))
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.setToolTip(tooltip(tip))
    made.valueChanged.connect(moved)
    return made


def table(widths: Mapping[str, int]) -> QTreeWidget:
    made = QTreeWidget()
    made.setRootIsDecorated(False)
    made.setUniformRowHeights(True)
    made.setHeaderLabels(list(widths))
    for index, width in enumerate(widths.values()):
        made.setColumnWidth(index, px(width))
    return made


def show_rows(table: QTreeWidget, rows: Iterable[Sequence[str]]) -> None:
    table.clear()
    table.addTopLevelItems([QTreeWidgetItem(list(cells)) for cells in rows])


def check_box(text: str, checked: bool) -> QCheckBox:
    made = QCheckBox(text)
    made.setChecked(checked)
    return made


def literal(text: str) -> str:
    """For buttons and menus, where an ampersand would mark a key."""
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    return f"<p style='white-space:pre'>{escape(text)}</p>" if text else ""


def row(*items: Item, gap: int = 6, margin: tuple[int, int] = (0, 0)) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, gap, margin)


def column(*items: Item, gap: int = 6, margin: tuple[int, int] = (0, 0)) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, gap, margin)


def _filled(layout: QBoxLayout, items: Sequence[Item], gap: int, margin: tuple[int, int]) -> QBoxLayout:
    layout.setSpacing(px(gap))
    layout.setContentsMargins(*map(px, margin * 2))
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def empty(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def message(parent: QWidget | None, title: str, text: str) -> QMessageBox:
    box = QMessageBox(parent)
    box.setWindowTitle(title)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    return box


def confirm(parent: QWidget, title: str, text: str, yes: str) -> bool:
    box = message(parent, title, text)
    agreed = box.addButton(yes, QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(box.addButton("Go &back", QMessageBox.ButtonRole.RejectRole))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is agreed


class TypingArea(QFrame):
    """While the focus is inside it, plain keys belong to its fields and not to the window's shortcuts."""

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            command = event.modifiers() & (
                Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
            )
            if not command and event.key() != Qt.Key.Key_Escape and event.key() < Qt.Key.Key_F1:
                event.accept()
                return True
        return super().event(event)


class Choice(QFrame):
    """A row of options. With the focus, typing one's first character chooses it and moves on."""

    chosen = Signal(str)

    def __init__(self, options: dict[str, str], moves_on: bool = True) -> None:
        super().__init__()
        self._moves_on = moves_on
        self.setObjectName("choice")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.buttons = {option: self._button(option, tip) for option, tip in options.items()}
        self.setLayout(row(*self.buttons.values(), gap=3, margin=(2, 2)))

    def show_choice(self, choice: str | None) -> None:
        for option, each in self.buttons.items():
            each.setChecked(option == choice)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if typed := next((option for option in self.buttons if option[0] == event.text().upper()), None):
            self.chosen.emit(typed)
            if self._moves_on:
                self.focusNextChild()
        else:
            super().keyPressEvent(event)

    def _button(self, option: str, tip: str) -> QPushButton:
        made = button(option, lambda: self.chosen.emit(option), "segment", tip)
        made.setCheckable(True)
        made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        return made
