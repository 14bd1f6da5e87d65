"""`--json`: one entry for every input file, written as results come."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from msvcl_core.errors import UserError
from msvcl_core.exam.findings import ImageResult, ModelId, Status

FORMAT = 1


@contextmanager
def json_file(file: Path, model: ModelId) -> Iterator[Callable[[ImageResult, int | None], None]]:
    """Gives a function that adds an image, with its exam's number. The file appears only when whole."""
    _require_replaceable(file)
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.partial")
    separator = ""

    def add(image: ImageResult, exam: int | None) -> None:
        nonlocal separator
        stream.write(f"{separator}\n  {json.dumps(_entry(image, exam), default=float)}")
        separator = ","

    try:
        with draft.open("w", encoding="ascii") as stream:
            stream.write(f'{{"format": {FORMAT}, "model": {json.dumps(asdict(model))},\n "images": [')
            yield add
            stream.write("]}\n")
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _require_replaceable(file: Path) -> None:
    """`--json exam/*` is an easy slip, and would put results over an image."""
    if file.is_file():
        with file.open("rb") as stream:
            if file.suffix.lower() == ".json" or stream.read(1) in (b"", b"{"):
                return
    if file.exists():
        raise UserError(f"{file} exists and is no JSON file. Give --json another name.")


def _entry(image: ImageResult, exam: int | None) -> dict[str, Any]:
    entry = asdict(image) | {"path": str(image.path), "exam": exam}
    if image.status is Status.ANALYSED:
        return {key: value for key, value in entry.items() if key != "reason"}
    # No `masses` here: an empty list would read as "no findings".
    return {key: value for key, value in entry.items() if value}
