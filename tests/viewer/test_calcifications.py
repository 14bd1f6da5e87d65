"""Finding 1 is a mass, and 2 a group, in LCC and LMLO. Finding 3 is a group in the mass, in LCC only."""

from dataclasses import replace
from threading import Event

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from msvcl_app.reading.analysis_state import AnalysisState
from msvcl_app.reading.lesion import Category, Verdict
from msvcl_app.station import signing
from msvcl_app.station.exporting import results_of
from msvcl_app.worker.client import STOPPED
from msvcl_core.errors import UserError
from msvcl_core.exam.findings import DensityCategory, FindingKind, Unsearched
from reading_room import (
    ELSEWHERE,
    MODEL,
    VIEWS,
    WITH_GROUPS,
    coloured,
    group,
    mass,
    result_of,
    store_results,
    write_exam,
)


@pytest.fixture
def reading(room, tmp_path):
    return room.open(store_results(write_exam(tmp_path / "exam"), WITH_GROUPS, unsearched={}))


def test_the_panel_the_panes_and_the_worklist_tell_of_groups(reading):
    panel, exams = reading.window.findings, reading.window.worklist.exams
    assert panel.headline.text() == "AI: 1 mass and 2 groups of calcifications marked"
    host, linked, inside = map(reading.words, panel.cards)
    assert "With the calcifications of finding 3" in host
    assert "Left calcifications, 6 mm" in linked and "About 5 specks" in linked
    assert "within the mass of finding 1" in inside and "within" not in linked
    assert "BI-RADS" not in linked + inside
    assert "AI: mass and calcifications marked" in reading.caption("LCC")
    assert "AI: no mass or calcifications marked" in reading.caption("RCC")
    assert "not searched" not in reading.words()
    assert "2 groups of calcifications" in exams.data(exams.index(0), Qt.ItemDataRole.ToolTipRole)


def test_a_group_has_its_own_outline_and_rings_its_specks_on_request(reading):
    reading.session.select(reading.session.lesions[1], go=True)
    reading.session.select(None)
    view = reading.session.view
    view.zoom(3, view.placement(view.active).to_screen(ELSEWHERE.centre))

    def inked(x, y, reach=5):
        at = reading.at("LCC", x, y)
        return coloured(reading.screen())[
            at.y() - reach : at.y() + reach, at.x() - reach : at.x() + reach
        ].any()

    x, y = ELSEWHERE.centre
    assert inked((ELSEWHERE.x1 + x) / 2, (ELSEWHERE.y1 + y) / 2)
    assert not inked(ELSEWHERE.x1, ELSEWHERE.y1) and not inked(x, y, reach=12)
    reading.press("9")
    assert inked(x, y, reach=12)


@pytest.mark.parametrize("by", ["key", "click"])
def test_selecting_a_group_goes_to_full_resolution(room, tmp_path, by):
    box = ELSEWHERE._make(5 * edge for edge in ELSEWHERE)
    folder = write_exam(tmp_path / "exam", ["LCC", "LMLO"], spacing=0.1)
    room.open(
        store_results(folder, {"LCC": [group(box, link=1)], "LMLO": [group(box, link=1)]}, unsearched={})
    )
    if by == "key":
        room.press("J")
    else:
        QTest.mouseClick(room.window.canvas, Qt.MouseButton.LeftButton, pos=room.at("LCC", *box.centre))
    for label in ("LCC", "LMLO"):
        assert "1:1" in room.caption(label)
        assert room.pane(label).picture.holds(
            room.session.view.placement(room.pane(label)).to_screen(box.centre)
        )


def test_a_group_is_reviewed_like_any_finding_but_gets_no_rating(reading):
    reading.press("J", "J", "Q")
    assert "masses only" in reading.notice
    reading.press("B", "B", "J", "X")
    _, confirmed, rejected = reading.session.lesions
    assert (confirmed.category, confirmed.shown_rating, rejected.verdict) == (
        Category.C4B,
        None,
        Verdict.REJECTED,
    )

    reading.press("K", "Shift+B", "M")
    assert [mark.group for mark in reading.session.selected.marks] == [None, None]
    reading.press("Shift+B", "C")
    assert reading.session.selected.marks == confirmed.marks
    reading.press("]")
    assert [mark.group is None for mark in reading.session.selected.marks] == [True, False]
    reading.press("Ctrl+Z", "U")
    assert len(reading.session.lesions) == 4
    reading.press("L")  # the mass in the other view is no choice
    assert reading.session.selected.marks == confirmed.marks


def test_an_image_that_is_too_coarse_says_so(room, tmp_path):
    room.open(store_results(write_exam(tmp_path / "exam"), {}, unsearched={"RCC": Unsearched.TOO_COARSE}))
    assert {"AI: no mass marked", "Calcifications not searched for: pixels too coarse"} < {
        *room.caption("RCC")
    }
    assert "AI: no mass or calcifications marked" in room.caption("LCC")
    assert room.window.findings.headline.text() == "AI: no mass marked"
    assert "Calcifications were not searched for in RCC: the pixels" in room.words(room.window.findings)


class PausingWorker:
    """Sends the masses ahead, and ends its search only when told to."""

    device = "cpu"

    def __init__(self, exam, marks):
        self.go_on, self.dies = Event(), False
        self._early = result_of(exam, marks, unsearched=dict.fromkeys(VIEWS, Unsearched.NOT_YET))
        self._whole = result_of(exam, marks, unsearched={})

    def ask(self, request, early):
        early(self._early)
        self.go_on.wait(120)
        if self.dies:
            raise UserError(STOPPED)
        return self._whole

    def close(self):
        self.go_on.set()


@pytest.fixture
def searching(room, tmp_path):
    """The group scores higher than the mass, and has the very same box."""
    marks = {"LCC": [mass(score=0.6), replace(group(mass().box, 0.95), in_mass=0)]}
    folder = write_exam(tmp_path / "exam")
    room.station.model.problem = "Not yet."
    room.open(folder)
    room.station.model.worker = PausingWorker(room.session.exam, marks)
    room.press("F5")
    room.wait(lambda: room.session.lesions)
    return room


def test_masses_come_ahead_and_that_result_is_neither_stored_signed_exported_nor_banded(searching):
    session, store = searching.session, searching.station.store
    assert searching.window.findings.headline.text() == "Searching for calcifications…"
    assert "suspicion" not in searching.words(searching.window.findings)
    assert searching.station.worklist.rows[0].summary[:3] == (AnalysisState.RUNNING, None, None)
    searching.wait(lambda: session.draft.marks_seen)

    searching.press("J", "X")
    signing.assess(session, Category.C1)
    signing.conclude(session, replace(session.draft.conclusion, density=DensityCategory.B))
    searching.station.settings.reader = "AB"
    with pytest.raises(UserError, match="still searching"):
        signing.sign(session, signing.on_screen(session))
    with pytest.raises(UserError, match="no analysis yet"):
        results_of(session)
    store.results.save(session.exam, session.result)
    assert store.results.load(session.exam, MODEL.version) is None
    assert store.readings.load(session.exam).draft.result is None

    searching.station.model.worker.go_on.set()
    searching.settle()
    assert [(each.number, each.kind, each.verdict) for each in session.lesions] == [
        (1, FindingKind.MASS, Verdict.REJECTED),
        (2, FindingKind.CALCIFICATIONS, Verdict.SUGGESTED),
    ]
    assert store.results.load(session.exam, MODEL.version) == session.result
    assert "AI suspicion high" in searching.words(searching.window.findings)


def test_a_mass_keeps_its_number_and_selection_when_the_groups_come(searching):
    searching.press("J")
    selected = searching.session.selected
    searching.station.model.worker.go_on.set()
    searching.settle()
    assert searching.session.selected == searching.session.lesions[0] == selected


def test_a_search_that_dies_leaves_no_result_that_could_pass_for_a_whole_one(searching):
    searching.station.model.worker.dies = True
    searching.station.model.worker.go_on.set()
    searching.settle()
    assert searching.window.findings.headline.text() == "Could not be analysed"
    assert searching.station.store.results.load(searching.session.exam, MODEL.version) is None
