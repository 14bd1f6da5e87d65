"""Frames of four 13.6 MP images at 2560 × 1440, against stock pyqtgraph ImageItems of the same size."""

import time
from collections.abc import Callable
from statistics import median

from _dicom import workspace
from _viewer import reading_window, wait_until, write_large_exam
from pydicom import dcmread
from PySide6.QtWidgets import QApplication

import pyqtgraph as pg  # isort: skip - it takes whichever Qt binding is loaded

FRAMES, ROUNDS = 12, 5
Step = Callable[[int], None]  # takes 1 for the first half of a drag, and -1 for the way back


class Stock:
    def __init__(self, pictures, size) -> None:
        self.widget = pg.GraphicsLayoutWidget()
        self.boxes = [self.widget.addViewBox(*divmod(index, 2), lockAspect=True) for index in range(4)]
        self.images, self.styled = (
            [pg.ImageItem(p, levels=(0, 4095), axisOrder="row-major") for p in pictures] for _ in range(2)
        )
        for box, image, styled in zip(self.boxes, self.images, self.styled, strict=True):
            box.addItem(image)
            box.addItem(styled)
            styled.setOpacity(0)
        self.widget.resize(size)
        self.widget.show()
        QApplication.processEvents()
        for box in self.boxes:
            box.autoRange(padding=0)
        self.level = 0

    def window(self, way: int) -> None:
        self.level += 20 * way
        for image in self.images:
            image.setLevels((self.level, 4095))

    def pan(self, way: int) -> None:
        for box in self.boxes:
            box.translateBy(y=15 * way * box.viewPixelSize()[1])

    def zoom(self, factor: float) -> None:
        for box in self.boxes:
            box.scaleBy((1 / factor, 1 / factor))

    def blend(self, alpha: float) -> None:
        """The cheapest stock way: a second item over the first, whose opacity changes."""
        for styled in self.styled:
            styled.setOpacity(alpha)


def frame_ms(*contenders: Step, between: Callable[[], None] = lambda: None) -> list[float]:
    """The mean frame of a drag, in the median round. The contenders take turns."""
    rounds: list[list[float]] = [[] for _ in contenders]
    for _ in range(ROUNDS):
        for step, own in zip(contenders, rounds, strict=True):
            between()
            start = time.perf_counter()
            for way in [1] * FRAMES + [-1] * FRAMES:
                step(way)
                QApplication.processEvents()
            own.append((time.perf_counter() - start) * 500 / FRAMES)
    return [median(own) for own in rounds]


def main() -> None:
    with workspace() as work, reading_window() as window:
        files, station = write_large_exam(work / "exam"), window.station
        station.open_paths(files)
        wait_until(lambda: station.settled)
        session = station.session
        view, slider = session.view, window.style_bar.alpha
        window.style_bar.toggle()
        wait_until(lambda: station.settled)
        stock = Stock([dcmread(file).pixel_array for file in files], window.canvas.size())

        def blend_stock(way: int) -> None:
            stock.blend(stock.styled[0].opacity() + way / (FRAMES + 1))

        gestures: dict[str, tuple[Step, Step]] = {
            "window/level": (stock.window, lambda way: view.drag_tone(way / 200, 0)),
            "pan": (stock.pan, lambda way: view.pan(0, 15 * way)),
            "zoom": (lambda way: stock.zoom(1.03**way), lambda way: view.zoom(1.03**way)),
            "style slider": (blend_stock, lambda way: slider.setValue(slider.value() + 8 * way)),
        }

        def compare(state: str, analysing: bool = False) -> None:
            def prepare() -> None:
                if analysing:
                    wait_until(lambda: not session.running)
                    station.analysis.run_again(session)
                wait_until(lambda: not window.canvas.moving)

            for name, steps in gestures.items():
                theirs, ours = frame_ms(*steps, between=prepare)
                stock.blend(0)
                print(
                    f"{name}, {state}: stock {theirs:.1f} ms, ours {ours:.1f} ms, "
                    f"{theirs / ours:.1f}× (target 3×)"
                )

        compare("fitted")
        stock.zoom(3)
        view.zoom(3)
        compare("zoomed in")
        session.marks_hidden = True  # the stock side has none to draw
        compare("zoomed in, marks hidden")
        session.marks_hidden = False
        compare("zoomed in, analysing", analysing=True)


if __name__ == "__main__":  # the worker process imports this file too
    main()
