"""The sides and views that readers gave to images."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from msvcl_app.store.codec import decoding_a_row
from msvcl_app.store.database import Database
from msvcl_app.store.errors import DamagedRecord
from msvcl_app.store.keys import digest, format_1_position_key
from msvcl_core.exam.image import ImageInfo, Side, View


class Positions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, image: ImageInfo, side: Side, view: View) -> None:
        self._database.run(
            "INSERT OR REPLACE INTO positions VALUES (?, ?, ?)", _key(image), side.value, view.value
        )

    def applied(self, images: Iterable[ImageInfo]) -> list[ImageInfo]:
        return [self._placed(image) for image in images]

    def _placed(self, image: ImageInfo) -> ImageInfo:
        rows = self._database.run(
            "SELECT side, view FROM positions WHERE image IN (?, ?) ORDER BY rowid DESC",
            _key(image),
            format_1_position_key(image.study, ascii(image.uid)),
        )
        if not rows:
            return image
        with suppress(DamagedRecord), decoding_a_row():
            return image.placed(Side(rows[0][0]), View(rows[0][1]))
        return replace(image, side=None, view=None)  # its header was overruled, so the reader is asked again


def _key(image: ImageInfo) -> str:
    """A picture's study is named after its folder, which may move."""
    return digest([image.study if image.sop_class else "", image.id])
