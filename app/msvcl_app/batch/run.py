"""Lists, analyses and writes, one exam after another. Only headers are kept for the whole run."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.text import Text

from msvcl_app.batch.json_file import AddEntries, exam_entry, json_entry, json_file
from msvcl_app.batch.terminal import Terminal, printable
from msvcl_core.analysis.manifest import read_manifest
from msvcl_core.errors import UserError
from msvcl_core.exam.findings import ExamResult, ImageResult, ModelId, Status
from msvcl_core.exam.grouping import Exam, group_exams
from msvcl_core.exam.image import ImageInfo
from msvcl_core.exam.scores import of_readable, score_exam
from msvcl_core.sources import scan

if TYPE_CHECKING:
    from msvcl_app.batch.png_folder import PngFolder


@dataclass(frozen=True, kw_only=True)
class Batch:
    paths: Sequence[Path]
    model: Path
    device: str | None = None
    split: str | None = None
    min_score: float | None = None
    faint: bool = False
    json: Path | None = None
    png: Path | None = None
    dicom_out: Path | None = None


def run(batch: Batch) -> int:
    """The exit status. Raises UserError for what makes the whole batch impossible."""
    manifest = read_manifest(batch.model)
    model = manifest.id
    console, errors = Console(highlight=False), Console(stderr=True, highlight=False)
    terminal, export_failed = Terminal(console, batch.faint), False

    def complain(message: str) -> None:
        errors.print(Text(printable(message), "red"), soft_wrap=True)

    with ExitStack() as stack:
        add_json: AddEntries = lambda _images, _exam: None  # noqa: E731
        if batch.json:
            add_json = stack.enter_context(json_file(batch.json, model, complain))
        pictures = _pictures(batch.png, model) if batch.png else None
        if batch.dicom_out:
            batch.dicom_out.mkdir(parents=True, exist_ok=True)
        progress = stack.enter_context(_progress(console if console.is_terminal else errors))
        entries = list(progress.track(scan(batch.paths, batch.split), description="Reading headers"))
        images = [entry for entry in entries if isinstance(entry, ImageInfo)]
        terminal.fit([entry.path for entry in entries])
        progress.remove_task(progress.task_ids[0])
        task = progress.add_task("Analysing", total=len(images))
        exams = group_exams(images)
        for number, (exam, result) in enumerate(_analysed(batch, _with_copies(exams)), 1):
            scored = score_exam(of_readable(exam, result))
            terminal.add(result.images)
            terminal.add_score(scored, result.density)
            add_json(
                [
                    json_entry(found, number, pictures.add(image, found, number) if pictures else None)
                    for image, found in zip(exam.images, result.images, strict=True)
                ],
                exam_entry(number, scored),
            )
            exported = batch.dicom_out if number <= len(exams) else None  # copies may be outdated
            if exported and (problem := _export(exam, result, exported)):
                complain(f"No DICOM results: {problem}")
                export_failed = True
            progress.advance(task, len(exam.images))
        for entry in entries:
            if isinstance(entry, ImageResult):
                terminal.add([entry])
                add_json([json_entry(entry)], None)
    terminal.finish(manifest)
    if not entries:
        errors.print(
            f"No table row has the split {batch.split}." if batch.split else "There are no files there."
        )
    return int(export_failed or terminal.counts[Status.FAILED] > 0 or not terminal.counts[Status.ANALYSED])


def _with_copies(originals: Iterable[Exam]) -> list[Exam]:
    """Further copies of an exam's files are an exam again, so that every file gets its own result."""
    exams = list(originals)
    for exam in exams:  # grows as it goes
        exams += group_exams(exam.copies)
    return exams


def _analysed(batch: Batch, exams: list[Exam]) -> Iterator[tuple[Exam, ExamResult]]:
    if exams:
        from msvcl_core.analysis.analyser import Analyser

        analyser = Analyser.open(batch.model, batch.device)
        floors = [batch.min_score, analyser.manifest.faint_threshold if batch.faint else None]
        floor = min((each for each in floors if each is not None), default=None)
        results = analyser.analyse_all((exam.images for exam in exams), floor)
        yield from zip(exams, results, strict=True)


def _pictures(folder: Path, model: ModelId) -> "PngFolder":
    from msvcl_app.batch.png_folder import PngFolder

    return PngFolder(folder, model)


def _export(exam: Exam, result: ExamResult, folder: Path) -> str | None:
    """What went wrong, if anything did."""
    from msvcl_app.export.objects import write_results
    from msvcl_app.reading.signed import Snapshot

    try:
        write_results(Snapshot.of_model(exam, result), folder)
    except UserError as error:
        return str(error)
    return None


def _progress(console: Console) -> Progress:
    columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    return Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    )
