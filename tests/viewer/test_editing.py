import subprocess
import sys

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from msvcl_app.reading.lesion import Category, Verdict
from msvcl_core.exam.findings import FindingKind, ModelId
from reading_room import DISC_BOX, ELSEWHERE, MASSES, MODEL, result_of, store_results


def listed(room):
    images = room.session.images
    return [
        (each.number, each.verdict, *(images[mark.image].label for mark in each.marks))
        for each in room.session.lesions
    ]


def test_accepting_and_rejecting_can_be_undone_and_redone(reading):
    reading.press("J", "A", "J", "X")
    assert listed(reading) == [(1, "confirmed", "LCC", "LMLO"), (2, "rejected", "LMLO")]
    reading.press("Ctrl+Z", "Ctrl+Z")
    assert {lesion.verdict for lesion in reading.session.lesions} == {Verdict.SUGGESTED}
    reading.press("Ctrl+Y")
    assert [lesion.verdict for lesion in reading.session.lesions] == [Verdict.CONFIRMED, Verdict.SUGGESTED]


def test_a_cards_buttons_do_the_same(reading):
    reading.press("J")
    reading.click("Reject")
    assert reading.session.selected.verdict is Verdict.REJECTED
    reading.click("Accept")
    reading.click("Unlink")
    reading.click("Next")
    assert reading.session.selected.number == 2
    assert listed(reading)[::2] == [(1, "confirmed", "LCC"), (3, "confirmed", "LMLO")]


def test_a_right_click_on_a_mark_offers_its_review(reading):
    QTest.mouseClick(reading.window.canvas, Qt.MouseButton.RightButton, pos=reading.at("LMLO", 52, 260))
    reading.press("J")  # the menu's key for Reject
    assert listed(reading)[1] == (2, "rejected", "LMLO")


@pytest.mark.parametrize("kind", FindingKind)
def test_the_reader_draws_any_kind_of_finding_and_can_remove_it(reading, kind):
    reading.options("findings.draw_kinds")[kind.capitalize()].trigger()
    reading.drag(reading.at("RCC", 260, 240), reading.at("RCC", 200, 200))
    drawn = reading.session.selected
    assert (drawn.number, drawn.kind, drawn.verdict, drawn.score) == (3, kind, Verdict.CONFIRMED, None)
    assert drawn.marks[0].box == pytest.approx((200, 200, 260, 240), abs=1.5)
    reading.click("Remove")
    assert len(reading.session.lesions) == 2


def test_a_corner_resizes_an_edge_moves_and_the_inside_only_pans(reading):
    def box():
        return reading.session.selected.marks[0].box

    reading.press("J")
    reading.drag(reading.at("LCC", 100, 140), reading.at("LCC", 104, 146))
    assert reading.session.selected.verdict is Verdict.SUGGESTED
    reading.drag(reading.at("LCC", 120, 160), reading.at("LCC", 130, 170))
    assert box() == pytest.approx((80, 120, 130, 170), abs=0.6)
    edge = QPoint(0, -3)
    reading.drag(reading.at("LCC", 105, 120) + edge, reading.at("LCC", 95, 110) + edge)
    assert box() == pytest.approx((70, 110, 120, 160), abs=1.2)
    assert reading.session.selected.marks[0].proposed == DISC_BOX
    assert len(reading.session.lesions) == 2


def test_a_mark_is_made_moved_and_sized_by_keyboard(reading):
    reading.press("Shift+D")
    before = reading.session.selected.marks[0].box
    reading.press("Shift+Right", "Shift+Up", "]")
    after = reading.session.selected.marks[0].box
    assert after.centre.x > before.centre.x
    assert after.centre.y < before.centre.y
    assert after.width > before.width == pytest.approx(30)


def test_a_box_is_kept_inside_its_image(reading):
    reading.press("D")
    reading.drag(reading.at("LCC", 300, 100), reading.at("LCC", 380, 150))
    assert reading.session.selected.marks[0].box.x1 == 320


def test_relinking_frees_the_former_partner_and_stays_within_one_breast(reading):
    reading.press("J", "L")
    assert listed(reading) == [(1, "confirmed", "LCC", "LMLO"), (3, "suggested", "LMLO")]
    assert [mark.box for mark in reading.session.selected.marks] == [DISC_BOX, ELSEWHERE]
    reading.press("1", "V", "Shift+D", "L")
    assert reading.session.images[reading.session.selected.marks[0].image].label == "RMLO"
    assert "No mark in this breast's other view" in reading.notice


def test_an_unlinked_end_keeps_only_what_the_model_said_of_it(reading):
    reading.press("J", "J", "1", "D")
    reading.drag(reading.at("LCC", 30, 290), reading.at("LCC", 60, 320))
    reading.options("findings.partners")["Finding 2 in LMLO"].trigger()
    assert reading.session.selected.score == 0.6
    reading.press("U")
    assert [(each.score, bool(each.rating)) for each in reading.session.lesions[1:]] == [
        (0.6, True),
        (None, False),
    ]


def test_rerating_keeps_the_models_suggestion_beside_the_readers(reading):
    reading.press("J", "B", "A")
    assert reading.session.selected.category is Category.C4A
    text = reading.words(reading.window.findings.cards[0])
    assert "BI-RADS 4A, low suspicion" in text
    assert "AI suggests BI-RADS 4C" in text


def test_edits_survive_a_restart_beside_the_models_untouched_output(rooms, exam):
    first = rooms().open(exam)
    first.station.settings.reader = "AB"
    first.press("J", "A", "]", "J", "X")
    second = rooms().open(exam)
    assert second.session.lesions == first.session.lesions
    assert {lesion.reviewed.reader for lesion in second.session.lesions} == {"AB"}
    assert second.session.result == result_of(second.session.exam)


def test_edits_survive_a_kill(room, exam, known_model):
    script = """
import pathlib, sys, time
from msvcl_app.station.workstation import Workstation
station = Workstation(pathlib.Path(sys.argv[1]))
station.open_paths([pathlib.Path(sys.argv[2])])
while not station.session:
    time.sleep(0.01)
    station.mailbox.drain()
station.session.select(station.session.lesions[1])
station.editor.reject()
print("edited", flush=True)
time.sleep(600)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script, known_model, exam], stdout=subprocess.PIPE
    ) as process:
        said = process.stdout.readline()
        process.kill()
    assert said.strip() == b"edited"
    assert listed(room.open(exam))[1] == (2, "rejected", "LMLO")


def test_two_windows_never_overwrite_each_others_edits(rooms, exam):
    first, second = rooms().open(exam), rooms().open(exam)
    second.press("J", "A")
    first.focus()
    first.press("J", "J", "X")
    assert "Another window" in first.notice
    first.press("X")
    assert [lesion.verdict for lesion in first.session.draft.lesions] == ["confirmed", "rejected"]


def test_a_reading_keeps_the_results_of_the_model_that_it_was_made_with(rooms, exam, known_model, tmp_path):
    rooms().open(exam).press("J", "A")
    newer = tmp_path / "newer"
    newer.mkdir()
    (newer / "model.json").write_text(
        (known_model / "model.json").read_text().replace('"version": "1"', '"version": "2"', 1)
    )
    store_results(exam, {"RCC": MASSES["LCC"]}, ModelId("known", "2", 0.5))
    room = rooms(newer).open(exam)
    assert room.session.result.model == MODEL
    assert "earlier model" in room.window.findings.provenance.text()


def test_a_reading_opens_when_some_of_its_images_are_absent(rooms, exam, tmp_path):
    rooms().open(exam).press("J", "A", "J", "A")
    room = rooms(tmp_path).open(exam / "LCC.dcm")
    room.press("J", "J", "L", "Return")
    assert "Its image is not open" in room.window.report.findings.toPlainText()
