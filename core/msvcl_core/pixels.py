"""An image's pixels, whatever its file format."""

from msvcl_core.dicom import tags
from msvcl_core.dicom.decode import decode
from msvcl_core.dicom.display import Curve, Pixels, Window
from msvcl_core.dicom.elements import looks_like_dicom, read_dicom
from msvcl_core.dicom.header import pixel_sample
from msvcl_core.errors import UnreadableImage
from msvcl_core.exam.image import ImageInfo
from msvcl_core.files import open_input

__all__ = ["Curve", "Pixels", "Window", "read_pixels", "require_same_image"]

_CHANGED = "The file has changed since it was listed. Open it again."


def read_pixels(info: ImageInfo, frame: int = 0) -> Pixels:
    """Raises UnreadableImage. Threads decode in parallel, and a codec that crashes costs only this image."""
    if info.damage:
        raise UnreadableImage(info.damage)
    with open_input(info.path, info.zipped) as stream:
        start = stream.read(132)
        if looks_like_dicom(start):
            file = read_dicom(stream, start)
            require_same_image(info, file.elements.text(tags.SOPInstanceUID))
            pixels = decode(file, frame)
            if file.syntax == info.syntax and not info.cut_off and pixel_sample(file) != info.pixel_sample:
                raise UnreadableImage(_CHANGED)
        else:
            from msvcl_core.pictures import decode_picture

            pixels = decode_picture(stream)
    if pixels.values.shape != (info.rows, info.columns):
        raise UnreadableImage(_CHANGED)
    return pixels


def require_same_image(info: ImageInfo, uid_in_file: str) -> None:
    """Another patient's disc can take the place of one that is listed."""
    if (uid_in_file or str(info.path)).partition("#")[0] != info.stated_uid:
        raise UnreadableImage(_CHANGED)
