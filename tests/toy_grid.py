"""Phantoms from three made-up vendors, and a preset whose every stage takes a moment."""

import csv
from functools import cache

import numpy as np
import timm
import torch
from PIL import Image
from timm.models._hub import save_for_hf

from msvcl_app.demo.anatomy import MASS_RADIUS_MM, MASS_SIDE, draw_view, mass_centre_mm
from msvcl_core.exam.image import View
from msvcl_training.data.loading import load_samples
from msvcl_training.engine.run import open_run
from msvcl_training.preset import load_preset

SPACING_MM = 0.7
GAMMAS = {"soft": 0.8, "hard": 1.3, "new": 1.05}
SPLITS = {
    "soft": ("train", "train", "train", "val", "test"),
    "hard": ("train", "train", "train", "test"),
    "new": ("train", "val", "test"),
}

PRESET = """
extends = "starter"
name = "toy"

[architecture]
pixel_mm = 1.0
detector = {{ backbone = {backbone}, pixel_mm = 2.0, strides = [8], width = 8, tower_depth = 1 }}
masses = {{ backbone = {backbone}, pixel_mm = 1.0, size_px = 32 }}
density = {{ backbone = {backbone}, pixel_mm = 2.0, size_px = 32 }}
generator = {{ pixel_mm = 2.0, width = 4, dilations = [1] }}

[styles]
epochs = 1
batch = 3
rate = 0.02
min_images = 4
crop_px = 32
critic_width = 4
critic_layers = 3

[pretrain]
epochs = 1
batch = 6
rate = 0.01
backbone_rate = 1
drop = 0
size_px = 32
pixel_mm = 2.0

[detector]
epochs = 1
batch = 4
rate = 0.002
backbone_rate = 1
weight_decay = 0
average = 0
drop = 0
crop_px = 32
near_mass = 0.6
augment = {{ flip = true, scale = 1.1 }}

[landmarks]
epochs = 0.1
batch = 2

[masses]
epochs = 1
batch = 6

[matcher]
epochs = 1

[density]
epochs = 1
batch = 6
"""


@cache
def _picture(view):
    """With a mass so bright that a few steps learn it."""
    picture, centre = 0.5 * draw_view(MASS_SIDE, view, 0, SPACING_MM), mass_centre_mm(view)
    rows_mm, columns_mm = np.indices(picture.shape) * SPACING_MM
    return np.where(np.hypot(columns_mm - centre.x, rows_mm - centre.y) < MASS_RADIUS_MM, 0.9, picture)


def write_phantoms(folder, splits=SPLITS):
    """One breast a patient, in both views, with a mass."""
    folder.mkdir(parents=True)
    images = [
        ["path", "patient", "side", "view", "domain", "row_mm", "col_mm", "density", "annotated", "split"]
    ]
    masses = [["path", "lesion", "x0", "y0", "x1", "y1", "birads"]]
    random = np.random.default_rng(0)
    for vendor, its_splits in splits.items():
        for number, split in enumerate(its_splits):
            for view in (View.CC, View.MLO):
                patient, picture = f"{vendor}{number}", _picture(view)
                name = f"{patient}_{view}.png"
                greys = picture ** GAMMAS[vendor] * random.normal(1, 0.02, picture.shape)
                Image.fromarray((greys.clip(0, 1) * 255).astype(np.uint8)).save(folder / name)
                density = "BC"[number % 2]
                images.append(
                    [name, patient, "L", view, vendor, SPACING_MM, SPACING_MM, density, "yes", split]
                )
                centre = mass_centre_mm(view)
                corners = [at + side * MASS_RADIUS_MM for side in (-1, 1) for at in (centre.x, centre.y)]
                masses.append([name, 1, *(round(mm / SPACING_MM) for mm in corners), 3 + number % 3])
    for name, rows in (("images.csv", images), ("masses.csv", masses)):
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    return folder


def write_preset(folder):
    """Its ImageNet weights are random ones on disk, so nothing is downloaded."""
    torch.manual_seed(7)
    save_for_hf(timm.create_model("test_convnext"), folder / "backbone", safe_serialization=True)
    backbone = f"{{ name = 'local-dir:{folder / 'backbone'}', stride = 16, depths = [1, 1, 1, 1] }}"
    (folder / "toy.toml").write_text(PRESET.format(backbone=backbone), encoding="utf-8")
    return folder / "toy.toml"


def toy_run(folder, *changes):
    """The seen phantoms, cached, as a run with styles to train."""
    samples = [s for s in load_samples([folder / "data"]) if s.image.vendor != "new"]
    preset = load_preset(str(folder / "toy.toml"), changes)
    return open_run(samples, folder / "run", preset, ("styles", "pretrain"), None, torch.device("cpu"))
