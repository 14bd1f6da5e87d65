"""A seeded stream of keys, clicks and drags. pytest-qt fails the test on any error inside the window."""

import random

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from dicom_files import save
from reading_room import VIEWS, store_results, view, write_exam

ENDS_THE_TEST = (
    "file.quit",
    "file.clear",
    "file.open",
    "report.pdf",
    "display.test_pattern",
    "setting.two_monitors",
    "pacs.",
    "site.",
)
BUTTONS = Qt.MouseButton.LeftButton, Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton


@pytest.mark.parametrize("seed", range(3))
def test_no_sequence_of_input_breaks_the_window_or_the_reading(room, tmp_path, seed):
    folder, chance = tmp_path / "all", random.Random(seed)
    write_exam(folder / "prior", ["LCC", "RMLO"], date="20200101")
    write_exam(folder / "now", [*VIEWS, "LML"])
    save(view("LCC", ImagerPixelSpacing=None), folder / "now" / "repeat.dcm")
    save(view("RCC", ImageLaterality=None), folder / "now" / "no side.dcm")
    save(view("RCC", values=np.ones((1, 2), np.uint16)), folder / "now" / "tiny.dcm")
    room.station.model.problem = "The stored results are all that there is."
    room.open(store_results(folder)).open(folder / "now")
    commands, canvas = room.window.commands, room.window.canvas
    actions = [
        each
        for name, each in commands.actions.items()
        if not name.startswith((*ENDS_THE_TEST, "findings.analyse"))
    ]
    actions += [
        commands.actions[name]
        for name in ("findings.next", "tool.draw", "findings.link", "findings.unlink", "display.reset")
    ] * 3

    def dismiss():
        if other := QApplication.activePopupWidget() or QApplication.activeModalWidget():
            other.close()

    def somewhere():
        return QPoint(chance.randrange(canvas.width()), chance.randrange(canvas.height()))

    timer = QTimer(interval=1)
    timer.timeout.connect(dismiss)
    timer.start()
    for _ in range(250):
        luck = chance.random()
        if luck < 0.65:
            chance.choice(actions).trigger()
        elif luck < 0.75:
            chance.choice(list(room.options(chance.choice(list(commands.lists))).values())).trigger()
        elif luck < 0.9:
            room.drag(somewhere(), somewhere(), chance.choice(BUTTONS))
        else:
            chance.choice((QTest.mouseClick, QTest.mouseDClick))(
                canvas, chance.choice(BUTTONS), pos=somewhere()
            )
        QApplication.processEvents()
        dismiss()
        session = room.session
        marks = [mark for lesion in session.lesions for mark in lesion.marks]
        assert len({lesion.number for lesion in session.lesions}) == len(session.lesions)
        assert len(set(marks)) == len(marks) or any(mark.proposed is None for mark in marks)
        assert room.station.store.readings.load(session.exam).draft.lesions == session.draft.lesions
    timer.stop()
