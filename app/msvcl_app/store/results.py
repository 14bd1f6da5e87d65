"""The model's output, as it gave it. Results are only ever added."""

from contextlib import suppress
from functools import cache

from msvcl_app.reading.analysis_state import AnalysisState, Marked, Summary, is_lasting, summarise
from msvcl_app.store.codec import decoding_a_row, from_json, to_json
from msvcl_app.store.database import Database
from msvcl_app.store.errors import DamagedRecord
from msvcl_app.store.keys import digest, pixels_key
from msvcl_core.exam.findings import Band, ExamResult
from msvcl_core.exam.grouping import Exam

_LATEST = "FROM results WHERE files = ? AND model = ? AND release = ? ORDER BY number DESC LIMIT 1"


class Results:
    """A result holds only for the files, the model and the release of this program that made it."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, exam: Exam, result: ExamResult) -> None:
        """`result` is the analysis of `exam.readable`. One with a failure that may pass is not kept."""
        if is_lasting(result, exam.readable):
            state, score, band, dense, marked = summarise(result)
            self._database.run(
                "INSERT INTO results VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *_key(exam, result.model.version),
                *(state.name, score, band and band.value, dense, *marked, to_json(result)),
            )

    def load(self, exam: Exam, model_version: str) -> ExamResult | None:
        rows = self._database.run(f"SELECT result {_LATEST}", *_key(exam, model_version))
        try:
            return from_json(ExamResult, rows[0][0]) if rows else None
        except DamagedRecord:  # it can be made again
            return None

    def summary(self, exam: Exam, model_version: str) -> Summary:
        columns = "state, score, band, dense, masses, speck_groups, searched"
        rows = self._database.run(f"SELECT {columns} {_LATEST}", *_key(exam, model_version))
        with suppress(DamagedRecord), decoding_a_row():
            for state, score, band, dense, masses, groups, searched in rows:
                suspicion = None if score is None else float(score)
                marked = Marked(int(masses), int(groups), bool(searched))
                return Summary(
                    AnalysisState[state], suspicion, Band(band) if band else None, bool(dense), marked
                )
        return Summary(AnalysisState.NOT_RUN)


@cache
def release() -> str:
    from importlib.metadata import version

    return version("msvcl")


def _key(exam: Exam, model_version: str) -> tuple[str, str, str]:
    written = sorted(image.written_ns for image in exam.readable)
    return digest([pixels_key(exam.readable), *written]), model_version, release()
