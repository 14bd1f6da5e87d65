"""Drafts, which are written as they are edited, and signatures, which are only ever added."""

import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple
from uuid import uuid4

from msvcl_app.reading.attachments import Attachments
from msvcl_app.reading.changes import Changes, carried_over, claim_on
from msvcl_app.reading.draft import Draft
from msvcl_app.reading.pathology import Pathology, Proof, Subject
from msvcl_app.reading.signed import Reading, ReadingState, SignedReading
from msvcl_app.store.codec import decoding_a_row, from_json, to_json
from msvcl_app.store.database import Database
from msvcl_app.store.errors import RESTORE, DamagedRecord
from msvcl_app.store.keys import clues_to, headers_key
from msvcl_core.errors import UserError
from msvcl_core.exam.copies import Difference
from msvcl_core.exam.findings import ExamResult
from msvcl_core.exam.grouping import Exam
from msvcl_core.exam.image import ImageInfo


class ChangedElsewhere(UserError):
    def __init__(self) -> None:
        super().__init__("Another window changed this reading. Its changes are shown now: check them first.")


class Brief(NamedTuple):
    state: ReadingState
    signed_result: ExamResult | None = None  # while it holds for the exam's images


class Readings:
    """An exam's key changes with a corrected detail, so a reading is found by its images."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def load(self, exam: Exam) -> Reading:
        found = self._find(exam)
        return self._with_signatures(found[0]) if found else Reading(uuid4().hex)

    def others(self, exam: Exam) -> list[Reading]:
        """Its further readings, made while its images disagreed on a detail of the patient."""
        return [self._with_signatures(each) for each in self._find(exam)[1:] if each.draft.started]

    def in_brief(self, exam: Exam) -> Brief:
        """Quick where the headers are those that the reading was last stored with."""
        try:
            return self._in_brief(exam)
        except DamagedRecord:
            return Brief(ReadingState.DAMAGED)

    def _in_brief(self, exam: Exam) -> Brief:
        for state, result in self._database.run(
            "SELECT state, iif(state = ? AND json_valid(draft), json_extract(draft, '$.result'), NULL) "
            "FROM readings WHERE headers = ?",
            *(ReadingState.SIGNED.value, headers_key(exam.readable)),
        ):
            return Brief(_stored_state(state), from_json(ExamResult, result) if result else None)
        found = self._find(exam)
        if not found:
            return Brief(ReadingState.UNREAD)
        ((state,),) = self._database.run("SELECT state FROM readings WHERE id = ?", found[0].id)
        if _stored_state(state) is not ReadingState.SIGNED:
            return Brief(ReadingState(state))
        changes = Changes.between(found[0].draft.images, exam)
        return Brief(
            ReadingState.CHANGED if changes.outdate_a_signature else ReadingState.SIGNED,
            carried_over(found[0].draft, changes, follow_positions=False).result,
        )

    def save(self, exam: Exam, reading: Reading, attachments: Attachments | None = None) -> Reading:
        """With `attachments`, its last signature is new. Raises ChangedElsewhere."""
        run, images = self._database.run, reading.draft.images
        with self._database.transaction():
            stored = run("SELECT revision FROM readings WHERE id = ?", reading.id)
            if stored[0][0] != reading.revision if stored else self._find(exam):
                raise ChangedElsewhere
            run(
                "INSERT OR REPLACE INTO readings VALUES (?, ?, ?, ?, ?)",
                *(reading.id, reading.revision + 1, reading.state.value),
                *(headers_key(images), to_json(reading.draft)),
            )
            for clue in clues_to(images):
                run("INSERT OR IGNORE INTO clues VALUES (?, ?)", clue, reading.id)
            if attachments:
                signed, packed = reading.signed[-1], zlib.compress(to_json(attachments).encode())
                run(
                    "INSERT INTO signed (id, reading, record) VALUES (?, ?, ?)",
                    signed.id,
                    reading.id,
                    to_json(signed),
                )
                run("INSERT INTO attachments VALUES (?, ?)", signed.id, packed)
        return replace(reading, revision=reading.revision + 1)

    def all_signed(
        self, *, while_amended: bool, damaged: Callable[[DamagedRecord], object] = lambda _: None
    ) -> Iterator[tuple[tuple[SignedReading, ...], Pathology]]:
        """Each exam's signatures, in the order in which the exams were first signed."""
        rows = self._database.run(
            "SELECT readings.id, state, min(number) AS first FROM readings "
            "LEFT JOIN signed ON reading = readings.id "
            "GROUP BY readings.id HAVING first NOT NULL OR state = ? ORDER BY first",
            ReadingState.DAMAGED.value,
        )
        for reading, state, first in rows:
            try:
                if first is None:
                    raise DamagedRecord(f"A reading was damaged before the upgrade. {RESTORE}")
                if not while_amended and _stored_state(state) is not ReadingState.SIGNED:
                    continue
                found = self._signatures(reading), self.pathology(reading)
            except DamagedRecord as error:
                damaged(error)
            else:
                yield found

    def attachments(self, signed: SignedReading) -> Attachments | None:
        """None for a signature of format 1."""
        rows = self._database.run("SELECT packed FROM attachments WHERE signed = ?", signed.id)
        try:
            return from_json(Attachments, zlib.decompress(rows[0][0]).decode()) if rows else None
        except (zlib.error, TypeError) as error:
            raise DamagedRecord(f"The pictures of this signature are damaged. {RESTORE}") from error

    def note_files(self, signed: SignedReading, changes: Changes) -> None:
        """Remembers where a signature's images were last seen, for what needs their full pixels."""
        known = self.with_present_files(signed).by_id
        for fate in changes.fates:
            if fate.new and Difference.PIXELS not in fate.differences:
                image = _in_file_of(fate.old, fate.new)
                if image != known[image.id]:
                    self._database.run(
                        "INSERT OR REPLACE INTO moved VALUES (?, ?, ?)", signed.id, image.id, to_json(image)
                    )

    def with_present_files(self, signed: SignedReading) -> SignedReading:
        """Only the images' paths and encodings differ."""
        moved = dict(self._database.run("SELECT image, header FROM moved WHERE signed = ?", signed.id))
        with suppress(DamagedRecord):  # `note_files` writes them anew
            images = (from_json(ImageInfo, moved[i.id]) if i.id in moved else i for i in signed.images)
            return replace(signed, images=tuple(images))
        return signed

    def pathology(self, reading: str) -> Pathology:
        rows = self._database.run("SELECT proofs FROM pathology WHERE reading = ?", reading)
        return from_json(Pathology, rows[0][0]) if rows else Pathology()

    def save_proofs(self, proofs: Iterable[tuple[str, Subject, Proof | None]]) -> None:
        """Each names its reading. All are taken, or none, and what they do not mention stays."""
        with self._database.transaction():
            for reading, subject, proof in proofs:
                known = self.pathology(reading).with_proof(subject, proof)
                self._database.run("INSERT OR REPLACE INTO pathology VALUES (?, ?)", reading, to_json(known))

    def _find(self, exam: Exam) -> list[Reading]:
        """Without their signatures. The first goes on: a signed one, else the fullest, else the latest."""
        rows = self._database.run(
            "SELECT id, draft, revision, (SELECT max(number) FROM signed WHERE reading = readings.id) "
            "FROM readings WHERE id IN "
            "(SELECT reading FROM clues WHERE clue IN (SELECT value FROM json_each(?))) ORDER BY id",
            json.dumps(clues_to(exam.readable)),
        )
        ranked = []
        for reading, stored, revision, last_signed in rows:
            draft = from_json(Draft, stored)
            if (claim := claim_on(draft.images, exam)) is not None:
                rank = last_signed is not None, draft.started, claim, last_signed or 0
                ranked.append((rank, Reading(reading, draft, (), revision)))
        return [reading for _, reading in sorted(ranked, key=lambda pair: pair[0], reverse=True)]

    def _with_signatures(self, reading: Reading) -> Reading:
        return replace(reading, signed=self._signatures(reading.id))

    def _signatures(self, reading: str) -> tuple[SignedReading, ...]:
        rows = self._database.run("SELECT record FROM signed WHERE reading = ? ORDER BY number", reading)
        return tuple(from_json(SignedReading, record) for (record,) in rows)


def _stored_state(text: str) -> ReadingState:
    with decoding_a_row():
        return ReadingState(text)


def _in_file_of(image: ImageInfo, file: ImageInfo) -> ImageInfo:
    return replace(
        image,
        path=file.path,
        zipped=file.zipped,
        uid=file.uid,
        syntax=file.syntax,
        pixel_sample=file.pixel_sample,
    )
