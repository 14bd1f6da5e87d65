"""The slow checks, which decode every image and mask."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from rich.console import Console
from rich.progress import track

from msvcl_core.errors import UserError
from msvcl_core.pixels import read_pixels
from msvcl_training.data.entries import without_path
from msvcl_training.data.problems import Place, Problems
from msvcl_training.samples import Sample

_THUMBNAIL_PX = 128


def check_pixels(samples: Sequence[Sample], problems: Problems) -> None:
    """Finds damaged and blank images, and copies that were saved again under a new UID."""
    first: dict[bytes, Path] = {}
    for sample in track(samples, "Decoding", console=Console(stderr=True), transient=True):
        path = sample.image.path
        try:
            picture = read_pixels(sample.image).shrunk(_THUMBNAIL_PX, _THUMBNAIL_PX)
        except UserError as error:
            problems.error(Place(path), without_path(error, path))
            continue
        if picture.min() == picture.max():
            problems.error(Place(path), "The image is blank. Export it again, or leave it out.")
        elif (other := first.setdefault(hashlib.sha256(picture.tobytes()).digest(), path)) != path:
            problems.error(Place(path), f"Its pixels are a duplicate of {other}. Keep one.")
        if sample.landmarks and (fault := _mask_fault(sample.landmarks)):
            problems.error(Place(sample.landmarks), fault)


def _mask_fault(path: Path) -> str | None:
    try:
        with Image.open(path) as mask:
            highest = int(np.asarray(mask).max())
    except (OSError, Image.DecompressionBombError):
        return "The landmark mask cannot be decoded. Save it again."
    return f"The mask holds {highest}. Use 1 for muscle, 2 for nipple, and else 0." if highest > 2 else None
