"""The File menu: opening, and moving through the worklist."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtWidgets import QFileDialog

from msvcl_app.station.workstation import Workstation
from msvcl_app.window.commands import Option
from msvcl_app.window.dialogs.files import FilesDialog

if TYPE_CHECKING:
    from msvcl_app.window.main import MainWindow


def recent_folders(station: Workstation) -> Iterator[Option]:
    """A folder is often named after its patient, so hiding identity hides these too."""
    for uri in [] if station.settings.hide_identity else station.settings.recent:
        folder = Path(QUrl(uri).toLocalFile())
        yield Option(str(folder), partial(station.open_paths, [folder]))


def add_file_menu(window: "MainWindow") -> None:
    commands, station = window.commands, window.station
    menu = commands.menu("&File")
    add = partial(commands.add, menu, needs_exam=False)

    def open_folder() -> None:
        if folder := QFileDialog.getExistingDirectory(window, "Open a folder of exams"):
            station.open_paths([Path(folder)])

    def open_files() -> None:
        if files := QFileDialog.getOpenFileNames(window, "Open DICOM files, a ZIP or an images.csv")[0]:
            station.open_paths([Path(file) for file in files])

    def clear() -> None:
        if window.may_leave_exam():
            station.clear()

    add("&Open folder…", open_folder, "Ctrl+O")
    add("Open &files…", open_files, "Ctrl+Shift+O")
    commands.add_list(menu, "Open &recent", lambda: recent_folders(station), "No folder to list")
    add("Open the &demo", station.open_demo)
    menu.addSeparator()
    add("&Next exam", lambda: window.go_to_exam(station.neighbour(1)), "N PgDown", symbol="next")
    add("&Previous exam", lambda: window.go_to_exam(station.neighbour(-1)), "P PgUp", symbol="previous")
    add("&Search the worklist", window.search_worklist, "Ctrl+F")
    commands.add_setting(menu, "Sort the worklist by &mass score", "sort_by_score")
    add("Files that were no&t shown…", lambda: FilesDialog(window, station).open())
    add("&Clear the worklist", clear, "Ctrl+W")
    menu.addSeparator()
    add("&Quit", window.close, "Ctrl+Q")
