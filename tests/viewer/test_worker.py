"""With the real model in its real process. Nothing here depends on what it finds."""

import os
import signal
import subprocess
import sys

import pytest
from PySide6.QtGui import QImage

from msvcl_app.demo.files import write_phantom
from msvcl_app.launch import open_window
from msvcl_app.reading.analysis_state import AnalysisState
from msvcl_app.window import instance
from msvcl_core.errors import UserError
from msvcl_core.exam.findings import Unsearched
from msvcl_resources import STARTER_MODEL

DONE = (AnalysisState.MARKED, AnalysisState.UNMARKED)


@pytest.fixture(scope="module")
def phantoms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phantoms")
    for seed in range(3):
        write_phantom(folder / str(seed), seed, spacing_mm=0.4)
    return folder


def test_switching_patient_mid_analysis_shows_no_old_mark_and_the_rest_follows(rooms, phantoms):
    room, strays, order = rooms(STARTER_MODEL), [], []
    station = room.station
    station.settings.analyse_in_background = True

    def watch():
        if room.session and room.session.result:
            strays.extend(
                found for found in room.session.result.images if found.image_id not in room.session.images
            )
        rows = station.worklist.rows
        order.extend(n for n, row in enumerate(rows) if row.summary.state in DONE and n not in order)

    station.events.findings.connect(watch)
    station.events.worklist.connect(watch)
    station.open_paths([phantoms])
    room.wait(lambda: room.session and not station.pictures.busy)
    assert "AI running…" in room.caption("LCC")
    assert room.screen(room.pane("LCC")).max() > 100  # the images are there first

    room.press("N", "N")
    assert (room.session.result, room.session.lesions) == (None, [])
    room.wait(lambda: len(order) == 3)
    assert order == [0, 2, 1]  # the open exam goes before the rest of the list
    assert room.session.analysis_state() in DONE
    assert not strays


def test_a_killed_worker_costs_one_exam_and_the_next_one_analyses_rates_and_restyles(rooms, phantoms):
    room = rooms(STARTER_MODEL)
    worker = room.station.model.worker
    room.station.open_paths([phantoms / "0"])
    room.wait(lambda: worker.pid)
    os.kill(worker.pid, signal.SIGTERM)
    room.settle()
    assert room.window.findings.headline.text() == "Could not be analysed"
    assert "stopped unexpectedly" in room.window.findings.trouble.text()

    room.click("Analyse again")
    room.settle()
    assert room.session.analysis_state() in DONE
    assert worker.device == "cpu"

    room.press("D")
    room.drag(room.at("RCC", 250, 250), room.at("RCC", 300, 300))
    room.click("AI rating")
    room.wait(lambda: room.session.selected.rating)
    assert "AI suggests BI-RADS" in room.words(room.window.findings.cards[-1])

    asked, ask, result = [], worker.ask, room.session.result
    worker.ask = lambda request, early: asked.append(request) or ask(request, early)
    room.press("S")
    original = room.screen(room.pane("LCC"))
    room.press(*"." * 10, "S", "S", *"." * 10)
    room.settle()
    assert (room.screen(room.pane("LCC")) != original).any()
    assert [request.method for request in asked] == ["restyle"] * 4
    # The phantom is no vendor's, so its first image settles what the others are taken as.
    (taken_as,) = {room.session.style.generated(image)[0].source for image in room.session.exam.images}
    assert [request.arguments[0].vendor == taken_as for request in asked] == [False, True, True, True]
    assert room.session.result is result


def test_the_masses_come_ahead_of_the_search_and_stay_as_they_were(rooms, tmp_path):
    room, results = rooms(STARTER_MODEL), {}
    room.station.events.findings.connect(
        lambda: room.session and results.update({room.session.running: room.session.result})
    )
    room.open(write_phantom(tmp_path / "exam", spacing_mm=0.2)[1])
    (early,), (whole,) = results[True].images, results[False].images
    assert early.masses == whole.masses
    assert (early.unsearched, whole.unsearched) == (Unsearched.NOT_YET, None)


def test_a_search_gives_way_to_the_exam_that_was_opened_meanwhile(rooms, tmp_path):
    for seed in range(2):
        for file in write_phantom(tmp_path / "exams" / str(seed), seed, spacing_mm=0.2)[1:]:
            file.unlink()
    room = rooms(STARTER_MODEL)
    station = room.station
    station.open_paths([tmp_path / "exams"])
    room.wait(lambda: len(station.worklist.rows) == 2 and room.session)
    room.press("N")  # while the model still loads
    room.settle()
    left, opened = station.worklist.rows
    assert left.summary.state is AnalysisState.NOT_RUN and opened.summary.state in DONE
    station.settings.analyse_in_background = True
    room.wait(lambda: left.summary.state in DONE)
    assert left.summary.marked.searched


def test_a_screenshot_waits_for_analysis_and_style_and_the_window_never_loads_torch(phantoms, tmp_path):
    script = """
import pathlib, sys
from msvcl_app.launch import open_window
from msvcl_app.store.store import Store
from msvcl_core.analysis.manifest import read_manifest
from msvcl_core.exam.grouping import group_exams
from msvcl_core.home import active_model
from msvcl_core.sources import scan
folder, file = map(pathlib.Path, sys.argv[1:])
model = read_manifest(active_model())
assert open_window([folder], style=next(iter(model.styles)), alpha=0.5, screenshot=file) == 0
(exam,) = group_exams(scan([folder]))
assert Store().results.load(exam, model.version)
assert not Store().readings.load(exam).draft.seen
assert "torch" not in sys.modules
"""
    subprocess.run(
        [sys.executable, "-c", script, phantoms / "0", tmp_path / "window.png"], check=True, timeout=300
    )
    assert QImage(str(tmp_path / "window.png")).width() >= 1366


def test_an_unknown_style_or_a_folder_that_is_no_model_is_refused(qapp, known_model, tmp_path):
    with pytest.raises(UserError, match="It has: ge, lumisys"):
        open_window([], model=known_model, style="acme", screenshot=tmp_path / "a.png")
    with pytest.raises(UserError, match=r"model\.json"):
        open_window([], model=tmp_path, screenshot=tmp_path / "a.png")


def test_a_start_that_fails_after_a_double_click_says_so_in_a_dialog(unaided, home, monkeypatch):
    def start():
        with pytest.raises(UserError):
            open_window([])

    monkeypatch.setattr("msvcl_app.launch.QApplication.platformName", lambda: "xcb")
    monkeypatch.setattr("msvcl_app.launch.Workstation", lambda *_: 1 / 0)
    assert str(home / "errors.log") in unaided.answering("OK", start)
    assert "ZeroDivisionError" in (home / "errors.log").read_text(encoding="utf-8")


def test_starts_that_come_while_the_window_is_still_opening_hand_their_files_to_it(unaided, phantoms):
    server = instance.claim([], demo=False)
    command = [sys.executable, "-m", "msvcl_app.cli"]
    starts = [subprocess.Popen([*command, f"1/{name}.dcm"], cwd=phantoms) for name in ("LCC", "LMLO")]
    try:
        assert server.waitForNewConnection(60_000)[0]
        instance.answer(server, lambda paths, demo: unaided.station.open_paths(paths))
        unaided.wait(lambda: None not in [start.poll() for start in starts])
    finally:
        for start in starts:
            start.kill()
        server.close()
    unaided.settle()
    assert [start.returncode for start in starts] == [0, 0]
    assert unaided.hung() == [None, "LCC", None, "LMLO"]
