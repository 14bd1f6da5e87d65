"""The File menu: opening, and moving through the worklist."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from msvcl_app.store.backups import backups
from msvcl_app.store.store import store_file
from msvcl_app.window.commands import Commands
from msvcl_app.window.dialogs.files import FilesDialog
from msvcl_app.window.navigation import Navigation
from msvcl_app.window.panels.worklist import WorklistPanel
from msvcl_app.window.parts import confirm
from msvcl_app.window.recent import recent_folders
from msvcl_core.errors import UserError


def add_file_menu(
    commands: Commands,
    parent: QWidget,
    navigation: Navigation,
    worklist: WorklistPanel,
    close_to_restore: Callable[[], None],
) -> None:
    station = commands.station
    menu = commands.add_menu("&File")
    add = partial(commands.add, menu, needs_exam=False)

    def open_folder() -> None:
        if folder := QFileDialog.getExistingDirectory(parent, "Open a folder of exams"):
            station.open_paths([Path(folder)])

    def open_files() -> None:
        if files := QFileDialog.getOpenFileNames(parent, "Open DICOM files, a ZIP or an images.csv")[0]:
            station.open_paths([Path(file) for file in files])

    def restore() -> None:
        if not backups(store_file()):
            raise UserError("There is no backup yet.")
        text = "This window closes first. Then you choose the backup."
        if confirm(parent, "Restore a backup", text, "&Close the window"):
            close_to_restore()

    def clear() -> None:
        if navigation.may_leave_exam():
            station.clear()

    add("file.open_folder", "&Open folder…", open_folder, "Ctrl+O")
    add("file.open_files", "Open &files…", open_files, "Ctrl+Shift+O")
    commands.add_list(
        menu, "file.recent", "Open &recent", lambda: recent_folders(station), "No folder to list"
    )
    add("file.open_demo", "Open the &demo", station.open_demo)
    menu.addSeparator()
    add(
        "file.next_exam",
        "&Next exam",
        lambda: navigation.go_to(station.neighbour(1)),
        "N PgDown",
        symbol="next",
    )
    add(
        "file.previous_exam",
        "&Previous exam",
        lambda: navigation.go_to(station.neighbour(-1)),
        "P PgUp",
        symbol="previous",
    )
    add("file.search", "&Search the worklist", worklist.start_search, "Ctrl+F")
    commands.add_setting(menu, "Sort the worklist by s&uspicion", "sort_by_score")
    add("file.not_shown", "Files that were no&t shown…", lambda: FilesDialog(parent, station).open())
    add("file.clear", "&Clear the worklist", clear, "Ctrl+W")
    menu.addSeparator()
    add("file.restore", "Restore a &backup…", restore)
    add("file.quit", "&Quit", parent.close, "Ctrl+Q")
