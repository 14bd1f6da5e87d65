"""The exams that have been opened or received, with how far each has been read and analysed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from msvcl_app.reading.analysis_state import AnalysisState, Summary, is_lasting, summarise
from msvcl_app.reading.identity import Patient
from msvcl_app.reading.signed import ReadingState
from msvcl_app.reading.wording import READING_STATES
from msvcl_app.settings import Settings
from msvcl_app.station.events import Events
from msvcl_app.store.database import ExamKey
from msvcl_app.store.store import Store
from msvcl_core.exam.copies import successor
from msvcl_core.exam.findings import ImageResult
from msvcl_core.exam.grouping import Exam, group_exams
from msvcl_core.exam.image import ImageInfo, StudyKey
from msvcl_core.sources import ListedFile


@dataclass
class Row:
    exam: Exam
    state: ReadingState
    summary: Summary

    @cached_property
    def patient(self) -> Patient:
        return Patient.of(self.exam.images[0], hidden=False)

    @cached_property
    def age_order(self) -> tuple[datetime, str, ExamKey]:
        return self.exam.taken or datetime.max, self.patient.name, self.exam.key

    @cached_property
    def words(self) -> str:
        return " ".join(self.patient.heading).casefold()


class Worklist:
    def __init__(self, store: Store, model_version: str, settings: Settings, events: Events) -> None:
        self._store, self._model_version, self._settings, self._events = (
            store,
            model_version,
            settings,
            events,
        )
        self._images: dict[StudyKey, dict[Path, ImageInfo]] = defaultdict(dict)
        self._study_of: dict[Path, StudyKey] = {}
        self._exams_of: dict[StudyKey, set[ExamKey]] = {}
        self._other_files: dict[Path, ImageResult] = {}
        self.by_key: dict[ExamKey, Row] = {}
        self.rows: list[Row] = []  # those that match the search, in order
        self.search = ""

    @property
    def other_files(self) -> list[ImageResult]:
        """Files that gave no image, each with its reason."""
        return list(self._other_files.values())

    @property
    def by_score(self) -> bool:
        """That order would give away marks that are held back."""
        return self._settings.sort_by_score and not self._settings.hold_back_marks

    def add(self, entries: Iterable[ListedFile]) -> set[ExamKey]:
        """Returns the exams that changed. A path holds one image, and the next CD may reuse it."""
        studies, paths = set(), set()
        for entry in entries:
            paths.add(entry.path)
            self._other_files.pop(entry.path, None)
            if former := self._study_of.pop(entry.path, None):
                del self._images[former][entry.path]
                studies.add(former)
            if isinstance(entry, ImageResult):
                self._other_files[entry.path] = entry
            else:
                self._study_of[entry.path] = study = entry.study_key
                self._images[study][entry.path] = entry
                studies.add(study)
        keys = {key for study in studies for key in self._regroup(study, paths)}
        self.arrange()
        return keys

    def _regroup(self, study: StudyKey, added: set[Path]) -> set[ExamKey]:
        """A whole study at once, since a correction can move an image from one exam to another."""
        exams = group_exams(self._images[study].values())
        before, self._exams_of[study] = self._exams_of.get(study, set()), {exam.key for exam in exams}
        for key in before - self._exams_of[study]:
            del self.by_key[key]
        changed = set()
        for grouped in exams:
            exam = grouped.with_images(self._store.positions.applied(grouped.images))
            row = self.by_key.get(exam.key)
            if row is None or row.exam != exam or any(image.path in added for image in exam.images):
                self.by_key[exam.key] = self._row_of(exam)
                changed.add(exam.key)
        return changed

    def _row_of(self, exam: Exam) -> Row:
        """A signed exam opens with the result that it was signed with, so that is the one to list."""
        state, signed = self._store.readings.in_brief(exam)
        if signed and is_lasting(signed, exam.readable):
            return Row(exam, state, summarise(signed))
        return Row(exam, state, self._store.results.summary(exam, self._model_version))

    def lists(self, image: ImageInfo) -> bool:
        return image.path in self._study_of

    def reload(self, key: ExamKey) -> None:
        self._regroup(self.by_key[key].exam.images[0].study_key, set())
        self.arrange()

    def now_holding(self, exam: Exam) -> ExamKey | None:
        """The exam that has this one's images now. A corrected name or birth date gives it another key."""
        if exam.key in self.by_key:
            return exam.key
        keys = sorted(self._exams_of.get(exam.images[0].study_key, ()))
        return next(
            (k for k in keys if any(successor(i, self.by_key[k].exam.images) for i in exam.images)), None
        )

    def use_model(self, version: str) -> None:
        self._model_version = version
        for row in self.by_key.values():
            row.summary = self._row_of(row.exam).summary
        self.arrange()

    def clear(self) -> None:
        self._images.clear()
        self._study_of.clear()
        self._exams_of.clear()
        self._other_files.clear()
        self.by_key.clear()
        self.arrange()

    def set_search(self, text: str) -> None:
        self.search = text
        self.arrange()

    def set_state(self, key: ExamKey, state: ReadingState) -> None:
        if (row := self.by_key.get(key)) and row.state is not state:
            row.state = state
            self.arrange()

    def set_summary(self, exam: Exam, summary: Summary) -> None:
        if (row := self.by_key.get(exam.key)) and row.exam == exam:
            row.summary = summary
            self.arrange()

    def arrange(self) -> None:
        words = self.search.casefold().split()
        rows = [
            row
            for row in self.by_key.values()
            if all(
                word in row.words or word in READING_STATES[row.state].casefold().split() for word in words
            )
        ]
        rows.sort(key=lambda row: row.age_order)
        if self.by_score:
            # Nothing is known of an exam with no score, so it goes first.
            rows.sort(key=lambda row: -2 if row.summary.score is None else -row.summary.score)
        self.rows = rows
        self._events.worklist.emit()

    def following(self, key: ExamKey | None, by: int = 1) -> list[Row]:
        """The rows after one exam's, or before it, nearest first."""
        here = next((index for index, row in enumerate(self.rows) if row.exam.key == key), None)
        return (
            self.rows[::by] if here is None else self.rows[here + 1 :] if by > 0 else self.rows[:here][::-1]
        )

    def next_to_analyse(self, open_key: ExamKey | None) -> Exam | None:
        rows = (*self.following(open_key), *self.by_key.values())
        waiting = (
            r for r in rows if r.summary.state is AnalysisState.NOT_RUN and r.state is not ReadingState.SIGNED
        )
        return next((row.exam for row in waiting), None)
