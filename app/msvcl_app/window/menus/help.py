"""The Help menu."""

from functools import partial

from PySide6.QtWidgets import QWidget

from msvcl_app.window.commands import Commands
from msvcl_app.window.dialogs.about import AboutDialog, KeysDialog


def add_help_menu(commands: Commands, parent: QWidget) -> None:
    station = commands.station
    add = partial(commands.add, commands.add_menu("&Help"), needs_exam=False)
    add("help.keys", "&Keys and mouse", lambda: KeysDialog(parent, commands).open(), "F1 ?")
    add("help.about", "&About MSVCL", lambda: AboutDialog(parent, station.model, station.settings).open())
