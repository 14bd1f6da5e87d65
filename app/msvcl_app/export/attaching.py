"""Takes from the files what reports and DICOM results need of them."""

from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO

from PIL import Image

from msvcl_app.display.picture import Picture, load_picture
from msvcl_app.export.picture import Thumbnail, key_picture
from msvcl_app.export.sources import cited_header, voi_of
from msvcl_app.reading.attachments import Attached, Attachments, KeyPicture, Overview
from msvcl_app.reading.signed import Snapshot
from msvcl_core.errors import UnreadableImage, UserError
from msvcl_core.exam.image import ImageId, ImageInfo
from msvcl_core.threads import map_ahead

OVERVIEW_PX, KEY_PICTURE_PX = 720, 600
_JPEG_QUALITY = 85


def attach(snapshot: Snapshot, on_screen: Callable[[ImageInfo], Picture | None] = lambda _: None) -> Attached:
    """A picture that is `on_screen` counts, whatever its file holds now."""
    headers, overviews, key_pictures = {}, {}, []
    digests: dict[ImageId, str | None] = dict.fromkeys(snapshot.by_id)

    def take(image_and_picture: tuple[ImageInfo, Picture | None]) -> None:
        image, picture = image_and_picture
        with suppress(UserError):
            headers[image.id] = cited_header(image)
        with suppress(UnreadableImage):  # the model's result says why
            picture = picture or load_picture(image)
            digests[image.id], overviews[image.id] = picture.pixels.digest, _overview(picture)
            for finding in snapshot.findings:
                if mark := finding.mark_in(image.id):
                    jpeg = _encoded(key_picture(picture, mark, KEY_PICTURE_PX))
                    key_pictures.append(KeyPicture(finding.number, image.label, jpeg))

    for _ in map_ahead(take, [(image, on_screen(image)) for image in snapshot.images]):
        pass
    key_pictures.sort(key=lambda each: (each.finding, each.view))
    return Attachments(headers, overviews, tuple(key_pictures)), digests


def thumbnail_of(image: ImageInfo, overview: Overview) -> Thumbnail:
    return Thumbnail(image, Image.open(BytesIO(b64decode(overview.jpeg))), overview.turn)


def _overview(picture: Picture) -> Overview:
    small = Thumbnail.of(picture, OVERVIEW_PX)
    voi = voi_of(picture.pixels.windows[0]).to_json()
    return Overview(_encoded(small.picture), small.turn, voi, picture.pixels.inverse)


def _encoded(picture: Image.Image) -> str:
    stream = BytesIO()
    picture.save(stream, "JPEG", quality=_JPEG_QUALITY)
    return b64encode(stream.getvalue()).decode()
