"""What the reading window's benchmarks share."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import cv2
import numpy as np
from _dicom import phantom_views
from pydicom.uid import generate_uid
from PySide6.QtWidgets import QApplication

from msvcl_app.station.workstation import Workstation
from msvcl_app.window.main import MainWindow
from msvcl_app.window.theme import apply_theme

SPACING_MM = 0.07
ROWS, COLUMNS = 4096, 3328  # 13.6 MP

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


def write_large_exam(folder: Path, date: str = "20250101") -> list[Path]:
    """The phantom with grain, on a detector of 13.6 MP."""
    files, noise = [], np.random.default_rng(0)
    for view in phantom_views(folder.parent, spacing_mm=4 * SPACING_MM):
        values = cv2.resize(view.pixel_array, None, fx=4.5, fy=4.5)
        values += noise.integers(0, 40, values.shape, np.uint16) * (values > 0)
        spare = COLUMNS - values.shape[1]
        values = np.pad(
            values, ((0, ROWS - len(values)), (0, spare) if view.ImageLaterality == "L" else (spare, 0))
        )
        view.set_pixel_data(values.clip(0, 4095), "MONOCHROME2", 12)
        view.ImagerPixelSpacing = [SPACING_MM, SPACING_MM]
        view.StudyDate = view.ContentDate = date
        view.StudyInstanceUID = generate_uid(entropy_srcs=[date])
        folder.mkdir(exist_ok=True)
        files.append(folder / f"{view.ImageLaterality}{view.ViewPosition}.dcm")
        view.save_as(files[-1], enforce_file_format=True)
    return files


@contextmanager
def reading_window() -> Iterator[MainWindow]:
    app = QApplication([])
    apply_theme(app)
    with closing(Workstation()) as station:
        station.settings.analyse_in_background = False
        window = MainWindow(station)
        window.showNormal()
        window.resize(2560, 1440)
        yield window


def wait_until(condition: Callable[[], object]) -> None:
    QApplication.processEvents()
    while not condition():
        time.sleep(0.002)
        QApplication.processEvents()
