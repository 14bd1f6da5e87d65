import sqlite3
import sys
from contextlib import closing

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from msvcl_app import launch
from msvcl_app.store.backups import back_up, backups
from msvcl_app.store.database import Database
from msvcl_app.store.store import store_file
from msvcl_app.window.dialogs.restore import RestoreDialog
from msvcl_app.window.main import MainWindow


def write(*notes):
    with closing(Database(store_file())) as database:
        database.run("CREATE TABLE IF NOT EXISTS notes (note TEXT)")
        for note in notes:
            database.run("INSERT INTO notes VALUES (?)", note)


def notes(file=None):
    with closing(sqlite3.connect(file or store_file())) as connection:
        return [note for (note,) in connection.execute("SELECT note FROM notes")]


def spoil_notes(file):
    with closing(sqlite3.connect(file)) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'notes'").fetchone()
        (size,) = connection.execute("PRAGMA page_size").fetchone()
    with file.open("r+b") as stream:
        stream.seek((page - 1) * size)
        stream.write(b"\xff" * size)


@pytest.fixture
def start_window(qapp, monkeypatch, tmp_path):
    """Runs the program as a user starts it. `act` gets each window as it comes up."""
    monkeypatch.setattr(launch, "_is_seen", lambda: True)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr(sys, "setswitchinterval", lambda _: None)
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)

    def start(act):
        met = set(QApplication.topLevelWidgets())

        def look():
            for window in set(QApplication.topLevelWidgets()) - met:
                if window.isVisible():
                    met.add(window)
                    QTimer.singleShot(0, lambda window=window: act(window))

        timer = QTimer(interval=5)
        timer.timeout.connect(look)
        timer.start()
        try:
            return launch.open_window([], device="cpu")
        finally:
            timer.stop()

    return start


def test_the_window_offers_a_backup_for_a_lost_store_and_backs_up_when_it_closes(start_window):
    write("signed")
    back_up(store_file())
    store_file().write_bytes(b"")
    said = []

    def act(window):
        if isinstance(window, RestoreDialog):
            said.append(window.problem.text())
            window.main_button.click()
        else:
            write("later")
            window.close()

    assert start_window(act) == 0
    assert "is empty" in said[0]
    assert notes(backups(store_file())[0].file) == ["signed", "later"]


def test_the_file_menu_closes_the_window_and_restores(start_window):
    write("signed")
    back_up(store_file())
    write("by mistake")

    def act(window):
        if isinstance(window, MainWindow):
            window.commands.actions["file.restore"].trigger()
        elif isinstance(window, RestoreDialog):
            window.main_button.click()
        else:
            window.buttons()[0].click()

    assert start_window(act) == 0
    assert notes() == ["signed"]
