"""The table of results, printed as they come, so that its length costs no memory."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from msvcl_app.reading.marked import (
    MASSES_AND_GROUPS,
    MASSES_ONLY,
    image_words,
    proposal_words,
    unsearched_words,
)
from msvcl_app.reading.wording import (
    INTENDED_USE,
    counted,
    model_words,
    suspicion_sentences,
)
from msvcl_core.analysis.manifest import Manifest
from msvcl_core.exam.findings import Density, FindingKind, ImageResult, Status, Unsearched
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

    def finish(self, manifest: Manifest) -> None:
        counts = ", ".join(f"{self.counts[status]:,} {status}" for status in Status)
        scope = MASSES_AND_GROUPS if manifest.calcifications else MASSES_ONLY
        lines = [
            f"\n{counted(self.counts.total(), 'file')}: {counts}.",
            f"Model {model_words(manifest.id)}. {scope}",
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
    lines = [
        Text(f"{each.kind.words}, {proposal_words(each)}", "yellow") for each in image.proposals if each.shown
    ]
    lines = lines or [Text(image_words(image))]
    for each in (each for each in image.proposals if with_faint and each.faint):
        name = "faint" if each.kind is FindingKind.MASS else f"faint {each.kind.words}"
        lines.append(Text(f"{name}, {proposal_words(each)}", "dim"))
    if image.unsearched is Unsearched.TOO_COARSE:  # of a model that never searches, the last lines say so
        lines.append(Text(unsearched_words(image), "dim"))
    return Text("\n").join(lines)
