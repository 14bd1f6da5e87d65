"""What readers decided. Each edit is written as it is made."""

import json
from dataclasses import dataclass

from msvcl_app.reading.values import Reading, ReadingState
from msvcl_app.store.codec import from_json, to_json
from msvcl_app.store.database import Database, ExamKey, key_text
from msvcl_core.exam.grouping import Exam
from msvcl_core.exam.image import ImageInfo, Side, View


@dataclass(frozen=True)
class _Images:
    images: tuple[ImageInfo, ...]


class Readings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, exam: Exam, reading: Reading) -> None:
        """The headers go with it, so that a reading can be traced to its files, scanner and date."""
        images = {image.uid: image for image in (*self.images(exam.key), *exam.readable)}
        signed = sorted(reading.signatures[-1].images) if reading.signatures else []
        self._database.run(
            "INSERT OR REPLACE INTO readings VALUES (?, ?, ?, ?, ?)",
            *(key_text(exam.key), reading.state.value, json.dumps(signed)),
            *(to_json(reading), to_json(_Images(tuple(images.values())))),
        )

    def images(self, key: ExamKey) -> tuple[ImageInfo, ...]:
        """Every image that was open while the exam was read."""
        rows = self._database.run("SELECT images FROM readings WHERE exam = ?", key_text(key))
        return from_json(_Images, rows[0][0]).images if rows else ()

    def load(self, key: ExamKey) -> Reading:
        rows = self._database.run("SELECT reading FROM readings WHERE exam = ?", key_text(key))
        return from_json(Reading, rows[0][0]) if rows else Reading()

    def state(self, exam: Exam) -> ReadingState:
        rows = self._database.run("SELECT state, signed FROM readings WHERE exam = ?", key_text(exam.key))
        if not rows:
            return ReadingState.UNREAD
        state, signed = ReadingState(rows[0][0]), json.loads(rows[0][1])
        outgrown = state is ReadingState.SIGNED and any(image.uid not in signed for image in exam.readable)
        return ReadingState.NEW_IMAGES if outgrown else state

    def save_position(self, key: ExamKey, uid: str, side: Side, view: View) -> None:
        """The side and view that a reader gave an image."""
        self._database.run(
            "INSERT OR REPLACE INTO positions VALUES (?, ?, ?, ?)",
            key_text(key),
            ascii(uid),
            side.value,
            view.value,
        )

    def placed(self, key: ExamKey, images: list[ImageInfo]) -> list[ImageInfo]:
        """`images`, with the sides and views that readers gave them."""
        rows = self._database.run("SELECT uid, side, view FROM positions WHERE exam = ?", key_text(key))
        given = {uid: (Side(side), View(view)) for uid, side, view in rows}
        return [
            image.placed(*given[uid]) if (uid := ascii(image.uid)) in given else image for image in images
        ]
