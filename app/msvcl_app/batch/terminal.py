"""The table of results, printed as they come, so that its length costs no memory."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from msvcl_app.reading.analysis_state import AnalysisState
from msvcl_app.reading.wording import (
    ANALYSIS_STATES,
    INTENDED_USE,
    MASSES_ONLY,
    counted,
    mass_words,
    model_words,
    suspicion_sentences,
)
from msvcl_core.exam.findings import Density, ImageResult, ModelId, Status
from msvcl_core.exam.scores import ExamScore

_WIDTH_OF_A_PIPE = 160
_STYLES = {Status.SKIPPED: "dim", Status.FAILED: "red"}


class Terminal:
    def __init__(self, console: Console, with_faint: bool) -> None:
        self._console, self._with_faint = console, with_faint
        self._path_width = 4
        self.counts: Counter[Status] = Counter()
        widen_for_a_pipe(console)

    def fit(self, paths: Sequence[Path]) -> None:
        """Sizes the first column. Paths too long for it lose their start."""
        longest = max((len(_short(path)) for path in paths), default=4)
        self._path_width = max(4, min(longest, max(16, self._console.width - 64)))

    def add(self, images: Sequence[ImageResult]) -> None:
        """One exam, or one file that is in none."""
        table = Table(
            Column("File", width=self._path_width, no_wrap=True),
            Column("View", width=6),
            Column("Density", width=7),
            Column("Result (AI suggestions)", overflow="fold"),
            box=None,
            pad_edge=False,
            show_header=not self.counts,
        )
        for image in images:
            self.counts[image.status] += 1
            name = _short(image.path)
            name = name if len(name) <= self._path_width else "…" + name[1 - self._path_width :]
            view = f"{image.side or '?'}{image.view or '?'}" if image.side or image.view else ""
            table.add_row(
                Text(name),
                view,
                image.density.category if image.density else "",
                _result(image, self._with_faint),
            )
        self._console.print(table)

    def add_score(self, scored: ExamScore, density: Density | None) -> None:
        """Below its exam's rows."""
        if words := suspicion_sentences(scored, bool(density and density.dense)):
            self._console.print(Text(f"  {words}", "bold"))

    def finish(self, model: ModelId) -> None:
        counts = ", ".join(f"{self.counts[status]:,} {status}" for status in Status)
        lines = [
            f"\n{counted(self.counts.total(), 'file')}: {counts}.",
            f"Model {model_words(model)}. {MASSES_ONLY}",
            INTENDED_USE,
        ]
        self._console.print(Text("\n".join(lines)))


def widen_for_a_pipe(console: Console) -> None:
    if not console.is_terminal:
        console.width = _WIDTH_OF_A_PIPE


def printable(text: str) -> str:
    """A file name can hold escape sequences, or bytes that are no text."""
    return "".join(character if character.isprintable() else "?" for character in text)


def _short(path: Path) -> str:
    return printable(str(Path(*path.parts[-2:])))


def _result(image: ImageResult, with_faint: bool) -> Text:
    if image.status is not Status.ANALYSED:
        return Text(f"{image.status}: {printable(image.reason or '')}", _STYLES[image.status])
    shown = [Text(f"mass, {mass_words(mass)}", "yellow") for mass in image.masses if mass.shown]
    faint = [Text(f"faint, {mass_words(mass)}", "dim") for mass in image.masses if with_faint and mass.faint]
    return Text("\n").join([*(shown or [Text(ANALYSIS_STATES[AnalysisState.UNMARKED])]), *faint])
