import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from dicom_files import save
from msvcl_app.display.placement import overlap
from msvcl_app.window import callouts
from msvcl_app.window.overlay import outlines
from reading_room import DISC_BOX, TISSUE, bounds, breast, coloured, disc_in, view, write_exam

NOISE = np.random.default_rng(0).integers(0, 256, (400, 320), dtype=np.uint16) * 16


def turn_wheel(room, at, notches):
    none = Qt.KeyboardModifier.NoModifier
    turn = (
        QPoint(),
        QPoint(0, 120 * notches),
        Qt.MouseButton.NoButton,
        none,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(room.window.canvas, QWheelEvent(QPointF(at), QPointF(at), *turn))


def test_a_repaint_leaves_nothing_of_the_last_one(reading):
    reading.press("+", "+", "Up", "Left")
    canvas, painted = reading.window.canvas, []
    for before in (Qt.GlobalColor.red, Qt.GlobalColor.green):
        painted.append(QImage(canvas.size(), QImage.Format.Format_RGB32))
        painted[-1].fill(before)
        canvas.render(painted[-1], renderFlags=QWidget.RenderFlag.DrawChildren)
    assert painted[0] == painted[1]


def test_the_outline_on_screen_surrounds_the_lesion_after_zoom_and_pan(reading):
    reading.press("2", "V", "+", "+", "Up")
    pane = reading.pane("LCC")
    disc, marked = disc_in(reading.screen(pane)), coloured(reading.screen(pane))
    near = marked[disc.y0 - 8 : disc.y1 + 8, disc.x0 - 8 : disc.x1 + 2]
    assert bounds(near)[:2] == pytest.approx((4, 4), abs=2)
    assert not marked[disc.y0 : disc.y1, disc.x0 : disc.x1].any()


def test_actual_pixels_shows_each_image_pixel_as_one_device_pixel(unaided, tmp_path):
    save(view("LCC", values=NOISE), tmp_path / "exam" / "a.dcm")
    unaided.open(tmp_path / "exam").press("6", "Z")
    corner = unaided.at("LCC", 0, 0)
    shown = unaided.screen()[corner.y() : corner.y() + 400, corner.x() : corner.x() + 320, 0]
    assert np.abs(shown - NOISE * 255.0 / 4095).max() < 0.6
    assert "1:1" in unaided.caption("LCC")


def test_actual_pixels_holds_on_a_screen_scaled_to_150_percent(tmp_path):
    script = """
import pathlib, sys
from PySide6.QtWidgets import QApplication
from msvcl_app.station.workstation import Workstation
from msvcl_app.window.main import MainWindow
app, folder = QApplication([]), pathlib.Path(sys.argv[1])
window = MainWindow(Workstation(folder))
window.showNormal()
window.resize(1001, 701)
window.station.open_paths([folder / "a.dcm"])
while not window.station.settled:
    app.processEvents()
window.commands.actions["display.actual_pixels"].trigger()
app.processEvents()
window.grab().save(str(folder / "window.png"))
"""
    save(view("LCC", values=NOISE), tmp_path / "a.dcm")
    subprocess.run(
        [sys.executable, "-c", script, tmp_path], env=os.environ | {"QT_SCALE_FACTOR": "1.5"}, check=True
    )
    shown, expected = (
        cv2.imread(str(tmp_path / "window.png"), 0),
        np.rint(NOISE * 255.0 / 4095).astype(np.uint8),
    )
    x, y = cv2.minMaxLoc(cv2.matchTemplate(shown, expected, cv2.TM_SQDIFF))[2]
    assert (shown[y : y + 400, x : x + 320] == expected).all()


def test_true_size_needs_calibration_and_then_follows_it(reading):
    reading.press("H", "6", "T")
    assert "Calibrate" in reading.notice
    reading.window.commands.actions["display.calibrate"].trigger()
    dialog = QApplication.activeModalWidget()
    dialog.length.setValue(400)
    reading.click("Save", dialog)
    reading.focus()
    reading.press("T")
    assert disc_in(reading.screen(reading.pane("RCC"))).width == pytest.approx(20 * 4, abs=1.5)


def test_linked_views_zoom_and_pan_in_mirror_until_unlinked_and_one_key_resets(reading):
    def mirror_error():
        right, left = (reading.screen(reading.pane(label)) for label in ("RCC", "LCC"))
        return np.abs(right[:, ::-1] - left).mean()

    reading.press("H", "2")
    fitted = reading.screen()
    under_pointer = reading.at("LCC", 100, 140)
    turn_wheel(reading, under_pointer, 4)
    assert (reading.at("LCC", 100, 140) - under_pointer).manhattanLength() <= 2
    reading.drag(under_pointer, under_pointer + QPoint(-40, 25))
    assert (reading.at("LCC", 100, 140) - under_pointer - QPoint(-40, 25)).manhattanLength() <= 2
    assert mirror_error() < 0.5
    reading.press("Y", "Down", "Down")
    assert mirror_error() > 2
    reading.press("0", "V")
    assert (reading.screen() == fitted).all()


@pytest.mark.parametrize("hanging", "126")
def test_zooming_by_key_goes_into_the_breast_and_not_the_air(reading, hanging):
    reading.window.resize(2400, 800)
    reading.press("H", hanging, *"+" * 12)
    assert (reading.screen(reading.pane("RCC"))[..., 0] > 50).mean() > 0.7


def test_a_one_pixel_speck_and_line_survive_shrinking(unaided, tmp_path):
    values = np.full((2000, 1600), TISSUE, np.uint16)
    specks = [(101 + 97 * step, 203 + 89 * step) for step in range(12)]
    for x, y in specks:
        values[y, x] = 4095
    values[1501] = 4095
    save(view("LCC", spacing=0.1, values=values), tmp_path / "exam" / "a.dcm")
    grey = unaided.open(tmp_path / "exam").screen()[..., 0]
    for x, y in [*specks, (800, 1501)]:
        at = unaided.at("LCC", x, y)
        assert grey[at.y() - 2 : at.y() + 3, at.x() - 2 : at.x() + 3].max() > 100


def test_window_level_invert_and_stored_windows(unaided, tmp_path):
    windows = {
        "WindowCenter": [2048, 1600],
        "WindowWidth": [4096, 800],
        "WindowCenterWidthExplanation": ["A", "B"],
    }
    made = view("LCC", **windows)
    made.add_new("PixelPaddingValue", "US", 0)
    save(made, tmp_path / "exam" / "a.dcm")
    unaided.open(tmp_path / "exam")
    tissue, air = ("LCC", 40, 220), ("LCC", 300, 20)
    assert unaided.grey_at(*tissue) == 100
    start = unaided.at(*tissue)
    unaided.drag(start, start + QPoint(0, -60), Qt.MouseButton.RightButton)
    assert unaided.grey_at(*tissue) == 125
    assert "C 1638  W 4095" in unaided.caption("LCC")
    unaided.options("display.windows")["B"].trigger()
    assert unaided.grey_at(*tissue) == 128
    unaided.press("G", "I")
    assert (unaided.grey_at(*tissue), unaided.grey_at(*air)) == (155, 0)


def test_the_magnifier_doubles_what_is_under_the_pointer(reading):
    reading.press("H", "2")
    pane = reading.pane("LCC")
    before = disc_in(reading.screen(pane)).width
    reading.press("M")
    QTest.mouseMove(reading.window.canvas, reading.at("LCC", *DISC_BOX.centre))
    assert disc_in(reading.screen(pane)).width == pytest.approx(2 * before, abs=2)


@pytest.mark.parametrize(
    ("fields", "length", "unit", "basis"),
    [
        ({"EstimatedRadiographicMagnificationFactor": 1.125}, 80, "mm", "corrected for magnification"),
        ({"ImagerPixelSpacing": None}, 180, "px", "spacing unknown"),
    ],
)
def test_the_ruler_reads_millimetres_and_names_its_basis(unaided, tmp_path, fields, length, unit, basis):
    save(view("LCC", **fields), tmp_path / "exam" / "a.dcm")
    unaided.open(tmp_path / "exam").press("6", "R")
    unaided.drag(unaided.at("LCC", 20, 200), unaided.at("LCC", 200, 200))
    text, said = unaided.session.rulers[0].lines
    assert (float(text.split()[0]), text.split()[1], said) == (pytest.approx(length, rel=0.01), unit, basis)
    unaided.press("Esc", "Esc")
    assert not unaided.session.rulers


def test_each_view_carries_its_identification(unaided, tmp_path):
    origin = {
        "InstitutionName": "Clinic",
        "InstitutionAddress": "1 Road",
        "OperatorsName": "AB",
        "StationName": "Unit 2",
    }
    unaided.open(write_exam(tmp_path / "exam", **origin, CassetteID="7"))
    expected = {
        "LMLO",
        "TEST, Number 1",
        "ID 1",
        "2024-03-01",
        "Clinic",
        "1 Road",
        "Technologist AB",
        "Unit 2",
        "Cassette 7",
    }
    assert expected <= set(unaided.caption("LMLO"))


@pytest.mark.parametrize(
    "keys", [["1"], ["2"], ["5"], ["J"], ["J", "+", "+", "+"], ["J", "6", "Z"], ["J", "W", "F", *"+++++"]]
)
def test_every_mark_has_a_label_and_no_text_stands_on_tissue(reading, monkeypatch, keys):
    placed, draw = [], callouts.draw_label
    reading.press(*keys)
    reading.screen()
    monkeypatch.setattr(
        callouts, "draw_label", lambda *arguments: placed.append(arguments[2]) or draw(*arguments)
    )
    reading.window.canvas.repaint()
    view_ = reading.session.view
    boxes = [
        (pane, box)
        for pane in view_.filled
        for *_, box in outlines(reading.session, pane, view_.placement(pane))
    ]
    assert len(placed) == sum(bool(overlap(box, pane.picture)) for pane, box in boxes) > 0
    reading.press("H")
    bare = reading.screen()[..., 0]
    for box in placed:
        x0, y0, x1, y1 = map(round, box)
        assert bare[y0:y1, x0:x1].max() == 0
    for pane in view_.panes:
        assert not overlap(pane.picture, pane.caption)
        assert not overlap(pane.picture, pane.notes)


def test_a_tiny_image_and_one_without_spacing_are_still_drawn(unaided, tmp_path):
    save(view("RCC", values=np.array([[4095, 4095]], np.uint16)), tmp_path / "exam" / "a.dcm")
    save(view("LCC", values=breast("L"), ImagerPixelSpacing=None), tmp_path / "exam" / "b.dcm")
    unaided.open(tmp_path / "exam")
    assert unaided.grey_at("RCC", 1, 0.5) == 255
    assert unaided.grey_at("LCC", *DISC_BOX.centre) == 224
