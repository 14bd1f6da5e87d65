"""Which exam comes on screen when the reader opens files, and when."""

from msvcl_app.reading.signed import ReadingState
from msvcl_app.station.current import CurrentExam
from msvcl_app.station.worklist import Worklist
from msvcl_app.store.database import ExamKey
from msvcl_core.exam.image import ImageInfo
from msvcl_core.sources import ListedFile


class Opening:
    """Waits until a scan has passed a patient, so that her exam opens with all its views."""

    def __init__(self, worklist: Worklist, current: CurrentExam) -> None:
        self._worklist, self._current = worklist, current
        self._before = current.key
        self.keys: set[ExamKey] = set()
        self._patient_in_hand: str | None = None
        self._chosen = False

    def choose(self, keys: set[ExamKey], entries: list[ListedFile], last: bool) -> ExamKey | None:
        """Takes the scan's next entries, and the exams that they changed. Names the exam to open, once."""
        self.keys |= keys
        patients = (entry.patient for entry in reversed(entries) if isinstance(entry, ImageInfo))
        self._patient_in_hand = None if last else next(patients, self._patient_in_hand)
        if self._chosen or self._current.key in self.keys - {self._before}:  # the reader has picked one
            return None
        first = self._first()
        self._chosen = first is not None
        return first

    def _first(self) -> ExamKey | None:
        """The oldest unsigned exam, but not one that is a prior of another."""
        rows = [row for key in self.keys if (row := self._worklist.by_key.get(key))]
        rows.sort(key=lambda row: (row.exam.taken is not None, row.age_order))
        latest = {row.exam.images[0].patient: row for row in rows}
        latest = {patient: row for patient, row in latest.items() if patient != self._patient_in_hand}
        if not latest:
            return None
        return min(
            latest.values(), key=lambda row: (row.state is ReadingState.SIGNED, row.age_order)
        ).exam.key
