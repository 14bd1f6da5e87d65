"""Faint marks, the exam's band, and ratings that never contradict themselves."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from dicom_files import save
from msvcl_app.reading.lesion import Verdict
from msvcl_app.reading.wording import risk_words
from msvcl_app.station.result_text import threshold_figures
from msvcl_core.analysis.manifest import OperatingPoint
from msvcl_core.exam.findings import Birads, Rating
from msvcl_core.exam.geometry import Box
from reading_room import DISC_BOX, ELSEWHERE, MODEL, mass, scored, store_results, view, write_exam


def ink_around(room, label, box):
    """How much colour the screen has on the outline of a stored box."""
    corners = [room.at(label, *corner) for corner in (box[:2], box[2:])]
    (x0, x1), (y0, y1) = sorted(at.x() for at in corners), sorted(at.y() for at in corners)
    return np.ptp(room.screen()[y0 - 6 : y1 + 6, x0 - 6 : x1 + 6], axis=2).sum()


def click(room, label, x, y):
    QTest.mouseClick(room.window.canvas, Qt.MouseButton.LeftButton, pos=room.at(label, x, y))


def test_one_key_reveals_the_counted_faint_marks_and_they_are_no_findings(reading):
    unrevealed = ink_around(reading, "LCC", ELSEWHERE)
    assert reading.window.findings.faint.text() == "Show 1 faint mark"
    assert "1 faint" in reading.caption("LCC")
    reading.press("8")
    assert ink_around(reading, "LCC", ELSEWHERE) > unrevealed + 1000
    reading.press("K")
    text = reading.words(reading.window.findings.cards[2])
    assert "Left faint mark" in text and "confidence 30%" in text and "BI-RADS" not in text
    reading.press("X")
    assert "needs no rejecting" in reading.notice
    assert len(reading.session.lesions) == 2
    assert reading.window.findings.headline.text() == "AI: 2 masses marked"
    reading.click("Hide 1 faint mark")
    assert len(reading.window.findings.cards) == 2


def test_a_click_on_the_tissue_reveals_its_faint_mark_which_can_be_taken_up(reading):
    click(reading, "LCC", *ELSEWHERE.centre)
    assert [lesion.verdict for lesion in reading.session.drawn][2:] == [Verdict.FAINT]
    click(reading, "LCC", 150, 250)
    assert len(reading.session.drawn) == 2
    click(reading, "LCC", *ELSEWHERE.centre)
    reading.click("Take up as a finding")
    taken = reading.session.selected
    assert (taken.number, taken.verdict, taken.score, taken.shown_rating) == (3, Verdict.CONFIRMED, 0.3, None)
    assert not reading.session.faint


def test_marks_that_are_held_back_give_no_faint_one_away(room, exam):
    room.station.settings.hold_back_marks = True
    room.open(exam).press("8")
    click(room, "LCC", *ELSEWHERE.centre)
    assert not room.session.drawn and "1 faint" not in room.caption("LCC")


def test_a_surer_mark_is_drawn_heavier(room, tmp_path):
    masses = {"LCC": [mass(score=0.99)], "RCC": [mass(score=0.5)]}
    room.open(store_results(write_exam(tmp_path / "exam"), masses))
    assert ink_around(room, "LCC", DISC_BOX) > 1.4 * ink_around(room, "RCC", DISC_BOX) > 0


def test_the_slider_holds_for_the_next_exam_and_after_a_restart_until_it_is_reset(rooms, exam, tmp_path):
    other = store_results(write_exam(tmp_path / "other", patient="2"))
    room = rooms().open(exam)
    room.press("Alt+Down")
    assert (len(room.open(other).session.lesions), len(room.session.faint)) == (1, 2)
    room.window.close()
    room = rooms().open(exam)
    assert len(room.session.lesions) == 1
    room.click("Fewer marks than the default. Reset")
    assert len(room.session.lesions) == 2


def test_a_model_without_figures_of_normal_images_says_so():
    assert threshold_figures(OperatingPoint(threshold=0.5, sensitivity=0.8, false_per_image=0.5)) == (
        "0.50 false marks per image, and 80% of masses found, in validation. Not measured on normal images."
    )


def test_the_panel_gives_the_band_with_each_breast_and_its_measured_shares(reading):
    text = reading.words(reading.window.findings)
    assert "AI suspicion high (right 0.04, left 0.90)" in text
    assert "5% of normal exams and 80% of cancers scored high" in text


def test_a_low_band_warns_of_a_breast_that_the_reader_calls_dense(room, tmp_path):
    room.open(store_results(write_exam(tmp_path / "exam"), scored(0.3)))
    assert room.window.findings.caution.text() == "Low does not rule out cancer."
    room.press("Return", "1", "D")
    assert "dense tissue can hide a mass" in room.window.findings.caution.text()


def test_no_band_without_every_image_or_without_measured_bands(room, tmp_path):
    save(view("RMLO", BreastImplantPresent="YES"), tmp_path / "part" / "implant.dcm")
    room.open(store_results(write_exam(tmp_path / "part", ["LCC"]), {}))
    assert room.window.findings.suspicion.text() == "AI suspicion no band (left 0.04)"
    room.open(store_results(write_exam(tmp_path / "whole", patient="2"), model=replace(MODEL, bands=None)))
    assert room.window.findings.suspicion.text() == "AI suspicion no band (right 0.04, left 0.90)"
    assert [room.window.worklist.exams.cells(row)[2] for row in range(2)] == ["partly", "0.90"]


def test_a_printed_probability_always_lies_in_its_category():
    edges = np.add.outer([0.02, 0.1, 0.5, 0.95], [-4e-3, -4e-5, 0, 4e-5, 4e-3]).ravel()
    for risk in map(float, [*edges, *np.random.default_rng(0).uniform(0.01, 0.99, 500)]):
        words = risk_words(Rating(Birads.of_risk(risk), risk))
        assert Birads.of_risk(round(float(words.removesuffix("%")) / 100, 12)) is Birads.of_risk(risk)
    assert [risk_words(Rating(Birads.B4C, risk)) for risk in (0.8, 0.946)] == ["80%", "94.6%"]


def test_a_stored_category_that_disagrees_with_its_probability_gives_way(room, tmp_path):
    old = [replace(mass(), birads=Birads.B5), replace(mass(ELSEWHERE, 0.3), birads=Birads.B4C)]
    room.open(store_results(write_exam(tmp_path / "exam"), {"LCC": old})).press("Alt+Up", "J")
    strong, weak = map(room.words, room.window.findings.cards)
    assert "BI-RADS 4C" in strong and "Malignancy 80%" in strong and "BI-RADS" not in weak


@pytest.mark.parametrize(("box", "kept"), [(Box(74, 112, 130, 170), True), (Box(130, 200, 170, 240), False)])
def test_a_mark_keeps_the_models_word_only_on_the_models_tissue(room, tmp_path, box, kept):
    room.open(store_results(write_exam(tmp_path / "exam"), scored(0.9))).press("J")
    room.station.editor.resize(room.pane("LCC").slot.image, box)
    moved, *others = room.session.lesions
    assert (moved.score, bool(moved.shown_rating)) == ((0.9, True) if kept else (None, False))
    assert [(each.verdict, each.marks[0].box) for each in others] == (
        [] if kept else [("suggested", DISC_BOX)]
    )
