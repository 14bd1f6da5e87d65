import shutil
import subprocess
from datetime import datetime
from threading import Event

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from msvcl_app.export import attaching
from msvcl_app.reading.signed import ReadingState
from msvcl_app.station import signing
from msvcl_app.station.exporting import key_pictures_of
from msvcl_app.window import waiting
from msvcl_app.window.pdf import write_pdf
from msvcl_core.errors import UserError
from reading_room import MODEL, mass, result_of, store_results, write_exam
from workstations import correct

MARKUP = "<img><h1>A&B</h1>"


def copied(room):
    room.press("Ctrl+Shift+C")
    return QGuiApplication.clipboard().text()


def sign(room):
    room.station.settings.reader = "AB"
    room.press("J", "B", "5", "J", "X", "Return", "5", "B", "Ctrl+Return")
    assert room.session.reading.state is ReadingState.SIGNED


def test_the_draft_holds_the_confirmed_findings_only(reading):
    assert "No findings recorded" in copied(reading)
    reading.press("J", "B", "C")
    text = copied(reading)
    assert (
        "1. Left breast: mass, 20 mm, upper outer quadrant, middle third, 67 mm from the nipple. "
        "Seen in LCC and LMLO. BI-RADS 4C."
    ) in text
    assert "\n2." not in text
    assert "DRAFT, NOT SIGNED" in text
    assert "not a cleared medical device" in text


def test_signing_needs_the_readers_own_choices(reading):
    reading.station.settings.reader = ""
    reading.press("Return", "Ctrl+Return")
    assert reading.notice == "Before signing, give an assessment, a density, a recommendation, your name."


def test_signing_records_who_and_when_and_that_marks_were_visible(reading):
    sign(reading)
    (signature,) = reading.station.store.readings.load(reading.session.exam).signed
    assert (signature.stamp.reader, signature.marks_seen, signature.model) == ("AB", True, MODEL)
    assert abs((datetime.now().astimezone() - signature.stamp.time).total_seconds()) < 600
    text = copied(reading)
    for part in (
        "BI-RADS 5, highly suggestive",
        "B, scattered",
        "Tissue diagnosis.",
        "Signed by AB",
        "were visible",
    ):
        assert part in text
    assert reading.window.worklist.exams.cells(0)[1] == "2024-03-01 · Signed"


def test_a_reading_with_marks_held_back_is_recorded_as_unaided(room, exam):
    room.station.settings.hold_back_marks = True
    room.station.settings.reader = "AB"
    room.open(exam).press("Return", "1", "A", "Ctrl+Return", "H")
    room.settle()
    assert "marks were not shown" in copied(room)


def test_signing_warns_of_what_may_have_been_missed(reading):
    reading.station.settings.reader = "AB"
    reading.press("J", "B", "5", "Return", "2", "B")
    text = reading.answering("Go back", lambda: reading.press("Ctrl+Return"))
    assert "1 suggestion neither accepted nor rejected" in text
    assert "The assessment, 2, is lower than a finding's category, 5" in text
    assert not reading.session.reading.signed


def test_edited_text_is_kept_and_flagged_when_the_findings_move_on(reading):
    reading.press("Return")
    reading.window.report.findings.setFocus()
    reading.window.report.findings.selectAll()
    reading.type("a shadow, x and n")  # each letter is also a shortcut
    assert "a shadow, x and n" in copied(reading)
    assert not reading.session.draft.lesions
    reading.press("Esc", "J", "A", "Return")
    assert reading.window.report.stale.isVisible()
    reading.click("Draft again")
    assert "1. Left breast" in reading.window.report.findings.toPlainText()


def test_changes_after_signing_are_addenda_and_the_signed_text_stays(reading):
    sign(reading)
    signed = copied(reading).rpartition("\n\n")[0]
    reading.press("A")
    assert "addendum" in reading.notice
    reading.press("Ctrl+M")
    reading.type("Second look")
    reading.press("Esc", "A", "Return", "Ctrl+Return")
    text = copied(reading)
    assert text.startswith(signed)
    assert all(part in text.removeprefix(signed) for part in ("ADDENDUM 1", "Second look", "2. Left breast"))


def test_a_discarded_addendum_leaves_what_was_signed(reading):
    sign(reading)
    signed = reading.session.draft
    reading.press("Ctrl+M", "Esc", "A", "Return")
    reading.click("Discard")
    assert reading.session.draft == signed


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
def test_the_pdf_has_the_text_as_typed_and_a_key_image_for_each_view(room, tmp_path):
    room.open(store_results(write_exam(tmp_path / "exam", PatientName=MARKUP)))
    sign(room)
    write_pdf(copied(room), key_pictures_of(room.session), tmp_path / "report.pdf")
    text = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], encoding="utf-8")
    assert all(part in text for part in (MARKUP, "Signed by AB", "Finding 1: LCC, LMLO"))
    images = subprocess.check_output(["pdfimages", "-list", tmp_path / "report.pdf"], encoding="utf-8")
    assert images.count(" image ") >= 1


def test_a_pdf_that_cannot_be_written_says_why(reading, tmp_path):
    with pytest.raises(UserError, match="cannot be written"):
        write_pdf("Report", [], tmp_path / "absent" / "report.pdf")


def test_text_typed_while_the_disk_was_full_is_what_gets_signed(reading):
    reading.station.settings.reader = "AB"
    reading.press("J", "X", "J", "X", "Return", "5", "B")
    database = reading.station.store._database
    database.run("PRAGMA query_only = ON")
    reading.window.report.findings.setFocus()
    reading.window.report.findings.selectAll()
    reading.type("Calcifications, left")
    reading.press("Ctrl+Return")
    assert "cannot be used" in reading.notice and not reading.session.reading.signed
    assert "cannot be stored" in reading.answering("Go back", reading.window.close)
    database.run("PRAGMA query_only = OFF")
    reading.focus()
    reading.press("Ctrl+Return")
    assert "FINDINGS\nCalcifications, left" in reading.session.reading.sealed.report


@pytest.mark.parametrize(
    ("meanwhile", "notice"),
    [("nothing", "Signed."), ("cancel", "Signing was cancelled."), ("result", "The findings changed")],
)
def test_the_window_goes_on_while_signing_waits_for_a_slow_disc(reading, monkeypatch, meanwhile, notice):
    spun_up, cited_header = Event(), attaching.cited_header
    monkeypatch.setattr(attaching, "cited_header", lambda image: spun_up.wait(60) and cited_header(image))
    monkeypatch.setattr(waiting, "PATIENCE_MS", 0)

    def act():
        if dialog := QApplication.activeModalWidget():
            timer.stop()
            if meanwhile == "cancel":
                reading.click("Cancel", dialog)
                return
            if meanwhile == "result":
                reading.session.take_result(result_of(reading.session.exam, {"RCC": [mass()]}))
            spun_up.set()

    reading.station.settings.reader = "AB"
    reading.press("J", "A", "J", "X", "Return", "5", "B")
    timer = QTimer(interval=5, timeout=act)
    timer.start()
    reading.press("Ctrl+Return")
    spun_up.set()
    assert reading.notice.startswith(notice) and not timer.isActive()
    assert bool(reading.station.store.readings.load(reading.session.exam).signed) == (meanwhile == "nothing")


def test_the_other_reading_of_a_joined_exam_is_a_click_away(room, tmp_path):
    left = store_results(write_exam(tmp_path / "exam" / "left", ["LCC", "LMLO"], PatientName="TSET^Number 1"))
    room.open(left).press("J", "A")
    room.station.clear()
    room.open(store_results(write_exam(tmp_path / "exam" / "right", ["RCC", "RMLO"])))
    room.station.settings.reader = "AB"
    room.press("Return", "1", "B")
    signing.sign(room.session, signing.on_screen(room.session))
    for file in left.iterdir():
        correct(file, PatientName="TEST^Number 1")
    room.open(store_results(left.parent)).click("Show it…")
    assert "1. Left breast" in QApplication.activeModalWidget().findChild(QPlainTextEdit).toPlainText()
