import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from dicom_files import RAW, save
from msvcl_app.display.hanging import Hanging
from msvcl_app.station.captions import gap_text
from reading_room import VIEWS, bounds, breast, disc_in, view, write_exam
from workstations import write_views


def test_four_views_hang_with_chest_walls_touching_in_the_middle(unaided, tmp_path):
    unaided.open(write_exam(tmp_path / "exam"))
    assert unaided.hung() == list(VIEWS)
    for right, left in (("RCC", "LCC"), ("RMLO", "LMLO")):
        one, other = unaided.pane(right), unaided.pane(left)
        assert other.picture.x0 - one.picture.x1 == 1
        assert bounds(unaided.screen(one)[..., 0] > 50).x1 == one.picture.width
        assert bounds(unaided.screen(other)[..., 0] > 50).x0 == 0


def test_a_missing_view_leaves_a_labelled_gap(unaided, tmp_path):
    unaided.open(write_exam(tmp_path / "exam", ["RCC", "LCC", "LMLO"]))
    assert unaided.hung() == ["RCC", "LCC", None, "LMLO"]
    assert gap_text(unaided.session, unaided.session.view.panes[2]) == "No RMLO in this exam"


def test_a_turned_file_and_one_without_orientation_hang_like_the_plain_one(unaided, tmp_path):
    values = breast("L")
    save(view("LCC", patient="1"), tmp_path / "1" / "a.dcm")
    save(
        view("LCC", patient="2", values=values[::-1, ::-1].T, PatientOrientation=["L", "P"]),
        tmp_path / "2" / "a.dcm",
    )
    save(view("LCC", patient="3", values=values[:, ::-1], PatientOrientation=None), tmp_path / "3" / "a.dcm")
    unaided.station.settings.show_worklist = False
    plain, *others = (unaided.open(tmp_path / name).screen(unaided.pane("LCC")) for name in "123")
    for other in others:
        assert np.abs(other - plain).mean() < 1
        assert disc_in(other) == pytest.approx(disc_in(plain), abs=1)


def test_a_disc_is_equally_wide_from_two_detectors(unaided, tmp_path):
    save(view("RCC", spacing=0.35), tmp_path / "exam" / "a.dcm")
    save(view("LCC", spacing=0.5), tmp_path / "exam" / "b.dcm")
    unaided.open(tmp_path / "exam").press("2")
    scale = unaided.session.view.viewport(unaided.pane("LCC")).scale
    for label in ("RCC", "LCC"):
        assert disc_in(unaided.screen(unaided.pane(label))).width == pytest.approx(20 * scale, abs=1.5)


def test_one_key_steps_through_the_hangings_and_then_every_image_at_full_resolution(unaided, tmp_path):
    write_exam(tmp_path / "exam", [*VIEWS, "LML"], spacing=0.2)
    view_ = unaided.open(tmp_path / "exam").session.view
    steps = []
    while "last step" not in unaided.notice:
        steps.append((view_.hanging, *unaided.hung()))
        if view_.hanging is Hanging.SINGLE:
            assert view_.viewport(view_.active).scale == pytest.approx(1 / 0.2)
        unaided.press("Space")
        unaided.settle()
    assert [step[1:] for step in steps[:5]] == [
        VIEWS,
        ("RCC", "LCC"),
        ("RMLO", "LMLO"),
        ("RCC", "RMLO"),
        ("LCC", "LMLO"),
    ]
    assert [step[1] for step in steps[5:]] == [name for name in (*VIEWS, "LML") for _ in range(2)]
    assert view_.hanging is Hanging.OVERVIEW
    unaided.press("Backspace")
    assert unaided.hung() == ["LML"]
    assert "1:1, part 2 of 2" in unaided.caption("LML")


def test_a_double_click_shows_one_view_and_then_goes_back(reading):
    reading.press("3")
    for expected in (["LMLO"], ["RMLO", "LMLO"]):
        QTest.mouseDClick(reading.window.canvas, Qt.MouseButton.LeftButton, pos=reading.at("LMLO", 30, 200))
        assert reading.hung() == expected


def test_repeats_are_counted_newest_first_and_leaving_warns_of_the_unseen(unaided, tmp_path):
    write_exam(tmp_path / "exam", ContentDate="20240301", ContentTime="0900")
    save(view("RCC", ContentDate="20240301", ContentTime="0910"), tmp_path / "exam" / "repeat.dcm")
    unaided.open(tmp_path / "exam")
    assert unaided.pane("RCC").slot.image.path.name == "repeat.dcm"
    assert "1 of 2" in unaided.caption("RCC")
    assert "1 further image: RCC 2 of 2" in unaided.words(unaided.window.attention)
    assert unaided.answering("Go back", unaided.window.close) == "You have not seen RCC 2 of 2."
    assert unaided.window.isVisible()
    unaided.focus()
    unaided.press("E")
    unaided.settle()
    assert unaided.pane("RCC").slot.image.path.name == "RCC.dcm"
    assert "2 of 2" in unaided.caption("RCC")
    assert unaided.window.close()


def test_extra_views_are_reachable_and_raw_twins_do_not_hang(unaided, tmp_path):
    write_exam(tmp_path / "exam", ["LCC", "LML"])
    save(view("LCC", SOPClassUID=RAW), tmp_path / "exam" / "raw.dcm")
    unaided.open(tmp_path / "exam")
    assert unaided.hung() == [None, "LCC", None, None]
    options = unaided.options("hanging.images")
    assert [text.split(",")[0] for text in options] == ["LCC", "LML"]
    list(options.values())[1].trigger()
    assert unaided.hung() == ["LML"]


def test_a_prior_hangs_above_dated_and_marked(unaided, tmp_path):
    write_exam(tmp_path / "old", date="20200505", LossyImageCompression="01")
    write_exam(tmp_path / "other", patient="2", date="20210505")
    unaided.open(tmp_path / "old", tmp_path / "other").open(write_exam(tmp_path / "now"))
    assert list(unaided.options("hanging.priors")) == ["2020-05-05"]
    unaided.press("7")
    unaided.settle()
    assert unaided.hung() == ["RCC", "LCC", "RCC", "LCC"]
    assert {"PRIOR 2020-05-05", "LOSSY"} <= set(unaided.caption("RCC", prior=True))
    assert not {"PRIOR 2020-05-05", "LOSSY"} & set(unaided.caption("RCC"))
    unaided.press("7")
    assert unaided.hung() == ["RMLO", "LMLO", "RMLO", "LMLO"]
    assert unaided.session.draft.compared == {"2020-05-05"}


def test_the_reader_is_asked_about_a_prior_with_another_birth_date(unaided, tmp_path):
    unaided.open(write_exam(tmp_path / "old", date="20200505", PatientBirthDate="19610101"))
    unaided.open(write_exam(tmp_path / "now"))
    assert "1961-01-01" in unaided.answering("Go back", lambda: unaided.press("7"))
    assert unaided.session.view.hanger.prior is None
    unaided.answering("Same person", lambda: unaided.press("7"))
    assert unaided.session.view.hanging is Hanging.PRIOR_CC


def test_the_reader_is_asked_for_a_missing_side_and_the_answer_is_kept(rooms, tmp_path):
    save(view("LCC", ImageLaterality=None), tmp_path / "exam" / "a.dcm")
    room = rooms(tmp_path).open(tmp_path / "exam")
    room.click("Set side and view…")
    dialog = QApplication.activeModalWidget()
    room.click("L", dialog)
    room.click("Set", dialog)
    assert room.hung() == ["LCC"]
    assert not room.window.attention.isVisible()
    assert rooms(tmp_path).open(tmp_path / "exam").hung() == ["LCC"]


def test_one_answer_never_changes_the_side_of_other_images_with_that_uid(unaided, tmp_path):
    unaided.open(write_views(tmp_path / "exam", SOPInstanceUID="1.2.3"))
    unaided.window.commands.actions["hanging.set_position"].trigger()
    dialog = QApplication.activeModalWidget()
    unaided.click("L", dialog)
    unaided.click("Set", dialog)
    assert unaided.hung() == [None, "LCC", "RMLO", "LMLO"]
    assert sorted(image.label for image in unaided.session.exam.images) == ["LCC", "LCC", "LMLO", "RMLO"]


def test_two_monitors_take_one_column_each_at_one_scale(reading):
    reading.window.commands.actions["setting.two_monitors"].trigger()
    monitors, view_ = reading.window.monitors, reading.session.view
    reading.wait(lambda: len(view_.screens) == 2)
    assert monitors.second.isVisible()
    assert [pane.screen for pane in view_.panes] == [0, 1, 0, 1]
    assert len({view_.viewport(pane).scale for pane in view_.panes}) == 1
    point = reading.at("LCC", 100, 140)
    assert monitors.other.grab().toImage().pixelColor(point).green() > 200
    reading.window.commands.actions["setting.two_monitors"].trigger()
    assert {pane.screen for pane in view_.panes} == {0}


def test_tomosynthesis_scrolls_and_says_which_slice(unaided, tmp_path):
    slices = np.stack([np.full((100, 80), level, np.uint16) for level in (800, 1600, 2400)])
    save(
        view("LCC", values=slices, SOPClassUID="1.2.840.10008.5.1.4.1.1.13.1.3"), tmp_path / "exam" / "a.dcm"
    )
    (label,) = filter(None, unaided.open(tmp_path / "exam").hung())
    assert "tomosynthesis" in label
    unaided.press("Ctrl+PgDown")
    unaided.settle()
    assert "Slice 2 of 3" in unaided.caption(label)
    assert unaided.grey_at(label, 40, 50) == pytest.approx(100, abs=1)


def test_broken_files_are_listed_with_their_reasons_and_the_rest_is_read(unaided, tmp_path):
    folder = write_exam(tmp_path / "exam")
    (folder / "empty.dcm").touch()
    (folder / "LCC.dcm").write_bytes((folder / "LCC.dcm").read_bytes()[:-5000])
    unaided.open(folder)
    assert "cannot be shown" in gap_text(unaided.session, unaided.pane("LCC"))
    assert unaided.grey_at("LMLO", 100, 140) > 200
    assert "could not be read" in unaided.words(unaided.window.attention)
    unaided.click("1 file not shown")
    listed = QApplication.activeModalWidget().table.topLevelItem(0)
    assert (listed.text(0), listed.text(2)[:17]) == ("empty.dcm", "The file is empty")
