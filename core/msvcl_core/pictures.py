"""PNG and JPEG files."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING

from PIL import Image

from msvcl_core.errors import UnreadableImage
from msvcl_core.exam.image import ImageInfo
from msvcl_core.files import MAX_PIXELS, InputFile, require_pixel_limit, sample_digest

if TYPE_CHECKING:
    from msvcl_core.dicom.display import Pixels


def describe_picture(stream: IO[bytes], file: InputFile) -> ImageInfo:
    """Nothing says whose it is, so it is an exam of its own until a table says otherwise."""
    # The start alone may be an embedded profile that all of a set's pictures share.
    middle = file.size // 2
    sample = sample_digest(stream, middle, file.size - middle)
    with _open(stream) as picture:
        return ImageInfo(
            path=file.path,
            zipped=file.zipped,
            written_ns=file.written_ns,
            pixel_sample=sample,
            uid=str(file.path),
            patient=str(file.path),
            rows=picture.height,
            columns=picture.width,
            lossy=picture.format != "PNG",
        )


def decode_picture(stream: IO[bytes]) -> "Pixels":
    import numpy as np

    from msvcl_core.dicom.display import Pixels, fitted_window

    with _open(stream) as picture:
        deep = picture.mode.startswith("I")
        values = np.array(picture, np.uint16) if deep else np.array(picture.convert("L"))
    levels = np.arange(1 << 8 * values.itemsize, dtype=np.float32)
    return Pixels(values=values, levels=levels, windows=(fitted_window(values, levels),))


@contextmanager
def _open(stream: IO[bytes]) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(stream, formats=("PNG", "JPEG")) as picture:
            require_pixel_limit(picture.height, picture.width)
            yield picture
    except Image.DecompressionBombError as error:
        raise UnreadableImage(
            f"The picture is past the limit of {MAX_PIXELS // 10**6} million pixels."
        ) from error
    except (OSError, SyntaxError, ValueError) as error:
        raise UnreadableImage("The picture is damaged or cut off. Export or copy it again.") from error
