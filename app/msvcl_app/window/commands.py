"""Every command is one action, with its menu, keys, tooltip and state. The cheat sheet is read from them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

from msvcl_app.station.editor import Editor
from msvcl_app.station.session import Session
from msvcl_app.station.workstation import Workstation
from msvcl_app.window.parts import literal, tooltip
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
        self.menus: dict[str, QMenu] = {}
        self.actions: dict[str, QAction] = {}  # by text, without the & that marks a key
        self.lists: dict[str, QMenu] = {}
        self._checks: dict[QAction, Callable[[], bool]] = {}
        self._need_an_exam: list[QAction] = []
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

    def menu(self, title: str) -> QMenu:
        """Help stays last."""
        name = title.replace("&", "")
        if name not in self.menus:
            self.menus[name] = self._bar.addMenu(title)
            if "Help" in self.menus:
                self._bar.addMenu(self.menus["Help"])
        return self.menus[name]

    def add(
        self,
        menu: QMenu,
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
            self._need_an_exam.append(action)
        self._share(action)
        self.actions[name] = action
        return action

    def add_setting(self, menu: QMenu, text: str, name: str, keys: str = "", symbol: str = "") -> QAction:
        def value() -> bool:
            return bool(getattr(self.station.settings, name))

        def toggle() -> None:
            self.station.configure(**{name: not value()})

        return self.add(menu, text, toggle, keys, symbol=symbol, checked=value, needs_exam=False)

    def add_list(
        self, menu: QMenu | None, title: str, options: Callable[[], Iterable[Option]], none: str = ""
    ) -> QMenu:
        """Without a `menu` it only pops up. `none` says why it is empty."""
        made = self.lists[title.replace("&", "")] = menu.addMenu(title) if menu else QMenu(title, self._bar)

        def fill() -> None:
            made.clear()
            try:
                found, reason = list(options()), none
            except UserError as error:
                found, reason = [], str(error)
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

    def run(self, command: Callable[[], object]) -> None:
        self.station.events.notice.emit("")
        self.station.events.attempt(command)
        self.refresh()

    def refresh(self) -> None:
        is_open = self.station.session is not None
        for action in self._need_an_exam:
            action.setEnabled(is_open)
        for action, checked in self._checks.items():
            action.setChecked(action.isEnabled() and checked())
