"""`--json`: one entry for every input file, written as results come."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from msvcl_core.errors import UserError
from msvcl_core.exam.findings import ImageResult, ModelId, Status
from msvcl_core.exam.scores import ExamScore

FORMAT = 1

Entry = dict[str, Any]
AddEntries = Callable[[Sequence[Entry], Entry | None], None]


@contextmanager
def json_file(file: Path, model: ModelId, tell: Callable[[str], object]) -> Iterator[AddEntries]:
    """Gives a function that adds the entries of some images, and of their exam if they have one.

    The file appears only when whole.
    A run that stops leaves its finished exams under another name, so that an earlier run's file stays too.
    """
    _require_replaceable(file)
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.partial")
    separator, complete = "", False
    exams: list[Entry] = []

    def add(entries: Sequence[Entry], exam: Entry | None) -> None:
        nonlocal separator
        stream.write(separator + _lines(entries))
        if exam:
            exams.append(exam)
        separator = ","
        stream.flush()

    try:
        with draft.open("w", encoding="ascii") as stream:
            stream.write(f'{{"format": {FORMAT}, "model": {json.dumps(asdict(model))},\n "images": [')
            try:
                yield add
            except BaseException:
                stream.write(f'],\n "exams": [{_lines(exams)}],\n "incomplete": true}}\n')
                raise
            stream.write(f'],\n "exams": [{_lines(exams)}]}}\n')
        draft.replace(file)
        complete = True
    finally:
        if separator and not complete:
            kept = draft.replace(file.with_suffix(".incomplete.json"))
            tell(f"The run stopped early. The finished exams' results are in {kept}.")
        draft.unlink(missing_ok=True)


def _lines(entries: Sequence[Entry]) -> str:
    return ",".join(f"\n  {json.dumps(each, default=float)}" for each in entries)


def _require_replaceable(file: Path) -> None:
    """`--json exam/*` is an easy slip, and would put results over an image."""
    if file.is_file():
        with file.open("rb") as stream:
            if file.suffix.lower() == ".json" or stream.read(1) in (b"", b"{"):
                return
    if file.exists():
        raise UserError(f"{file} exists and is no JSON file. Give --json another name.")


def exam_entry(number: int, scored: ExamScore) -> Entry:
    return {"exam": number} | asdict(scored)


def json_entry(image: ImageResult, exam: int | None = None, picture: Path | None = None) -> Entry:
    entry: Entry = asdict(image) | {"path": str(image.path), "exam": exam}
    del entry["image_id"], entry["content"]
    if picture:
        entry["picture"] = str(picture)
    if image.status is Status.ANALYSED:
        for group in entry["calcifications"] or ():
            group |= {"specks": len(group["specks"]), "speck_points": group["specks"]}
            del group["birads"], group["malignancy"]
        return {key: value for key, value in entry.items() if key != "reason"}
    # No `masses` here: an empty list would read as "no findings".
    return {key: value for key, value in entry.items() if value}
