"""The model's output, as it gave it, for each exam and model version."""

from hashlib import sha256

from msvcl_app.reading.outcome import Outcome, Summary, summarise
from msvcl_app.store.codec import from_json, to_json
from msvcl_app.store.database import Database, key_text
from msvcl_app.store.headers import file_stamp
from msvcl_core.exam.findings import ExamResult
from msvcl_core.exam.grouping import Exam

_ONE_RESULT = "FROM results WHERE exam = ? AND model = ? AND images = ?"


class Results:
    """A result holds only for the images, sides, views and files that it was made from."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, exam: Exam, result: ExamResult) -> None:
        """`result` is the analysis of `exam.readable`."""
        outcome, score, *_ = summarise(result)
        self._database.run(
            "INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?, ?)",
            *_key(exam, result.model.version),
            *(_files(exam), outcome.value, score, to_json(result)),
        )

    def load(self, exam: Exam, model_version: str, *, moved: bool = False) -> ExamResult | None:
        """`moved` accepts the same images in other files: a retired model cannot analyse them again."""
        rows = self._database.run(f"SELECT files, result {_ONE_RESULT}", *_key(exam, model_version))
        return next(
            (from_json(ExamResult, text) for files, text in rows if moved or files == _files(exam)), None
        )

    def summary(self, exam: Exam, model_version: str) -> Summary:
        result = self.load(exam, model_version)
        return summarise(result) if result else Summary(Outcome.NOT_RUN)


def _key(exam: Exam, model_version: str) -> tuple[str, str, str]:
    images = [
        repr((i.uid, i.side, i.view, i.rows, i.columns, i.spacing, i.orientation)) for i in exam.readable
    ]
    return key_text(exam.key), model_version, _digest(images)


def _files(exam: Exam) -> str:
    return _digest([repr(file_stamp(i.zipped[0] if i.zipped else i.path)) for i in exam.readable])


def _digest(parts: list[str]) -> str:
    return sha256(ascii(sorted(parts)).encode()).hexdigest()
