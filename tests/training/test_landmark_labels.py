from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from msvcl_core.exam.image import Spacing, View
from msvcl_core.networks.landmarks import LandmarkNetwork
from msvcl_core.sources import read_header
from msvcl_core.splits import Split
from msvcl_training.augment.source import PatchSource
from msvcl_training.engine.cache import PictureCache
from msvcl_training.preset import load_preset
from msvcl_training.samples import Sample
from msvcl_training.tasks.landmarks import LandmarkTask

ROWS, COLUMNS = np.indices((220, 160)) + 0.5
OUTLINE = (np.hypot(ROWS - 120, COLUMNS) < 90) | (COLUMNS < 55) & (ROWS < 120)
NIPPLE = np.hypot(ROWS - 150, COLUMNS - 86) < 5
MUSCLE = COLUMNS < 40 - ROWS / 3


def labels(tmp_path, mask=None):
    """Nipple, and top and bottom of the wall, in stored pixels of a breast that points to the left."""
    cv2.imwrite(
        str(tmp_path / "image.png"), np.fliplr(110 * (OUTLINE | NIPPLE) + 90 * MUSCLE).astype(np.uint8)
    )
    if mask is not None:
        cv2.imwrite(str(tmp_path / "mask.png"), np.fliplr(mask).astype(np.uint8))
    image = replace(read_header(tmp_path / "image.png"), spacing=Spacing(0.7, 0.7), view=View.MLO)
    mask_file = None if mask is None else tmp_path / "mask.png"
    sample = Sample(image=image, source="", split=Split.TRAIN, landmarks=mask_file)
    cache = PictureCache([sample], tmp_path / "cache", 1.0, torch.device("cpu"))
    task = LandmarkTask(LandmarkNetwork(), cache.breasts, PatchSource(cache), load_preset("site").landmarks)
    return cache.breasts[0].transform.points_to_stored(task.points[0]) * [-1, 1] + [160, 0]


def test_geometry_finds_the_nipple_and_the_muscles_edge(tmp_path):
    nipple, *wall = labels(tmp_path)
    assert nipple == pytest.approx([90, 151], abs=4)
    assert [x + y / 3 for x, y in wall] == pytest.approx([40, 40], abs=4)


def test_a_sites_mask_overrules_geometry(tmp_path):
    nipple, *wall = labels(
        tmp_path, 1 * (COLUMNS < 25 - ROWS / 4) + 2 * (np.hypot(ROWS - 100, COLUMNS - 80) < 3)
    )
    assert nipple == pytest.approx([80, 100], abs=1)
    assert [x + y / 4 for x, y in wall] == pytest.approx([25, 25], abs=3)
