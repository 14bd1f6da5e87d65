import sqlite3
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QTextDocumentFragment
from PySide6.QtWidgets import QApplication, QLabel, QMessageBox

from msvcl_app.display.pattern import display_pattern
from msvcl_app.station.workstation import Workstation
from msvcl_app.window.errors import ErrorHook
from msvcl_core.errors import UserError
from reading_room import store_results, write_exam

MARKUP = "<h1>A&amp;B</h1><img>"


def test_the_empty_window_states_the_intended_use_and_offers_the_demo(unaided):
    assert "not a cleared medical device" in unaided.words(unaided.window.welcome)
    unaided.press("J", "A", "N")
    unaided.click("Try the demo")
    unaided.settle()
    assert "SYNTHETIC PHANTOM" in unaided.caption("LMLO")


def test_a_folder_without_images_says_why(unaided, tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files" / "a.dcm").touch()
    unaided.open(tmp_path / "files")
    assert "a.dcm: The file is empty" in unaided.words(unaided.window.welcome)


def test_a_name_that_contains_markup_stays_text(room, tmp_path):
    room.open(store_results(write_exam(tmp_path / "exam", PatientName=MARKUP))).press("J", "Ctrl+Shift+C")
    showing = [each for each in room.window.findChildren(QLabel) if MARKUP in each.text()]
    assert {each.textFormat() for each in showing} == {Qt.TextFormat.PlainText}
    assert MARKUP in room.caption("LCC")
    assert MARKUP in QGuiApplication.clipboard().text()
    tip = room.window.worklist.exams.index(0).data(Qt.ItemDataRole.ToolTipRole)
    assert MARKUP in QTextDocumentFragment.fromHtml(tip).toPlainText()


def test_teaching_mode_hides_identity_everywhere(room, tmp_path):
    secrets = {
        "PatientName": "SECRET",
        "PatientID": "SECRET",
        "InstitutionName": "SECRET",
        "AccessionNumber": "SECRET",
    }
    room.open(store_results(write_exam(tmp_path / "SECRET", **secrets))).press(
        "Ctrl+I", "Return", "Ctrl+Shift+C"
    )
    room.window.worklist.search.setText("SECRET")
    shown = [
        room.window.worklist.search.displayText(),
        room.words(),
        QGuiApplication.clipboard().text(),
        room.window.windowTitle(),
        *room.caption("LCC"),
    ]
    shown += [*room.window.worklist.exams.cells(0)[:2], *room.options("file.recent")]
    assert not any(word in text for text in shown for word in ("SECRET", "2024", "1960"))


def test_settings_layout_and_recent_folders_are_remembered(rooms, exam):
    first = rooms().open(exam)
    first.press("F", "Y")
    first.window.close()
    second = rooms()
    second.click(second.window.welcome.findChildren(type(second.window.welcome.demo))[-1].text())
    second.settle()
    assert second.session.exam == first.session.exam
    assert list(second.options("file.recent")) == [str(exam)]
    assert not second.window.side.isVisible()
    assert not second.station.settings.linked
    assert second.station.settings.geometry


def test_no_key_has_two_meanings_and_the_cheat_sheet_lists_each(reading):
    actions = [action for action in reading.window.commands.actions.values() if action.shortcuts()]
    assert max(Counter(key.toString() for action in actions for key in action.shortcuts()).values()) == 1
    reading.press("F1")
    sheet = reading.words(QApplication.activeModalWidget()).splitlines()
    assert {action.text().replace("&", "").rstrip("…") for action in actions} <= set(sheet)
    assert all(
        action.shortcut().toString() in action.toolTip() for action in reading.window.toolbar.actions()
    )


def test_about_shows_the_model_its_card_and_the_device(room):
    room.window.commands.actions["help.about"].trigger()
    about = QApplication.activeModalWidget()
    assert all(part in room.words(about) for part in ("known 1", "Device", "not a cleared medical device"))
    assert "Its card." in about.card.toPlainText()


def test_full_screen_comes_and_goes(reading):
    reading.press("F11")
    assert reading.window.isFullScreen()
    reading.press("F11")
    assert not reading.window.isFullScreen()


def test_the_test_pattern_fills_the_screen_with_every_grey(room):
    room.window.commands.actions["display.test_pattern"].trigger()
    (dialog,) = (each for each in QApplication.topLevelWidgets() if each.isFullScreen() and each.isVisible())
    room.wait(lambda: dialog.width() == dialog.screen().size().width())
    pattern, shown = display_pattern(dialog.width(), dialog.height()), dialog.grab().toImage()
    assert len(np.unique(pattern)) == 256
    assert [shown.pixelColor(x, 300).red() for x in range(dialog.width())] == pattern[300].tolist()


def test_an_unexpected_error_shows_a_plain_dialog_and_logs_no_identity(room, home):
    try:
        raise ValueError("SECRET" + "^Name")
    except ValueError as error:
        ErrorHook(room.window, room.station.events, room.station.settings)(
            type(error), error, error.__traceback__
        )
    (box,) = (each for each in room.window.findChildren(QMessageBox) if each.isVisible())
    log = (home / "errors.log").read_text(encoding="utf-8")
    assert "ValueError" in log
    assert "test_habits.py" in log
    assert "SECRET" not in log + box.text()


def test_a_store_or_settings_from_a_newer_release_are_refused(home):
    Workstation().close()
    with closing(sqlite3.connect(home / "readings.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(UserError, match=r"readings\.sqlite has format 99"):
        Workstation()
    (home / "settings.json").write_text('{"format": 2}')
    with pytest.raises(UserError, match=r"settings\.json has format 2"):
        Workstation()


def test_a_damaged_store_is_named_and_left_alone(home):
    home.mkdir()
    (home / "readings.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(UserError, match=r"readings\.sqlite is damaged"):
        Workstation()
    assert (home / "readings.sqlite").read_bytes() == b"not a database" * 100
