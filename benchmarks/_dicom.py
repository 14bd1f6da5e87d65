"""What the DICOM benchmarks share."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pydicom import Dataset, dcmread
from pydicom.uid import generate_uid

from msvcl_app.demo.files import write_phantom


@contextmanager
def workspace() -> Iterator[Path]:
    """A folder that also holds the product's home."""
    with TemporaryDirectory() as folder:
        os.environ["MSVCL_HOME"] = str(Path(folder) / "home")
        yield Path(folder)


def best_seconds(*contenders: Callable[[], object], rounds: int = 3) -> list[float]:
    """They take turns, so that a busy moment does not favour one."""
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(rounds):
        for contender, own in zip(contenders, times, strict=True):
            start = time.perf_counter()
            contender()
            own.append(time.perf_counter() - start)
    return [min(own) for own in times]


def phantom_views(folder: Path, spacing_mm: float) -> list[Dataset]:
    return [dcmread(file) for file in write_phantom(folder / "phantom", spacing_mm=spacing_mm)]


def write_exams(views: list[Dataset], folder: Path, count: int) -> list[list[Path]]:
    """The same views again and again, each time as another patient's."""
    exams = []
    for number in range(count):
        (folder / str(number)).mkdir(parents=True)
        exams.append([folder / str(number) / f"{index}.dcm" for index in range(len(views))])
        study, series = generate_uid(), generate_uid()
        for view, file in zip(views, exams[-1], strict=True):
            view.PatientID, view.StudyInstanceUID, view.SeriesInstanceUID = str(number), study, series
            view.SOPInstanceUID = generate_uid()
            view.save_as(file, enforce_file_format=True)
    return exams
