"""Finds signed images whose pixels were replaced. A listing samples too little of them to be sure."""

from msvcl_app.reading.changes import Changes
from msvcl_app.reading.signed import SignedReading
from msvcl_core.errors import UnreadableImage
from msvcl_core.exam.image import ImageId, ImageInfo
from msvcl_core.pixels import read_pixels


def rewritten_files(signed: SignedReading, changes: Changes) -> dict[ImageId, ImageInfo]:
    """By the signed image's id. Only these need decoding."""
    return {
        fate.old.id: fate.new
        for fate in changes.fates
        if fate.new and signed.pixel_digests.get(fate.old.id) and fate.new.written_ns != fate.old.written_ns
    }


def repainted(signed: SignedReading, files: dict[ImageId, ImageInfo]) -> list[ImageId]:
    """Slow. A file that cannot be read says so itself, in its pane."""

    def differs(image: ImageId) -> bool:
        try:
            return read_pixels(files[image]).digest != signed.pixel_digests[image]
        except UnreadableImage:
            return False

    return list(filter(differs, files))
