from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from dicom_files import save
from msvcl_app.reading.analysis_state import AnalysisState
from msvcl_app.reading.lesion import ForeignMark, Lesion, Mark
from msvcl_app.reading.location import locate
from msvcl_app.station.captions import mark_label
from msvcl_app.window.theme import COLOURS, state_icon
from msvcl_core.exam.geometry import Box, Point
from msvcl_core.exam.grouping import group_exams
from msvcl_core.sources import scan
from reading_room import DISC_BOX, MASSES, coloured, result_of, store_results, view, write_exam
from workstations import write_views


def marked(room, label):
    return coloured(room.screen(room.pane(label))).any()


def test_there_is_one_card_for_each_lesion_with_its_facts(reading):
    linked, single = reading.window.findings.cards
    assert [not each.pixmap().isNull() for each in linked.thumbnails.values()] == [True, True]
    text = reading.words(linked)
    for fact in (
        "Left mass, 20 mm",
        "67 mm from the nipple",
        "Middle third",
        "Upper outer quadrant",
        "AI suggests BI-RADS 4C",
        "confidence 90%",
    ):
        assert fact in text
    assert "One view only" in reading.words(single)
    assert "quadrant" not in reading.words(single)
    panel = reading.words(reading.window.findings)
    for fact in (
        "2 masses marked",
        "density B, scattered",
        "Model known 1, threshold 0.50",
        "Not evaluated on this vendor",
    ):
        assert fact in panel


def test_a_probability_comes_with_its_population_and_nothing_is_called_benign(reading):
    assert "Malignancy" not in reading.words()
    reading.press("J", "J")
    text = reading.words(reading.window.findings)
    assert "Malignancy 1%, calibrated on scanned films" in text
    assert "lower suspicion" in text
    assert "benign" not in text


@pytest.mark.parametrize("side", "RL")
@pytest.mark.parametrize(
    ("outer_mm", "upper_mm", "quadrant"),
    [
        (30, 30, "upper outer quadrant"),
        (-40, 20, "upper inner quadrant"),  # below the nipple's line in MLO, and yet above the nipple
        (40, -20, "lower outer quadrant"),
        (-30, -30, "lower inner quadrant"),
        (0, 30, "upper central"),
        (2, -3, "central"),
    ],
)
def test_the_quadrant_is_triangulated_from_both_views(tmp_path, side, outer_mm, upper_mm, quadrant):
    (exam,) = group_exams(scan([write_exam(tmp_path, [f"{side}CC", f"{side}MLO"])]))
    x = 40 if side == "L" else 280
    heights = 200 - 2 * outer_mm, 200 - 2 * (outer_mm + upper_mm) / np.sqrt(2)
    marks = tuple(
        Mark(i.id, Box(x - 9, y - 9, x + 9, y + 9)) for i, y in zip(exam.images, heights, strict=True)
    )
    where = locate(
        Lesion(id="a", number=1, marks=marks), {image.id: image for image in exam.images}, result_of(exam)
    )
    assert (where.quadrant, where.depth, where.size) == (quadrant, "posterior third", "9 mm")


def test_marks_and_cards_select_each_other_and_a_card_brings_both_views_to_the_lesion(reading):
    QTest.mouseClick(reading.window.canvas, Qt.MouseButton.LeftButton, pos=reading.at("LMLO", 52, 260))
    assert [card.property("selected") for card in reading.window.findings.cards] == [False, True]
    fitted = reading.session.view.viewport(reading.pane("LCC")).scale
    QTest.mouseClick(reading.window.findings.cards[0], Qt.MouseButton.LeftButton)
    assert reading.session.selected.number == 1
    assert reading.hung() == ["LCC", "LMLO"]
    for label in reading.hung():
        pane, at = reading.pane(label), reading.at(label, *DISC_BOX.centre)
        assert (at.x(), at.y()) == pytest.approx(pane.picture.centre, abs=2)
        assert reading.session.view.viewport(pane).scale > 2 * fitted


def test_a_line_joins_the_two_marks_of_a_lesion_and_both_carry_its_number(reading):
    start, end = reading.at("LCC", 100, 170), reading.at("LMLO", 100, 110)
    between = coloured(reading.screen())[start.y() : end.y(), start.x() - 1 : start.x() + 2].any(axis=1)
    assert between.mean() > 0.4
    linked, single = reading.session.lesions
    labels = [
        mark_label(each, mark, reading.session.images[mark.image])
        for each in (linked, single)
        for mark in each.marks
    ]
    assert labels == [["1 · 20 mm", "AI BI-RADS 4C"]] * 2 + [["2 · 12 mm", "AI BI-RADS 2-3", "one view only"]]


def test_a_mark_in_one_view_shows_the_band_where_its_partner_must_lie(reading):
    reading.press("J", "J")
    pane, distance = reading.pane("LCC"), np.hypot(220 - 52, 260 - 200) / 2
    band = reading.session.band(pane.slot.image)
    assert band.near_mm < distance < band.far_mm
    assert band.middle == pytest.approx((220 - 2 * distance, 200))
    assert len({reading.session.view.viewport(each).scale for each in reading.session.view.panes}) == 1
    at = reading.at("LCC", 220 - 2 * band.near_mm, 200)
    assert coloured(reading.screen())[at.y() - 6 : at.y() + 6, at.x() - 2 : at.x() + 3].any()
    reading.press("1")
    assert not any(reading.session.band(reading.pane(label).slot.image) for label in ("LMLO", "RCC"))


def test_the_sensitivity_control_names_its_measured_false_mark_rate(reading):
    control = reading.window.findings.sensitivity
    assert control.rate.text().startswith("0.40 marks per normal image, and 75% of cancers found in either")
    reading.press("Alt+Up")
    assert (len(reading.session.lesions), control.rate.text()[:4]) == (3, "1.50")
    assert "threshold 0.20" in reading.words(reading.window.findings)
    reading.press("J", "J", "J", "A", "Alt+Down", "Alt+Down")
    assert [lesion.number for lesion in reading.session.lesions] == [1, 3]  # an accepted mark stays


def test_one_key_hides_all_marks_and_a_count_stays(reading):
    reading.session.show_foreign(
        [ForeignMark(reading.pane("RCC").slot.image.uid, (Point(200, 200),), "Other CAD")]
    )
    assert marked(reading, "LMLO")
    assert marked(reading, "RCC")
    reading.press("H")
    assert not any(marked(reading, label) for label in reading.hung())
    assert "2 HIDDEN" in reading.caption("LMLO")
    assert reading.window.toolbar.button("findings.show_marks").text() == "3 findings, hidden"


def test_marks_can_be_held_back_until_the_reader_asks(room, exam):
    room.station.settings.hold_back_marks = True
    room.open(exam)
    assert not marked(room, "LMLO")
    assert not any(
        word in room.words() for word in ("masses marked", "density B", "4C", "suspicion", "faint")
    )
    assert room.window.worklist.exams.cells(0)[2:] == ("", None)
    assert not room.session.draft.marks_seen
    room.click("Show the AI marks")
    room.settle()
    assert marked(room, "LMLO")
    assert room.session.draft.marks_seen


def test_an_empty_result_never_reads_as_normal(room, tmp_path):
    room.open(store_results(write_exam(tmp_path / "exam", Manufacturer="GE"), {}))
    text = room.words(room.window.findings)
    assert all(
        fact in text for fact in ("no mass marked", "Calcifications are not searched for", ". Evaluated on")
    )
    assert "Low does not rule out cancer." in text
    assert "normal" not in room.words().lower().replace("of normal exams", "").replace("per normal image", "")


def test_an_unsuitable_view_says_why_and_makes_the_exam_partly_analysed(room, tmp_path):
    write_exam(tmp_path / "exam", ["RCC", "LCC", "LMLO"])
    save(view("RMLO", BreastImplantPresent="YES"), tmp_path / "exam" / "implant.dcm")
    room.open(store_results(tmp_path / "exam"))
    assert "AI: no mass marked" in room.caption("RCC")
    assert "AI: mass marked" in room.caption("LCC")
    assert "Could not be analysed" in room.caption("RMLO implant")
    assert room.window.findings.headline.text() == "Partly analysed: 2 masses marked"
    assert "implant" in room.window.findings.trouble.text()


def test_an_exam_that_was_not_analysed_at_all_claims_no_sensitivity(room, tmp_path):
    room.open(store_results(write_exam(tmp_path / "exam", BreastImplantPresent="YES")))
    assert room.window.findings.headline.text() == "Could not be analysed"
    assert "in validation" not in room.words()


def test_without_a_model_images_say_that_it_has_not_run(unaided, exam):
    unaided.open(exam)
    assert "AI not run" in unaided.caption("LCC")
    assert "model.json" in unaided.window.findings.trouble.text()


def test_the_states_differ_in_shape_and_not_only_in_colour(rooms):
    def shape(state):
        image = state_icon(state).pixmap(20).toImage()
        return np.array([[image.pixelColor(x, y).alpha() > 100 for x in range(20)] for y in range(20)])

    for one, other in combinations(map(shape, AnalysisState), 2):
        assert (one != other).sum() > 20


@pytest.mark.parametrize(
    "eye",
    [  # Viénot, Brettel and Mollon's projections for protanopes and deuteranopes
        [[0.11238, 0.88762, 0], [0.11238, 0.88762, 0], [0.00401, -0.00401, 1]],
        [[0.29275, 0.70725, 0], [0.29275, 0.70725, 0], [-0.02234, 0.02234, 1]],
    ],
)
def test_suggested_and_confirmed_marks_differ_for_colour_blind_readers(eye):
    def seen(name):
        linear = (np.array(list(bytes.fromhex(COLOURS[name][1:]))) / 255) ** 2.2
        return 255 * np.clip(eye @ linear, 0, 1) ** (1 / 2.2)

    assert np.linalg.norm(seen("suggested") - seen("confirmed")) > 120


def test_images_that_share_a_uid_keep_their_own_marks(room, tmp_path):
    room.station.model.problem = "Not for this test."
    room.open(write_views(tmp_path / "exam", SOPInstanceUID="1.2.3"))
    room.session.take_result(result_of(room.session.exam, {"LCC": MASSES["LCC"]}))
    assert [marked(room, label) for label in room.hung()] == [False, True, False, False]
