"""`msvcl readings`: the signed readings as a table, JSON or CSV. It needs none of their files."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from msvcl_app.batch.terminal import printable, widen_for_a_pipe
from msvcl_app.reading.calcifications import host_of
from msvcl_app.reading.identity import day
from msvcl_app.reading.lesion import Lesion, Mark
from msvcl_app.reading.location import locate
from msvcl_app.reading.pathology import Pathology
from msvcl_app.reading.report import signed_text
from msvcl_app.reading.signed import SignedReading
from msvcl_app.reading.wording import counted
from msvcl_core.atomic import replacing
from msvcl_core.errors import UserError
from msvcl_core.exam.image import ImageInfo

FORMAT = 1
Entry = dict[str, Any]
_SEARCHED = (
    "patient_id",
    "patient_name",
    "birth_date",
    "accession",
    "exam_date",
    "reader",
    "signed",
    "report",
)
_TABLE = {
    "patient_name": "Patient",
    "patient_id": "ID",
    "accession": "Accession",
    "exam_date": "Exam",
    "reader": "Reader",
    "assessment": "BI-RADS",
    "findings": "Findings",
    "superseded": "Addenda",
}
_CSV = (
    *_SEARCHED[:-1],
    "assessment",
    "density",
    "recommendation",
    "aided",
    "findings",
    "superseded",
    "report",
)


def entry_of(signatures: Sequence[SignedReading], pathology: Pathology) -> Entry:
    *earlier, last = (_signature(each, pathology) for each in signatures)
    return last | {"follow_up": pathology.breasts, "superseded": earlier}


def matches(entry: Entry, search: str) -> bool:
    """A name from before its correction is found too."""
    words = " ".join(each[key] for each in (entry, *entry["superseded"]) for key in _SEARCHED).casefold()
    return all(word in words for word in search.casefold().split())


def print_table(entries: Sequence[Entry]) -> None:
    console, table = Console(highlight=False), Table(*_TABLE.values(), box=None, pad_edge=False)
    widen_for_a_pipe(console)
    for entry in entries:
        table.add_row(*(Text(printable(_cell(entry[key]))) for key in _TABLE))
    if entries:
        console.print(table)
    console.print(f"{counted(len(entries), 'signed reading')}.")


def write_json(entries: Sequence[Entry], file: Path) -> None:
    _write(file, ".json", json.dumps({"format": FORMAT, "readings": entries}, indent=1).encode())


def write_csv(entries: Iterable[Entry], file: Path) -> None:
    text = io.StringIO()
    rows = ([_as_text(_cell(entry[key])) for key in _CSV] for entry in entries)
    csv.writer(text).writerows([_CSV, *rows])
    _write(file, ".csv", text.getvalue().encode("utf-8-sig", "replace"))  # Excel needs the mark


def _signature(signed: SignedReading, pathology: Pathology) -> Entry:
    image, chosen = signed.images[0], signed.conclusion
    identity, model = image.identity, signed.model
    return {
        "id": signed.id,
        "patient_id": identity.patient_id or ("" if image.patient_from_header else image.patient),
        "patient_name": identity.display_name,
        "birth_date": day(identity.birth_date),
        "accession": identity.accession,
        "exam_date": day(image.taken),
        "reader": signed.stamp.reader,
        "signed": signed.stamp.time.isoformat(),
        "assessment": chosen.assessment,
        "density": chosen.density,
        "recommendation": chosen.recommendation,
        "aided": signed.marks_seen,
        "model": model and {"name": model.name, "version": model.version, "threshold": model.threshold},
        "report": signed_text(signed),
        "findings": [_finding(lesion, signed, pathology) for lesion in signed.findings],
    }


def _finding(lesion: Lesion, signed: SignedReading, pathology: Pathology) -> Entry:
    marks = [(mark, signed.by_id[mark.image]) for mark in lesion.marks if mark.image in signed.by_id]
    return {
        "id": lesion.id,
        "number": lesion.number,
        "kind": lesion.kind,
        "side": locate(lesion, signed.by_id, signed.result).side,
        "category": lesion.category,
        "pathology": pathology.lesions.get(lesion.id),
        "in_mass": host.number if (host := host_of(lesion, signed.findings)) else None,
        "marks": [_mark(*each) for each in marks],
    }


def _mark(mark: Mark, image: ImageInfo) -> Entry:
    entry: Entry = {"uid": image.uid, "view": image.label, "box": mark.box, "slice": mark.slice}
    if group := mark.group:
        entry |= {"outline": group.outline, "specks": len(group.specks), "size_mm": group.extent_mm}
    return entry


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(len(value) if isinstance(value, list) else value or "")


def _as_text(cell: str) -> str:
    """So that no spreadsheet takes it for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _write(file: Path, suffix: str, content: bytes) -> None:
    if file.exists() and file.suffix.lower() != suffix:  # it could be an image
        raise UserError(f"{file} exists and is no {suffix} file. Give another name.")
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file) as stream:
        stream.write(content)
