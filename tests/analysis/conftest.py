from dataclasses import replace
from itertools import count

import cv2
import numpy as np
import pytest

from msvcl_core.analysis.analyser import Analyser
from msvcl_core.exam.image import Spacing
from msvcl_core.sources import read_header
from msvcl_resources import STARTER_MODEL


@pytest.fixture(scope="session")
def analyser():
    return Analyser.open(STARTER_MODEL)


@pytest.fixture
def as_image(tmp_path):
    """Saves greys from 0 to 1 as a PNG, and gives its header with a spacing."""
    numbers = count()

    def save(picture, row_mm, col_mm=None):
        file = tmp_path / f"{next(numbers)}.png"
        cv2.imencode(".png", np.rint(picture.clip(0, 1) * 65535).astype(np.uint16))[1].tofile(file)
        return replace(read_header(file), spacing=Spacing(row_mm, col_mm or row_mm))

    return save
