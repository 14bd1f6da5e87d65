import errno
import subprocess
import sys

import pytest

from msvcl_app.privacy import HIDDEN_PATH, discreet
from msvcl_app.settings import Settings, settings_file
from msvcl_core.errors import UserError
from msvcl_core.exam.findings import ExamResult
from msvcl_core.sources import refused
from reading_room import MODEL, store_results, write_exam


def test_typing_the_readers_name_rebuilds_no_card_and_is_saved_after_a_pause(reading):
    reading.press("Return")
    reading.window.report.reader.clear()
    reading.window.report.reader.setFocus()
    cards = reading.window.findings.cards
    reading.type("Dr AB")
    assert reading.station.settings.reader == "Dr AB" != Settings.load(settings_file()).reader
    assert cards and reading.window.findings.cards is cards
    reading.wait(lambda: Settings.load(settings_file()).reader == "Dr AB")


def test_with_a_full_disk_folders_open_and_settings_apply(reading, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    other = store_results(write_exam(tmp_path / "other", patient="2"))
    monkeypatch.setattr("os.fsync", full)
    reading.station.store.headers._database.run("PRAGMA query_only = ON")
    assert reading.open(other).session.exam.identity.patient_id == "2"
    reading.press("F")
    assert not reading.window.side.isVisible()
    reading.wait(lambda: "settings.json cannot be written (No space" in reading.notice)


def test_no_message_shows_a_path_while_identity_is_hidden(rooms, exam, tmp_path):
    folder = tmp_path / "SECRET, Ann. B"
    folder.mkdir()
    (folder / "images.csv").write_text("no,such,columns\n1,2,3\n")
    room = rooms(folder / "model")
    room.press("Ctrl+I")
    room.open(folder / "images.csv")
    assert HIDDEN_PATH in room.words() and "SECRET" not in room.words()
    room.open(exam).press("F5")
    assert HIDDEN_PATH in room.notice and "SECRET" not in room.words()
    failure = UserError(f"{folder / 'model'} cannot be loaded.")
    images = tuple(refused(image, failure) for image in room.session.exam.readable)
    room.session.take_result(ExamResult(MODEL, images, None))
    assert HIDDEN_PATH in room.caption("LCC")
    room.window.commands.actions["help.about"].trigger()
    assert "Licence" in room.words() and "SECRET" not in room.words()
    room.station.settings.hide_identity = False
    assert "SECRET" in room.window.findings.trouble.text()


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Wrote 3 files to /x/Test, A. B/out.", f"Wrote 3 files to {HIDDEN_PATH}"),
        (r"C:\Users\Test A\b.pdf cannot be written.", HIDDEN_PATH),
        (r"No such file: '\\server\Test A'", f"No such file: '{HIDDEN_PATH}"),
        ("{home}/readings.sqlite is full.", "(data folder)/readings.sqlite is full."),
        ("{home} of Test A/b.pdf is full.", HIDDEN_PATH),
        ("Link a CC/MLO pair, 1 / 2.", "Link a CC/MLO pair, 1 / 2."),
    ],
)
def test_a_path_is_hidden_whatever_its_names_hold(home, text, shown):
    assert discreet(text.format(home=home), Settings(hide_identity=True)) == shown


def test_the_window_starts_without_the_slow_libraries():
    script = "import sys, msvcl_app.launch; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "PySide6" in loaded.split() and not {"torch", "pyqtgraph", "pynetdicom", "matplotlib"} & set(
        loaded.split()
    )
