"""What is wrong with a data set, and where."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Place:
    file: Path
    number: int | None = None
    unit: str = "row"

    def __str__(self) -> str:
        return str(self.file) if self.number is None else f"{self.file}, {self.unit} {self.number}"


@dataclass(frozen=True)
class Problem:
    place: Place
    text: str
    blocking: bool  # else a note: training goes on

    def __str__(self) -> str:
        return f"{self.place}: {self.text}"


class Problems(list[Problem]):
    def error(self, place: Place, *texts: str) -> None:
        self.extend(Problem(place, text, blocking=True) for text in texts)

    def note(self, place: Place, text: str) -> None:
        self.append(Problem(place, text, blocking=False))

    @property
    def errors(self) -> list[Problem]:
        return self._in_order(blocking=True)

    @property
    def notes(self) -> list[Problem]:
        return self._in_order(blocking=False)

    def _in_order(self, *, blocking: bool) -> list[Problem]:
        chosen = (problem for problem in self if problem.blocking == blocking)
        return sorted(chosen, key=lambda problem: (problem.place.file, problem.place.number or 0))
