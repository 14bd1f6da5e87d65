"""A long session of 13.6 MP exams: how soon the next one appears, and memory. Needs `ps`."""

import os
import subprocess
import time
from statistics import median

from _dicom import workspace
from _viewer import SPACING_MM, reading_window, wait_until, write_large_exam
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

EXAMS = 200


def resident_mib(*, children: bool = False) -> float:
    """Of this process, or of it with the worker and every decoder."""
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,rss="], text=True)
    rows = [tuple(map(int, line.split())) for line in listing.splitlines()]
    family = {os.getpid()}
    for _ in range(2 * children):
        family |= {pid for pid, parent, _ in rows if parent in family}
    return sum(size for pid, _, size in rows if pid in family) / 1024


def main() -> None:
    with workspace() as work, reading_window() as window:
        files, station = write_large_exam(work / "exam"), window.station
        write_large_exam(work / "prior", date="20230101")
        write_large_exam(work / "next", date="20260101")
        station.open_paths([work / "prior", work / "next"])
        wait_until(lambda: station.settled)
        station.open_paths(files)
        wait_until(lambda: station.settled)
        window.commands.actions["hanging.with_prior"].trigger()
        window.style_bar.strengthen(0.5)
        wait_until(lambda: station.settled)
        gib = resident_mib(children=True) / 1024
        print(f"window and worker, with a prior, a style and the next exam: {gib:.2f} GiB (target 2.5)")

        station.clear()
        (work / "many").mkdir()
        names = {f"{number}-{file.name}": (number, file) for number in range(EXAMS + 1) for file in files}
        for name, (_, file) in names.items():
            (work / "many" / name).hardlink_to(file)
        # The pixels are the same, so only its own spacing makes each exam be analysed.
        spacings = [SPACING_MM + number / 1e6 for number in range(EXAMS + 1)]
        rows = (f"{name},{n:03},{spacings[n]},{spacings[n]}\n" for name, (n, _) in names.items())
        (work / "many" / "images.csv").write_text(
            "".join(["path,patient,row_mm,col_mm\n", *rows]), encoding="utf-8"
        )
        station.open_paths([work / "many"])
        wait_until(lambda: station.settled)
        seconds, memory = [], []
        for _ in range(EXAMS):
            wait_until(lambda: not station.pictures.busy)  # the reader takes longer than the decoding
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            memory.append(resident_mib())
            start = time.perf_counter()
            window.commands.actions["file.next_exam"].trigger()
            wait_until(lambda: all(map(station.session.view.picture, station.session.view.filled)))
            window.canvas.repaint()
            seconds.append(time.perf_counter() - start)

    print(f"next exam on screen: median {median(seconds):.3f} s, slowest {max(seconds):.3f} s (target 0.3)")
    early, late = median(memory[10:30]), median(memory[-20:])
    print(
        f"window's memory: {early:.0f} MiB around exam 20, {late:.0f} MiB at exam {EXAMS}, "
        f"{late / early:.2f}× (target flat)"
    )


if __name__ == "__main__":  # the worker process imports this file too
    main()
