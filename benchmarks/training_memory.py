"""Peak memory and time of `msvcl-train run` on 20,000 images, against a tenth of them. Linux only.

Images and networks are tiny, so that a CPU gets through it, and so that they hide no growth.
"""

import csv
import os
import subprocess
import sys
import time
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from _dicom import workspace

from msvcl_app.demo.anatomy import MASS_RADIUS_MM, MASS_SIDE, draw_view, mass_centre_mm
from msvcl_core.exam.image import View

IMAGES = int(sys.argv[1]) if sys.argv[1:] else 20_000
SPACING_MM, DRAWN_MM = 0.7, 2.0  # the phantom at a third of its size
SPLITS = ["train"] * 17 + ["val", "val", "test"]
BACKBONE = '{ name = "test_convnext", stride = 16, depths = [1, 1, 1, 1] }'
PRESET = f"""
extends = "starter"
name = "tiny"
start = "random"
styles = {{ epochs = 0.02, min_images = 10, crop_px = 32, critic_width = 4, critic_layers = 3 }}
pretrain = {{ epochs = 0.05, size_px = 32, pixel_mm = 2.0 }}
detector = {{ epochs = 0.2, crop_px = 32 }}
landmarks = {{ epochs = 0.01 }}
masses = {{ epochs = 0.05 }}
matcher = {{ epochs = 0.1 }}
density = {{ epochs = 0.05 }}
judge = {{ epochs = 0.01 }}

[architecture]
pixel_mm = 1.0
detector = {{ backbone = {BACKBONE}, pixel_mm = 2.0, width = 8, tower_depth = 1 }}
masses = {{ backbone = {BACKBONE}, pixel_mm = 1.0, size_px = 32 }}
density = {{ backbone = {BACKBONE}, pixel_mm = 2.0, size_px = 32 }}
generator = {{ pixel_mm = 2.0, width = 4, dilations = [1] }}
"""


def write_data_set(folder: Path, count: int) -> None:
    """One breast a patient, in two views, from two vendors, with every kind of label."""
    views = {view: draw_view(MASS_SIDE, view, 0, DRAWN_MM) for view in (View.CC, View.MLO)}
    images = [
        ["path", "patient", "side", "view", "domain", "row_mm", "col_mm", "density", "annotated", "split"]
    ]
    masses = [["path", "lesion", "x0", "y0", "x1", "y1", "birads"]]
    noise = np.random.default_rng(0)
    folder.mkdir()
    for patient, (view, picture) in product(range(count // 2), views.items()):
        name, split = f"{patient}{view}.png", SPLITS[patient // 2 % len(SPLITS)]
        greys = picture * noise.normal(1, 0.02, picture.shape)
        cv2.imwrite(str(folder / name), (greys.clip(0, 1) * 255).astype(np.uint8))
        vendor, density = "ab"[patient % 2], "ABC"[patient % 3]
        images.append([name, patient, MASS_SIDE, view, vendor, SPACING_MM, SPACING_MM, density, "yes", split])
        box = [(mm + way * MASS_RADIUS_MM) / DRAWN_MM for way in (-1, 1) for mm in mass_centre_mm(view)]
        masses.append([name, 1, *box, 3 + patient % 3])
    for name, rows in (("images.csv", images), ("masses.csv", masses)):
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)


def train(work: Path, count: int) -> tuple[float, float]:
    """Processor seconds, and the peak of the memory that the system cannot take back, in MiB."""
    write_data_set(data := work / str(count), count)
    options = ["--preset", work / "tiny.toml", "--out", work / f"run{count}", "--device", "cpu"]
    run = subprocess.Popen([sys.executable, "-m", "msvcl_training", "run", data, *options], stdout=sys.stderr)
    own_pages = 0
    while not (ended := os.wait4(run.pid, os.WNOHANG))[0]:
        _, resident, of_files, *_ = map(int, Path(f"/proc/{run.pid}/statm").read_text().split())
        own_pages = max(own_pages, resident - of_files)
        time.sleep(0.05)
    _, status, usage = ended
    assert status == 0
    seconds, own_mib = usage.ru_utime + usage.ru_stime, own_pages * os.sysconf("SC_PAGE_SIZE") / 2**20
    print(
        f"{count:,} images: {seconds:.0f} s, {own_mib:.0f} MiB, {usage.ru_maxrss >> 10} MiB with mapped files"
    )
    return seconds, own_mib


with workspace() as work:
    (work / "tiny.toml").write_text(PRESET, encoding="utf-8")
    (few_s, few_mib), (many_s, many_mib) = train(work, IMAGES // 10), train(work, IMAGES)

print(f"memory {many_mib / few_mib:.2f}× (target 1.2× at most), time {many_s / few_s:.1f}× (10× at most)")
