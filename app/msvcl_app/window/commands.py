"""Every command is one action, with its menu, keys, tooltip and state. The cheat sheet is read from them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QPushButton

from msvcl_app.privacy import discreet
from msvcl_app.station.editor import Editor
from msvcl_app.station.session import Session
from msvcl_app.station.workstation import Workstation
from msvcl_app.window.parts import button, literal, tooltip
from msvcl_app.window.theme import icon
from msvcl_core.errors import UserError


class Option(NamedTuple):
    """An entry of a menu that is filled as it opens."""

    text: str
    run: Callable[[], object]
    checked: bool | None = None
    key: str = ""  # the character of `text` that chooses it


class Commands:
    def __init__(self, bar: QMenuBar, station: Workstation, share: Callable[[QAction], None]) -> None:
        self._bar, self.station, self._share = bar, station, share
        self.menus: list[QMenu] = []
        self.actions: dict[str, QAction] = {}  # by id, such as "file.next_exam"
        self.lists: dict[str, QMenu] = {}  # by id too
        self._early_buttons: defaultdict[str, list[QPushButton]] = defaultdict(list)
        self._checks: dict[QAction, Callable[[], bool]] = {}
        self._conditions: dict[QAction, Callable[[], bool]] = {}
        events = station.events
        for changed in (events.opened, events.hung, events.findings, events.style):
            changed.connect(self.refresh)

    @property
    def session(self) -> Session:
        if self.station.session is None:
            raise UserError("Open an exam first.")
        return self.station.session

    @property
    def editor(self) -> Editor:
        if self.station.editor is None:
            raise UserError("Open an exam first.")
        return self.station.editor

    def add_menu(self, title: str) -> QMenu:
        self.menus.append(self._bar.addMenu(title))
        return self.menus[-1]

    def add(
        self,
        menu: QMenu,
        command_id: str,
        text: str,
        run: Callable[[], object],
        keys: str = "",
        *,
        symbol: str = "",
        checked: Callable[[], bool] | None = None,
        needs_exam: bool = True,
    ) -> QAction:
        """`keys` are separated by spaces. The first is the one that menus show."""
        action = menu.addAction(text)
        name = text.replace("&", "")
        action.setShortcuts([QKeySequence(key) for key in keys.split()])
        shown = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(tooltip(f"{name}  ({shown})" if shown else name))
        action.triggered.connect(lambda: self.run(run))
        if symbol:
            action.setIcon(icon(symbol))
            action.setIconVisibleInMenu(False)
        if checked:
            action.setCheckable(True)
            self._checks[action] = checked
        if needs_exam:
            self.enable_when(action, lambda: self.station.session is not None)
        for early in self._early_buttons.pop(command_id, ()):
            early.setToolTip(action.toolTip())
        self._share(action)
        self.actions[command_id] = action
        return action

    def enable_when(self, action: QAction, condition: Callable[[], bool]) -> None:
        self._conditions[action] = condition

    def add_setting(self, menu: QMenu, text: str, name: str, keys: str = "", symbol: str = "") -> QAction:
        """Toggles the setting of that `name`. Its id is "setting." and the name."""
        settings = self.station.settings

        def value() -> bool:
            return bool(getattr(settings, name))

        def toggle() -> None:
            setattr(settings, name, not value())

        settings.events[name].connect(self.refresh)
        return self.add(
            menu, f"setting.{name}", text, toggle, keys, symbol=symbol, checked=value, needs_exam=False
        )

    def add_list(
        self,
        menu: QMenu | None,
        list_id: str,
        title: str,
        options: Callable[[], Iterable[Option]],
        none: str = "",
    ) -> QMenu:
        """Without a `menu` it only pops up. `none` says why it is empty."""
        made = self.lists[list_id] = menu.addMenu(title) if menu else QMenu(title, self._bar)

        def fill() -> None:
            made.clear()
            try:
                found, reason = list(options()), none
            except UserError as error:
                found, reason = [], discreet(str(error), self.station.settings)
            for option in found:
                action = made.addAction(
                    literal(option.text).replace(option.key, "&" + option.key, bool(option.key))
                )
                action.setCheckable(option.checked is not None)
                action.setChecked(bool(option.checked))
                action.triggered.connect(lambda _=False, run=option.run: self.run(run))
            if not found:
                made.addAction(reason).setEnabled(False)

        made.aboutToShow.connect(fill)
        return made

    def button(self, command_id: str, text: str, role: str = "") -> QPushButton:
        """Runs a command, which may be added later."""
        made = button(text, lambda: self.actions[command_id].trigger(), role)
        if command_id in self.actions:
            made.setToolTip(self.actions[command_id].toolTip())
        else:
            self._early_buttons[command_id].append(made)
        return made

    def notify(self, text: str) -> None:
        self.station.events.notice.emit(text)

    def run(self, command: Callable[[], object]) -> None:
        self.notify("")
        self.station.events.attempt(command)
        self.refresh()

    def refresh(self) -> None:
        for action, holds in self._conditions.items():
            action.setEnabled(holds())
        for action, checked in self._checks.items():
            action.setChecked(action.isEnabled() and checked())
