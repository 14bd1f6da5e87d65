"""Drives the real window on small exams whose contents and results are known."""

import numpy as np
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QImage, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QMessageBox

from dicom_files import mammogram, save
from msvcl_app.station import captions
from msvcl_app.station.workstation import Workstation
from msvcl_app.store.store import Store
from msvcl_app.window.main import MainWindow
from msvcl_core.exam.findings import (
    Bands,
    Birads,
    Calcifications,
    Density,
    DensityCategory,
    ExamResult,
    ImageResult,
    Mass,
    ModelId,
    Status,
    Unsearched,
)
from msvcl_core.exam.geometry import Box, Point
from msvcl_core.exam.grouping import group_exams
from msvcl_core.exam.image import Side
from msvcl_core.sources import refused, scan

VIEWS = ("RCC", "LCC", "RMLO", "LMLO")
AXES = {"RCC": "PL", "LCC": "AR", "RMLO": "PF", "LMLO": "AF"}
MODEL = ModelId("known", "1", 0.5, 0.2, Bands(0.35, 0.7))
WIDTH_MM, HEIGHT_MM, NIPPLE_MM = 160, 200, 110
TISSUE, DISC = 1600, 3600  # stored values, of 4096
DISC_MM = (50, 70)  # the 20 mm disc's centre, from the chest wall and from the top
DISC_BOX = Box(80, 120, 120, 160)  # the same in a left view's stored pixels
ELSEWHERE = Box(40, 250, 64, 270)
IN_THE_DISC = Box(92, 134, 108, 146)


def breast(side, spacing=0.5):
    y, x = (np.mgrid[: round(HEIGHT_MM / spacing), : round(WIDTH_MM / spacing)] + 0.5) * spacing
    values = np.where(np.hypot(x / NIPPLE_MM, (y - 100) / 85) < 1, TISSUE, 0)
    values[np.hypot(x - DISC_MM[0], y - DISC_MM[1]) < 10] = DISC
    return values[:, :: -1 if side == "R" else 1].astype(np.uint16)


def view(name, patient="1", date="20240301", spacing=0.5, values=None, **changes):
    fields = {
        "PatientID": patient,
        "PatientName": f"TEST^Number {patient}",
        "PatientBirthDate": "19600101",
        "StudyInstanceUID": f"1.2.{patient}.{date}",
        "StudyDate": date,
        "ImageLaterality": name[0],
        "ViewPosition": name[1:],
        "PatientOrientation": list(AXES.get(name, AXES[name[0] + "MLO"])),
        "ImagerPixelSpacing": [spacing, spacing],
    }
    return mammogram(breast(name[0], spacing) if values is None else values, **fields | changes)


def write_exam(folder, names=VIEWS, **fields):
    for name in names:
        save(view(name, **fields), folder / f"{name}.dcm")
    return folder


def mass(box=DISC_BOX, score=0.9, link=None, malignancy=0.8):
    shown = score >= MODEL.threshold
    return Mass(
        box=box,
        score=score,
        shown=shown,
        faint=not shown,
        link=link,
        birads=Birads.of_risk(malignancy) if shown else None,
        malignancy=malignancy,
        size_mm=box.width / 2,
        nipple_mm=67.0,
        chest_wall_mm=50.0,
    )


# A linked mass, a mark in one view, and a faint one.
MASSES = {
    "LCC": [mass(link=1), mass(ELSEWHERE, 0.3, malignancy=0.1)],
    "LMLO": [mass(link=1), mass(ELSEWHERE, 0.6, malignancy=0.015)],
}


def group(box=ELSEWHERE, score=0.8, link=None):
    """Five specks in a diamond, whose longer diagonal is its extent."""
    x, y = box.centre
    outline = (Point(box.x0, y), Point(x, box.y0), Point(box.x1, y), Point(x, box.y1))
    return Calcifications(
        box=box,
        score=score,
        shown=score >= MODEL.threshold,
        faint=score < MODEL.threshold,
        link=link,
        size_mm=box.width / 4,
        nipple_mm=80.0,
        chest_wall_mm=26.0,
        specks=(box.centre, *(Point((x + each.x) / 2, (y + each.y) / 2) for each in outline)),
        outline=outline,
    )


# A linked mass, a linked group, and a group in the mass in one view.
WITH_GROUPS = {
    "LCC": [mass(link=1), group(link=2), group(IN_THE_DISC, 0.7)],
    "LMLO": [mass(link=1), group(link=2)],
}


def marks_in(marks, label, unsearched):
    """`unsearched` gives, by view, why it was not searched. Without it the model has no such networks."""
    own, why = marks.get(label, ()), Unsearched.NO_NETWORK if unsearched is None else unsearched.get(label)
    return {
        "masses": tuple(each for each in own if isinstance(each, Mass)),
        "calcifications": None if why else tuple(each for each in own if isinstance(each, Calcifications)),
        "unsearched": why,
    }


def result_of(exam, masses=MASSES, model=MODEL, unsearched=None):
    density = Density(DensityCategory.B, dense=False)

    def analysed(image):
        wall, nipple = (
            (0, NIPPLE_MM * 2) if image.side is Side.LEFT else (image.columns, image.columns - NIPPLE_MM * 2)
        )
        return ImageResult(
            path=image.path,
            status=Status.ANALYSED,
            uid=image.uid,
            image_id=image.id,
            density=density,
            nipple=Point(nipple, 200),
            chest_wall=(Point(wall, 0), Point(wall, 400)),
            side=image.side,
            **marks_in(masses, image.label, unsearched),
            suspicion=max((each.score for each in masses.get(image.label, ())), default=0.04),
        )

    images = [refused(image, image.refusal) if image.refusal else analysed(image) for image in exam.readable]
    return ExamResult(model, tuple(images), density)


def store_results(folder, masses=MASSES, model=MODEL, unsearched=None):
    """As `msvcl serve` would have left them, so the window needs no worker."""
    store = Store()
    for exam in group_exams(entry for entry in scan([folder]) if not isinstance(entry, ImageResult)):
        store.results.save(exam, result_of(exam, masses, model, unsearched))
    store.close()
    return folder


def scored(score):
    return {"LCC": [mass(score=score)]}


class Room:
    def __init__(self, qtbot, model):
        self.qtbot = qtbot
        self.station = Workstation(model, "cpu")
        self.station.settings.analyse_in_background = False
        self.window = MainWindow(self.station)
        self.window.showNormal()
        self.window.resize(1366, 768)
        self.focus()

    @property
    def session(self):
        return self.station.session

    @property
    def notice(self):
        return self.window.status.notice.text()

    def close(self):
        self.window.hide()
        self.window.monitors.second.hide()
        self.station.close()
        self.window.deleteLater()

    def focus(self):
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)

    def open(self, *paths):
        self.station.open_paths(list(paths))
        self.settle()
        return self

    def settle(self):
        self.wait(lambda: self.station.settled)
        self.window.canvas.repaint()
        QApplication.processEvents()

    def wait(self, condition):
        QApplication.processEvents()
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=180_000)

    def press(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            target = QApplication.activePopupWidget() or QApplication.focusWidget() or self.window
            QTest.keyClick(target, combination.key(), combination.keyboardModifiers())
            QApplication.processEvents()
            if not (QApplication.activePopupWidget() or QApplication.activeModalWidget()):
                self.focus()
        QApplication.processEvents()

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)

    def click(self, text, within=None):
        buttons = (within or self.window).findChildren(QAbstractButton)
        (found,) = (each for each in buttons if each.isVisible() and each.text().replace("&", "") == text)
        QTest.mouseClick(found, Qt.MouseButton.LeftButton)
        QApplication.processEvents()

    def options(self, list_id):
        menu = self.window.commands.lists[list_id]
        menu.aboutToShow.emit()
        return {action.text().replace("&", ""): action for action in menu.actions()}

    def answering(self, button, action):
        """Runs `action`, which must open a question, and returns the question's text."""
        asked = []

        def answer():
            if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
                asked.append(box.text())
                self.click(button, box)

        timer = QTimer(interval=5)
        timer.timeout.connect(answer)
        timer.start()
        action()
        timer.stop()
        assert len(asked) == 1
        return asked[0]

    def pane(self, label, prior=False):
        (found,) = (
            p for p in self.session.view.filled if p.slot.image.label == label and p.slot.prior == prior
        )
        return found

    def hung(self):
        return [pane.slot.image.label if pane.slot.image else None for pane in self.session.view.panes]

    def at(self, label, x, y):
        """A stored pixel on the canvas."""
        return QPoint(*map(round, self.session.view.placement(self.pane(label)).to_screen(Point(x, y))))

    def drag(self, start, end, button=Qt.MouseButton.LeftButton):
        canvas = self.window.canvas
        QTest.mousePress(canvas, button, pos=start)
        for position in ((start + end) / 2, end):
            QTest.mouseMove(canvas, position)
        QTest.mouseRelease(canvas, button, pos=end)
        QApplication.processEvents()

    def screen(self, pane=None):
        """The canvas, or one pane's picture area, as red, green and blue once it has settled."""
        self.wait(lambda: not self.window.canvas.moving)
        image = self.window.canvas.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
        rgb = np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].astype(int)
        x0, y0, x1, y1 = map(round, pane.picture) if pane else (0, 0, image.width(), image.height())
        return rgb[y0:y1, x0:x1]

    def grey_at(self, label, x, y):
        point = self.at(label, x, y)
        return self.screen()[point.y(), point.x(), 1]

    def caption(self, label, prior=False):
        pane = self.pane(label, prior)
        runs = captions.caption(self.session, pane) + captions.notes(
            self.session, pane, self.station.model.manifest
        )
        return [run.text for run in runs]

    def words(self, within=None):
        return "\n".join(
            each.text() for each in (within or self.window).findChildren(QLabel) if each.isVisible()
        )


def bounds(mask):
    rows, columns = np.nonzero(mask)
    return Box(columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)


def disc_in(rgb):
    return bounds((rgb.min(axis=2) > (TISSUE + DISC) / 32) & ~coloured(rgb))


def coloured(rgb):
    return np.ptp(rgb, axis=2) > 40
