import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from dicom_files import save
from msvcl_core.errors import UserError
from msvcl_core.exam.findings import Restyled
from reading_room import store_results, view, write_exam

WARNING = "Synthetic, not for diagnosis"
TISSUE_AT = ("LCC", 40, 220)


def with_styles(room, **changes):
    """Hands the preview known changes, as the worker would."""
    for image in room.session.exam.images:
        for style, change in (changes or {"ge": 0.2, "lumisys": -0.2}).items():
            room.session.style.keep(image, style, Restyled("lumisys", np.full((8, 6), change, np.float32)))
    return room


def test_the_slider_blends_live_and_zero_is_the_exact_original(reading):
    bar = with_styles(reading).window.style_bar
    reading.press("S")
    original, lesions = reading.screen(), reading.session.lesions
    assert bar.target.currentText() == "GE digital"
    for alpha, grey in ((100, 151), (50, 126), (2, 101)):
        bar.alpha.setValue(alpha)
        assert reading.grey_at(*TISSUE_AT) == grey
        assert {WARNING, "Taken as Lumisys film"} <= set(reading.caption("RMLO"))
        assert bar.warning.isVisible()
    assert reading.session.lesions == lesions
    bar.alpha.setValue(0)
    assert (reading.screen() == original).all()
    assert not bar.warning.isVisible()


def test_the_preview_starts_with_another_style_than_the_exams_own(room, tmp_path):
    room.open(store_results(write_exam(tmp_path / "exam", Manufacturer="GE MEDICAL SYSTEMS")))
    with_styles(room).press("S")
    assert room.window.style_bar.target.currentText() == "Lumisys film"


def test_two_styles_blend(reading):
    bar = with_styles(reading).window.style_bar
    reading.press("S", "Ctrl+Shift+S")
    assert reading.session.style.styles == ("ge", "lumisys")
    bar.alpha.setValue(100)
    for mix, grey in ((0, 151), (50, 100), (100, 49)):
        bar.mix.setValue(mix)
        assert reading.grey_at(*TISSUE_AT) == grey


def test_holding_a_key_shows_the_original(reading):
    with_styles(reading).press("S", *"." * 10)
    QTest.keyPress(reading.window.canvas, Qt.Key.Key_O)
    assert reading.grey_at(*TISSUE_AT) == 100
    QTest.keyRelease(reading.window.canvas, Qt.Key.Key_O)
    assert reading.grey_at(*TISSUE_AT) == 151


def test_fine_detail_stays_and_the_change_lies_where_it_was_made(room, tmp_path):
    noise = np.random.default_rng(0).integers(800, 2400, (320, 400), dtype=np.uint16)
    save(view("LCC", values=noise, PatientOrientation=["L", "P"]), tmp_path / "exam" / "a.dcm")
    room.open(store_results(tmp_path / "exam", {})).press("6", "Z")
    change = np.zeros((32, 40), np.float32)
    change[:16, :20] = 0.2
    room.session.style.keep(room.session.exam.images[0], "ge", Restyled("ge", change))
    room.press("S")
    original = room.screen()[..., 0]
    room.window.style_bar.alpha.setValue(100)
    added = room.screen()[..., 0] - original
    for x, y, expected in ((100, 80, 51), (300, 80, 0), (100, 240, 0)):
        at = room.at("LCC", x, y)
        assert (added[at.y() - 60 : at.y() + 60, at.x() - 60 : at.x() + 60] == expected).all()


def test_nothing_is_measured_edited_or_exported_under_a_style(reading, tmp_path):
    with_styles(reading).press("J", "S", ".")
    before = reading.session.draft
    for key in ("A", "X", "U", "Shift+D", "Ctrl+Shift+C", "Ctrl+P"):
        reading.press(key)
        assert "synthetic" in reading.notice
    for tool in "RD":
        reading.press(tool)
        reading.drag(reading.at("LCC", 60, 100), reading.at("LCC", 140, 180))
    with pytest.raises(UserError, match="synthetic"):
        reading.window.report.save_pdf()
    assert (reading.session.draft, reading.session.rulers) == (before, [])


def test_a_restyled_image_is_not_counted_as_seen(room, tmp_path):
    room.open(store_results(write_exam(tmp_path / "exam", ["LCC", "LML"])))
    with_styles(room).press("S", ".")
    list(room.options("hanging.images").values())[1].trigger()
    room.settle()
    assert [image.label for image in room.session.unseen] == ["LML"]
    room.press("S")
    room.settle()
    assert not room.session.unseen


def test_the_next_exam_starts_at_the_original(reading, tmp_path):
    with_styles(reading).press("S", ".")
    reading.open(store_results(write_exam(tmp_path / "next", patient="2")))
    assert reading.session.style.alpha == 0
    assert not reading.window.style_bar.isVisible()
