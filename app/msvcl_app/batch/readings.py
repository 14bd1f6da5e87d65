"""Runs `msvcl readings`."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import typer

from msvcl_app.batch import reading_list
from msvcl_app.batch.terminal import printable
from msvcl_app.reading.attachments import KeyPicture
from msvcl_app.reading.report import full_text
from msvcl_app.reading.signed import SignedReading
from msvcl_app.store.readings import Readings
from msvcl_app.store.store import Store
from msvcl_core.errors import UserError

WritePdf = Callable[[str, Sequence[KeyPicture], Path], None]


@dataclass(frozen=True, kw_only=True)
class ReadingsOptions:
    search: str = ""
    json: Path | None = None
    csv: Path | None = None
    dicom_out: Path | None = None
    pdf: tuple[Path, WritePdf] | None = None  # the folder, and the window's writer


def list_readings(options: ReadingsOptions) -> int:
    """The exit status. A reading that is damaged, or cannot be written, costs only itself."""
    entries = []
    problems: list[UserError] = []
    with closing(Store()) as store:
        for signatures, pathology in store.readings.all_signed(while_amended=True, damaged=problems.append):
            entry = reading_list.entry_of(signatures, pathology)
            if reading_list.matches(entry, options.search):
                entries.append(entry)
                try:
                    _write_documents(signatures, store.readings, options)
                except UserError as error:
                    problems.append(error)
    reading_list.print_table(entries)
    if options.json:
        reading_list.write_json(entries, options.json)
    if options.csv:
        reading_list.write_csv(entries, options.csv)
    for problem in problems:
        typer.secho(printable(str(problem)), fg="red", err=True)
    return int(bool(problems))


def _write_documents(
    signatures: Sequence[SignedReading], readings: Readings, options: ReadingsOptions
) -> None:
    if not (options.pdf or options.dicom_out):
        return
    from msvcl_app.export.attaching import attach
    from msvcl_app.export.objects import write_results

    signed = readings.with_present_files(signatures[-1])
    attachments = readings.attachments(signed) or attach(signed)[0]
    if options.pdf:
        folder, write_pdf = options.pdf
        folder.mkdir(parents=True, exist_ok=True)
        write_pdf(full_text(signatures), attachments.key_pictures, folder / f"{signed.id}.pdf")
    if options.dicom_out:
        write_results(signed, options.dicom_out, attachments)
