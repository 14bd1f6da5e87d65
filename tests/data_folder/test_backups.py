import shutil
import sqlite3
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from msvcl_app import launch
from msvcl_app.store import backup_schedule
from msvcl_app.store.backup_schedule import backing_up
from msvcl_app.store.backups import back_up, backups, backups_folder
from msvcl_app.store.connecting import examine_store
from msvcl_app.store.database import Database
from msvcl_app.store.errors import StoreLost
from msvcl_app.store.store import Store, store_file
from msvcl_app.window.dialogs.restore import RestoreDialog
from msvcl_app.window.main import MainWindow
from msvcl_core.errors import UserError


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


LOSSES = {
    "is missing": lambda file: file.unlink(),
    "is empty": lambda file: file.write_bytes(b""),
    "is damaged": lambda file: file.write_bytes(b"not a database" * 100),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_lost_store_is_reported_and_left_alone_until_it_is_restored(msvcl, loss):
    write("signed")
    back_up(store_file())
    LOSSES[loss](store_file())
    left = store_file().exists() and store_file().read_bytes()
    for opening in (Store, lambda: examine_store(store_file())):
        with pytest.raises(StoreLost, match=f"{loss}.*msvcl restore"):
            opening()
    assert (store_file().exists() and store_file().read_bytes()) == left
    assert msvcl("restore", "1")[0] == 0
    write("later")
    assert notes() == ["signed", "later"]


def test_an_empty_store_with_no_backup_is_reported_and_keeps_its_journal(home):
    write("signed")
    store_file().write_bytes(b"")
    (home / "readings.sqlite-wal").write_bytes(b"the last readings")
    with pytest.raises(StoreLost, match="is empty, and there is no backup"):
        Store()
    assert (home / "readings.sqlite-wal").read_bytes() == b"the last readings"


def test_a_backup_holds_what_is_committed_and_waits_for_no_writer():
    with closing(Database(store_file())) as database:
        write("signed")  # it is only in the journal, as the store is still open
        with database.transaction():
            database.run("INSERT INTO notes VALUES ('half done')")
            backup = back_up(store_file())
    assert notes(backup.file) == ["signed"]
    assert {file.name for file in backup.file.parent.iterdir()} == {backup.file.name, "backups.lock"}


def test_restoring_keeps_the_file_that_it_replaces(msvcl, monkeypatch):
    for note in ("first", "second"):
        write(note)
        back_up(store_file())
    write("third")
    status, listed = msvcl("restore", "--list")
    assert status == 0 and [line[:8] for line in listed.splitlines()] == ["Backup 2", "Backup 1"]
    assert msvcl("restore", "7")[0] == 2 and len(notes()) == 3
    monkeypatch.setattr("typer.prompt", lambda text, default, type: default)
    status, said = msvcl("restore")
    (replaced,) = backups_folder(store_file()).glob("replaced-*/readings.sqlite")
    assert status == 0 and str(replaced.parent) in said
    assert (notes(), notes(replaced)) == (["first", "second"], ["first", "second", "third"])


def test_nothing_is_restored_under_an_open_store_or_from_a_damaged_backup(msvcl):
    write("first")
    backup = back_up(store_file())
    write("second")
    with closing(Store()):
        assert "is in use" in msvcl("restore", "1")[1]
    spoil_notes(backup.file)
    assert "Choose another backup" in msvcl("restore", "1")[1]
    assert notes() == ["first", "second"]


def test_a_damaged_store_never_pushes_out_a_sound_backup():
    write("signed")
    sound = [back_up(store_file()) for _ in range(3)]
    spoil_notes(store_file())
    with pytest.raises(StoreLost):
        back_up(store_file())
    with closing(Database(store_file())) as database, pytest.raises(StoreLost, match="msvcl restore"):
        database.run("SELECT * FROM notes")
    assert backups(store_file()) == sound[::-1]


def test_a_backup_does_not_take_the_last_room_on_the_disk(monkeypatch):
    write("signed")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=store_file().stat().st_size))
    with pytest.raises(UserError, match="too little room"):
        back_up(store_file())
    assert not backups(store_file())


def test_backups_thin_out_to_the_latest_and_the_last_of_some_days_and_weeks(monkeypatch):
    class Clock(datetime):
        @classmethod
        def now(cls, zone):
            return now.astimezone(UTC)

    monkeypatch.setattr("msvcl_app.store.backups.datetime", Clock)
    write("signed")
    for day in (1, 8, 15, 19, 22, 23, 24, 25, 26):  # 1 March 2021 was a Monday
        for hour in (9, 12, 15, 18):
            now = datetime(2021, 3, day, hour)
            back_up(store_file())
    kept = [f"{each.time.astimezone():%d %H}" for each in backups(store_file())]
    assert kept == ["26 18", "26 15", "26 12", "25 18", "24 18", "23 18", "19 18", "08 18"]
    now -= timedelta(days=400)
    assert back_up(store_file()).time == now.astimezone(UTC)  # the clock was set back


def test_backups_follow_changes_when_due_and_at_the_end(qtbot, monkeypatch):
    monkeypatch.setattr(backup_schedule, "FIRST_LOOK_S", 0)
    monkeypatch.setattr(backup_schedule, "LOOK_S", 0.01)
    write("first")
    complaints = []
    with backing_up(store_file(), complaints.append):
        qtbot.waitUntil(lambda: bool(backups(store_file())))
        write("second")
        qtbot.wait(50)
        assert len(backups(store_file())) == 1  # the next is not due yet
    with backing_up(store_file(), complaints.append):
        pass
    assert [notes(each.file) for each in backups(store_file())] == [["first", "second"], ["first"]]
    assert not complaints


def test_a_backup_that_fails_is_told(home):
    write("signed")
    (home / "backups").write_text("in the way")
    complaints = []
    with backing_up(store_file(), complaints.append):
        pass
    assert [text[:19] for text in complaints] == ["No backup was made."]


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
