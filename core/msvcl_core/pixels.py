"""An image's pixels, whatever its file format."""

from msvcl_core.dicom.decode import decode
from msvcl_core.dicom.display import GreyWindow, Pixels, WindowShape
from msvcl_core.dicom.file import looks_like_dicom, read_dicom
from msvcl_core.dicom.values import text
from msvcl_core.errors import UnreadableImage
from msvcl_core.exam.image import ImageInfo
from msvcl_core.files import open_input

__all__ = ["GreyWindow", "Pixels", "WindowShape", "read_pixels", "require_same_image"]

_CHANGED = "The file has changed since it was listed. Open it again."


def read_pixels(info: ImageInfo, frame: int = 0) -> Pixels:
    """Raises UnreadableImage. Threads decode in parallel, and a codec that crashes costs only this image."""
    if info.damage:
        raise UnreadableImage(info.damage)
    with open_input(info.path, info.zipped) as stream:
        if looks_like_dicom(stream.read(132)):
            file = read_dicom(stream)
            require_same_image(info, text(file.dataset, "SOPInstanceUID"))
            pixels = decode(file, frame)
            if file.syntax == info.syntax and not info.cut_off and file.pixel_sample() != info.pixel_sample:
                raise UnreadableImage(_CHANGED)
        else:
            from msvcl_core.pictures import decode_picture

            pixels = decode_picture(stream)
    if pixels.values.shape != (info.rows, info.columns):
        raise UnreadableImage(_CHANGED)
    return pixels


def require_same_image(info: ImageInfo, uid_in_file: str) -> None:
    """Another patient's disc can take the place of one that is listed."""
    if (uid_in_file or str(info.path)) != info.uid:
        raise UnreadableImage(_CHANGED)
