"""The received exams that a window lists when it starts."""

import os
import shutil
import time
from contextlib import closing

from dicom_files import save
from msvcl_app.station import arrivals, signing
from msvcl_app.store.received import received_folder
from msvcl_app.store.store import Store
from msvcl_core.sources import scan
from reading_room import view

DAY_S = 86_400


def receive(patient, names=("LCC",), date="20240301", days_ago=0):
    folder = received_folder() / f"{patient}-{date}"
    files = [save(view(name, patient, date, spacing=2), folder / f"{name}.dcm") for name in names]
    for file in files:
        os.utime(file, (time.time() - days_ago * DAY_S,) * 2)
    with closing(Store()) as store:
        store.received.add(scan(files))
    return folder


def listed(room):
    exams = (row.exam for row in room.station.worklist.by_key.values())
    return {(exam.identity.patient_id, exam.taken.year): exam for exam in exams}


def stored(room):
    return [study.name for study in room.station.store.received.studies_after(0)[0]]


def test_the_latest_study_comes_first_and_each_comes_whole(rooms, tmp_path, monkeypatch):
    monkeypatch.setattr(arrivals, "STUDIES_AT_ONCE", 1)
    for patient in "123":
        receive(patient)
    receive("2", ["RCC"])
    room = rooms(tmp_path / "no model")
    room.wait(lambda: len(listed(room)) == 3)
    assert [patient for patient, _ in listed(room)] == ["2", "3", "1"]  # in the order in which they joined
    assert len(listed(room)["2", 2024].images) == 2


def test_deleted_files_leave_the_list(rooms, tmp_path):
    receive("1")
    shutil.rmtree(receive("2"))
    room = rooms(tmp_path / "no model")
    room.wait(lambda: listed(room) and stored(room) == ["1-20240301"])
    assert list(listed(room)) == [("1", 2024)]


def test_received_exams_follow_a_data_folder_that_is_moved(rooms, home, tmp_path, monkeypatch):
    receive("1", ["LCC", "RCC"])
    monkeypatch.setenv("MSVCL_HOME", str(home.rename(tmp_path / "moved")))
    room = rooms(tmp_path / "no model")
    room.wait(lambda: [len(exam.images) for exam in listed(room).values()] == [2])
    assert listed(room)["1", 2024].images[0].path.is_relative_to(tmp_path / "moved")


def test_an_old_signed_exam_leaves_the_list_and_returns_as_a_prior(rooms, tmp_path):
    receive("1", date="20200101", days_ago=40)
    receive("2", days_ago=40)  # never read
    receive("3", days_ago=20)
    room = rooms(tmp_path / "no model")
    room.wait(lambda: len(listed(room)) == 3)
    for which in (("1", 2020), ("3", 2024)):
        room.window.navigation.go_to(listed(room)[which].key)
        sign_as_negative(room)
    room = rooms(tmp_path / "no model")
    room.wait(lambda: stored(room) == ["2-20240301", "3-20240301"])

    receive("1")
    room = rooms(tmp_path / "no model")
    room.wait(lambda: listed(room))
    assert set(listed(room)) == {("1", 2024), ("2", 2024), ("3", 2024)}
    room.window.navigation.go_to(listed(room)["1", 2024].key)
    room.wait(room.station.priors)
    assert [prior.taken.year for prior, _ in room.station.priors()] == [2020]


def sign_as_negative(room):
    room.station.settings.reader = "AB"
    room.settle()
    room.press("Return", "1", "A")
    signing.sign(room.session, signing.on_screen(room.session))
