"""A compressed four-view exam to four pictures, against pydicom on one file after another. Needs DCMTK."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from _dicom import best_seconds, phantom_views, workspace
from pydicom import dcmread
from pydicom.pixels import apply_voi_lut
from pydicom.uid import JPEG2000Lossless

from msvcl_core.pixels import read_pixels
from msvcl_core.sources import read_header

SPACING_MM = 0.053  # 13 million pixels


def with_pydicom(files: list[Path]) -> None:
    for file in map(dcmread, files):
        apply_voi_lut(file.pixel_array, file)


def picture(file: Path) -> object:
    pixels = read_pixels(read_header(file))
    return pixels.mapped(pixels.lut())


def with_msvcl(files: list[Path]) -> None:
    with ThreadPoolExecutor() as threads:
        list(threads.map(picture, files))


with workspace() as work:
    exams: dict[str, list[Path]] = {"JPEG Lossless": [], "JPEG 2000": []}
    for number, view in enumerate(phantom_views(work, SPACING_MM)):
        for name, files in exams.items():
            files.append(work / f"{name} {number}.dcm")
        subprocess.run(["dcmcjpeg", str(view.filename), exams["JPEG Lossless"][-1]], check=True)
        view.compress(JPEG2000Lossless)
        view.save_as(exams["JPEG 2000"][-1])
    for name, files in exams.items():
        only_decoding, baseline, ours = best_seconds(
            lambda files=files: [dcmread(file).pixel_array for file in files],
            partial(with_pydicom, files),
            partial(with_msvcl, files),
        )
        print(
            f"{name}: pydicom {baseline:.2f} s, MSVCL {ours:.2f} s, {baseline / ours:.2f}× (target 1.7×). "
            f"Against pydicom's decoding alone: {only_decoding / ours:.2f}×"
        )
    plain = read_header(work / "phantom" / "LCC.dcm")
    size = round(plain.columns * SPACING_MM / 0.2), round(plain.rows * SPACING_MM / 0.2)
    (seconds,) = best_seconds(lambda: read_pixels(plain).shrunk(*size), rounds=10)
    print(f"One uncompressed image, read and shrunk to 0.2 mm: {1000 * seconds:.0f} ms")
