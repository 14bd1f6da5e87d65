"""Findings must follow the anatomy, and not how an image was stored or processed."""

import cv2
import numpy as np
import pytest

from msvcl_core.exam.geometry import Box
from msvcl_core.pixels import read_pixels
from msvcl_core.sources import scan
from shared_data import SHARED, needs_shared

pytestmark = needs_shared

FRAME_PX = 16
CLEAR, WEAK = 0.5, 0.14  # a clear mark may turn faint, but neither vanish nor come from nowhere


def labelled(picture):
    """In whichever top corner is air."""
    left = 20 if picture[:150, :150].mean() < picture[:150, -150:].mean() else 640
    return cv2.putText(picture.astype(np.uint8), "RMLO", (left, 60), cv2.FONT_HERSHEY_SIMPLEX, 1.5, 255, 4)


# Each gives the changed picture, its pixels' size against the original's, and the way back for a box.
CHANGES = {
    "mirrored": (np.fliplr, 1, lambda b: Box(800 - b.x1, b.y0, 800 - b.x0, b.y1)),
    "darker": (lambda p: 255 * (p / 255) ** 1.4, 1, None),
    "harder": (lambda p: 255 / (1 + np.exp((120 - p) / 45)), 1, None),
    "sharpened": (lambda p: 2.0 * p - cv2.GaussianBlur(p, (0, 0), 3), 1, None),
    "labelled": (labelled, 1, None),
    "framed": (
        lambda p: np.pad(p, FRAME_PX, constant_values=255),
        1,
        lambda b: Box(*(edge - FRAME_PX for edge in b)),
    ),
    "resampled": (lambda p: cv2.resize(p, None, fx=2, fy=2), 0.5, lambda b: Box(*(edge / 2 for edge in b))),
}


@pytest.fixture(scope="module")
def originals(analyser):
    images = list(scan([SHARED / "mammograms/cbis-ddsm/images.csv"], split="val"))[::12]
    return [(image, analyser.analyse([image], WEAK).images[0]) for image in images]


@pytest.mark.parametrize("name", CHANGES)
def test_a_changed_copy_gives_nearly_the_same_findings(analyser, originals, as_image, name):
    change, scale, back = CHANGES[name]
    kept, added, same_density = [], 0, []
    for image, before in originals:
        picture = change(read_pixels(image).values.astype(float)) / 255
        copy = as_image(picture, image.spacing.row_mm * scale, image.spacing.col_mm * scale)
        after = analyser.analyse([copy], WEAK).images[0]
        assert after.reason is None
        marks = [(back(mark.box) if back else mark.box, mark.score) for mark in after.masses]
        kept += [any(m.box.iou(box) > 0.5 for box, _ in marks) for m in before.masses if m.score > CLEAR]
        added += sum(
            all(m.box.iou(box) < 0.2 for m in before.masses) for box, score in marks if score > CLEAR
        )
        same_density.append(after.density.dense == before.density.dense)
    assert len(kept) >= 5
    assert all(kept)
    assert added <= 1
    assert np.mean(same_density) >= 0.85
