"""The signed readings, each with what it was made from."""

import json
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from msvcl_app.reading.values import Reading, ReadingState, Signature
from msvcl_app.store.database import Database
from msvcl_app.store.readings import Readings
from msvcl_app.store.results import Results
from msvcl_app.store.store import STORE_FILE
from msvcl_core.exam.findings import ExamResult
from msvcl_core.exam.grouping import Exam
from msvcl_core.home import home


@dataclass(frozen=True)
class Finished:
    exam: Exam  # the images that the signature covers
    reading: Reading
    result: ExamResult | None  # of the model that it was signed with

    @property
    def signature(self) -> Signature:
        return self.reading.signatures[-1]


def finished_readings() -> Iterator[Finished]:
    """One with an open addendum is not finished. It has its own connection, so the window never waits."""
    with closing(Database(home() / STORE_FILE)) as database:
        readings, results = Readings(database), Results(database)
        rows = database.run("SELECT exam FROM readings WHERE state = ?", ReadingState.SIGNED.value)
        for (text,) in rows:
            patient, study = json.loads(text)
            reading = readings.load((patient, study))
            if reading.state is ReadingState.SIGNED:
                signature = reading.signatures[-1]
                images = tuple(
                    one for one in readings.images((patient, study)) if one.uid in signature.images
                )
                exam, model = Exam((patient, study), images), signature.model
                yield Finished(
                    exam, reading, results.load(exam, model.version, moved=True) if model else None
                )
