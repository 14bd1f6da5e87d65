"""Which exam comes on screen when the reader opens files, and when."""

from typing import TYPE_CHECKING

from msvcl_app.reading.values import ReadingState
from msvcl_app.store.database import ExamKey
from msvcl_core.exam.image import ImageInfo
from msvcl_core.sources import Entry

if TYPE_CHECKING:
    from msvcl_app.station.workstation import Workstation


class Opening:
    """Waits until a scan has passed a patient, so that her exam opens with all its views."""

    def __init__(self, station: "Workstation") -> None:
        self._station = station
        self._before = station.open_key
        self._keys: set[ExamKey] = set()
        self._patient_in_hand: str | None = None
        self._opened = False

    def found(self, entries: list[Entry]) -> None:
        self._keys |= self._station.add(entries)
        patients = (entry.patient for entry in reversed(entries) if isinstance(entry, ImageInfo))
        self._patient_in_hand = next(patients, self._patient_in_hand)
        self._open_first()

    def finished(self, entries: list[Entry]) -> None:
        self._keys |= self._station.add(entries)
        self._patient_in_hand = None
        self._open_first()
        self._station.analysis.advance()
        if not self._keys:
            self._station.events.notice.emit("No image was found there.")

    def _open_first(self) -> None:
        """The oldest unsigned exam, but not one that is a prior of another."""
        station = self._station
        if self._opened or station.open_key in self._keys - {self._before}:  # the reader has picked one
            return
        rows = [row for key in self._keys if (row := station.worklist.by_key.get(key))]
        rows.sort(key=lambda row: (row.exam.taken is not None, row.age_order))
        latest = {row.exam.images[0].patient: row for row in rows}
        latest = {patient: row for patient, row in latest.items() if patient != self._patient_in_hand}
        if latest:
            self._opened = True
            first = min(latest.values(), key=lambda row: (row.state is ReadingState.SIGNED, row.age_order))
            station.open_exam(first.exam.key)
