import os
from hashlib import sha256
from pathlib import Path
from threading import Event

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest

from dicom_files import changed, save
from msvcl_app.reading.analysis_state import AnalysisState
from msvcl_app.station.captions import caption
from msvcl_app.store import headers
from msvcl_app.store.store import Store
from msvcl_core.exam.grouping import group_exams
from msvcl_core.sources import scan
from reading_room import MODEL, scored, store_results, view, write_exam


@pytest.fixture
def folder(tmp_path):
    """Patient 3 is the oldest, and patient 4 has not been analysed."""
    for patient, date, score in (("1", "20240301", 0.3), ("2", "20240201", 0.9), ("3", "20240101", 0.6)):
        store_results(
            write_exam(tmp_path / "all" / patient, ["LCC"], patient=patient, date=date), scored(score)
        )
    write_exam(tmp_path / "all" / "4", ["LCC"], patient="4", date="20240401")
    return tmp_path / "all"


def patients(room):
    return "".join(row.exam.identity.patient_id for row in room.window.worklist.exams.rows)


def test_the_oldest_exam_opens_and_keys_and_clicks_move_through_the_list(room, folder):
    room.open(folder)
    assert patients(room) == "3214"
    assert room.session.exam.identity.patient_id == "3"
    room.press("N", "N", "P")
    assert room.session.exam.identity.patient_id == "2"
    exams = room.window.worklist.list
    QTest.mouseClick(
        exams.viewport(), Qt.MouseButton.LeftButton, pos=exams.visualRect(exams.model().index(2)).center()
    )
    assert room.session.exam.identity.patient_id == "1"


def test_the_oldest_exam_opens_also_when_it_is_found_last(unaided, tmp_path):
    for patient, date in (("1", "20240301"), ("2", "20240101")):
        write_exam(tmp_path / "all" / patient, ["LCC"], patient=patient, date=date)
    assert unaided.open(tmp_path / "all").session.exam.identity.patient_id == "2"


def test_after_signing_the_last_exam_the_next_is_one_that_was_passed_over(unaided, folder):
    unaided.station.settings.reader = "AB"
    unaided.open(folder).press("N", "N", "N")
    unaided.settle()
    unaided.press("N")
    assert "the last exam" in unaided.notice
    unaided.press("Return", "1", "A", "Ctrl+Return", "N")
    assert unaided.session.exam.identity.patient_id == "3"


def test_sorted_by_score_an_exam_that_was_not_analysed_never_ranks_as_low(room, folder):
    room.open(folder).click("Oldest first")
    assert patients(room) == "4231"
    assert [room.window.worklist.exams.cells(row)[2] for row in range(4)] == [
        "not run",
        "high",
        "intermediate",
        "low",
    ]


def test_the_list_is_searched_by_keyboard(room, folder):
    room.open(folder).press("Ctrl+F")
    room.type("number 2024-02")
    assert patients(room) == "2"
    room.press("Return")
    assert room.session.exam.identity.patient_id == "2"
    assert room.window.canvas.hasFocus()


def test_the_next_exam_is_decoded_ahead_and_the_last_is_let_go(room, folder):
    pictures = room.open(folder).station.pictures
    images = [row.exam.images[0] for row in room.station.worklist.rows]
    assert [bool(pictures.picture(image)) for image in images] == [True, True, False, False]
    room.press("N")
    room.settle()
    assert [bool(pictures.picture(image)) for image in images] == [False, True, True, False]


def test_the_list_fills_and_an_exam_opens_while_the_rest_is_scanned(unaided, folder, monkeypatch):
    slow_disk, read = Event(), headers.read_entry

    def read_slowly(name):
        assert Path(name).parent.name != "3" or slow_disk.wait(60)
        return read(name)

    monkeypatch.setattr("msvcl_app.station.intake.BATCH_SECONDS", 0)
    monkeypatch.setattr(headers, "read_entry", read_slowly)
    unaided.station.open_paths([folder])
    unaided.wait(lambda: patients(unaided) == "21")
    assert unaided.session
    slow_disk.set()
    unaided.wait(lambda: patients(unaided) == "3214")


def test_an_exam_on_a_slow_disk_opens_once_and_with_all_its_views(unaided, tmp_path, monkeypatch):
    slow_disk, read, opened = Event(), headers.read_entry, []

    def read_slowly(name):
        assert Path(name).stem != "RMLO" or slow_disk.wait(60)
        return read(name)

    monkeypatch.setattr("msvcl_app.station.intake.BATCH_SECONDS", 0)
    monkeypatch.setattr(headers, "read_entry", read_slowly)
    unaided.station.events.opened.connect(lambda: opened.append(len(unaided.session.images)))
    unaided.station.open_paths([write_exam(tmp_path / "cd")])
    unaided.wait(lambda: patients(unaided) == "1")
    slow_disk.set()
    unaided.settle()
    assert (opened, unaided.notice) == ([4], "")


def test_a_patients_cd_opens_on_her_newest_exam_and_offers_the_others_as_priors(unaided, tmp_path):
    for date in ("20200505", "20240301", "20220707"):
        write_exam(tmp_path / "cd" / date, ["LCC"], date=date)
    unaided.open(tmp_path / "cd")
    assert unaided.session.exam.taken.year == 2024
    assert list(unaided.options("hanging.priors")) == ["2022-07-07", "2020-05-05"]


def test_two_patients_in_one_dropped_folder_give_two_exams(unaided, tmp_path):
    for patient in "12":
        save(view("LCC", patient=patient), tmp_path / "mixed" / f"{patient}.dcm")
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(tmp_path / "mixed")])
    held = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    unaided.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, *held))
    unaided.settle()
    assert patients(unaided) == "12"


def test_received_exams_join_the_list_without_taking_the_screen(reading, tmp_path):
    store = Store()
    store.received.add(scan([write_exam(tmp_path / "sent", patient="2")]))
    store.close()
    reading.wait(lambda: patients(reading) == "12")
    assert reading.session.exam.identity.patient_id == "1"


def test_the_next_cd_at_the_same_path_never_shows_under_the_last_patients_name(unaided, tmp_path):
    unaided.open(write_exam(tmp_path / "cd", patient="1")).open(write_exam(tmp_path / "cd", patient="2"))
    assert patients(unaided) == "2"
    assert unaided.session.exam.identity.patient_id == "2"


def test_an_image_that_arrives_late_leaves_the_typing_alone_and_reopens_a_signed_exam(unaided, tmp_path):
    def receive(name):
        unaided.station.store.received.add(scan([save(view(name), tmp_path / "exam" / f"{name}.dcm")]))
        unaided.wait(lambda: name in unaided.hung())
        unaided.settle()

    unaided.station.settings.reader = "AB"
    unaided.open(write_exam(tmp_path / "exam", ["RCC", "LCC"])).press("Return", "1", "A")
    receive("RMLO")
    assert unaided.window.report.density.hasFocus()
    unaided.press("Ctrl+Return")
    receive("LMLO")
    assert "Since signing, LMLO arrived" in unaided.words(unaided.window.attention)
    assert unaided.window.worklist.exams.cells(0)[1].startswith("Needs addendum")


def test_a_correction_that_arrives_replaces_the_image_on_screen_and_says_so(unaided, tmp_path):
    wrong = view("LCC", PatientName="MISTYPED^At great length")
    unaided.open(save(wrong, tmp_path / "exam" / "LCC.dcm"))
    right = changed(wrong, PatientName="TEST^One", ImageLaterality="R")
    unaided.station.store.received.add(scan([save(right, tmp_path / "sent.dcm")]))
    unaided.wait(lambda: unaided.session and unaided.session.exam.identity.name == "TEST^One")
    assert [image.label for image in unaided.session.exam.images] == ["RCC"] and patients(unaided) == "1"
    assert "CORRECTED" in [run.text for run in caption(unaided.session, unaided.pane("RCC"))]
    assert unaided.window.worklist.exams.cells(0)[1].startswith("Corrected")


def test_two_women_in_one_study_are_two_exams_that_ask_for_a_check(unaided, tmp_path):
    for name, who in (("LCC", "TEST^Ada"), ("RCC", "TEST^Bea")):
        save(view(name, PatientName=who), tmp_path / "exam" / f"{name}.dcm")
    exams = unaided.open(tmp_path / "exam").window.worklist.exams
    assert [len(row.exam.images) for row in exams.rows] == [1, 1]
    assert all(exams.cells(number)[1].startswith("Check identity") for number in range(2))


def test_a_second_listing_reads_only_the_files_that_changed(folder, monkeypatch):
    store, read = Store(), []
    first = list(store.headers.scan(folder))
    monkeypatch.setattr(
        headers, "read_entry", lambda path, real=headers.read_entry: read.append(path) or real(path)
    )
    assert list(store.headers.scan(folder)) == first
    rewritten = save(view("RCC", patient="99"), folder / "2" / "LCC.dcm")
    assert [image.label for image in store.headers.scan(folder)] == ["LCC", "RCC", "LCC", "LCC"]
    assert list(map(str, read)) == [str(rewritten)]
    store.close()


def test_a_result_holds_only_for_its_model_version_and_its_files(exam):
    store, (found,) = Store(), group_exams(scan([exam]))
    assert store.results.summary(found, MODEL.version) == (
        AnalysisState.MARKED,
        0.9,
        "high",
        False,
        (2, 0, False),
    )
    assert store.results.load(found, "another") is None
    os.utime(exam / "LCC.dcm", (1, 1))
    (found,) = group_exams(scan([exam]))
    assert store.results.load(found, MODEL.version) is None
    assert store.results.summary(found, MODEL.version).state is AnalysisState.NOT_RUN
    store.close()


def test_reading_never_changes_the_source_files(room, exam):
    def digest():
        return {file: sha256(file.read_bytes()).digest() for file in exam.iterdir()}

    before = digest()
    room.open(exam).press("J", "A", "I", "Return", "2")
    assert digest() == before
