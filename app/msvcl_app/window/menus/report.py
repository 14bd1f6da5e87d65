"""The Report and Help menus."""

from functools import partial
from typing import TYPE_CHECKING

from msvcl_app.window.dialogs.about import AboutDialog, KeysDialog

if TYPE_CHECKING:
    from msvcl_app.window.main import MainWindow


def add_report_menu(window: "MainWindow") -> None:
    add, report = partial(window.commands.add, window.commands.menu("&Report")), window.report
    add("&Write the report", window.write_report, "Return Enter")
    add("&Sign", window.sign, "Ctrl+Return Ctrl+Enter")
    add("Start an &addendum", window.start_addendum, "Ctrl+M")
    add("&Copy as text", report.copy, "Ctrl+Shift+C")
    add("Save as &PDF…", report.save_pdf, "Ctrl+P")


def add_help_menu(window: "MainWindow") -> None:
    add = partial(window.commands.add, window.commands.menu("&Help"), needs_exam=False)
    add("&Keys and mouse", lambda: KeysDialog(window, window.commands).open(), "F1 ?")
    add("&About MSVCL", lambda: AboutDialog(window, window.station.analysis).open())
