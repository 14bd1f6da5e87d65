"""What reports and DICOM results need from the files. A signature seals it, so that it outlives them."""

from dataclasses import dataclass

from msvcl_core.exam.image import ImageId, Orientation


@dataclass(frozen=True)
class CitedHeader:
    """The part of an image's header that DICOM results repeat."""

    attributes: dict[str, str]  # by keyword
    modality: str  # its Modality LUT or rescale, as DICOM JSON
    grey: bool


@dataclass(frozen=True)
class Overview:
    """A whole image, small and upright, and how it was displayed."""

    jpeg: str  # in base 64
    turn: Orientation
    voi: str  # its window, as DICOM JSON
    inverse: bool


@dataclass(frozen=True)
class KeyPicture:
    finding: int
    view: str
    jpeg: str  # in base 64


@dataclass(frozen=True)
class Attachments:
    """An image that could not be read has no entry."""

    headers: dict[ImageId, CitedHeader]
    overviews: dict[ImageId, Overview]
    key_pictures: tuple[KeyPicture, ...]


Attached = tuple[Attachments, dict[ImageId, str | None]]  # with the digest of each image's pixels
