"""A CSV file as named cells, whatever its separator, title rows and letter case."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from msvcl_core.errors import UserError
from msvcl_core.tables.cells import BadCell, decimal_mark, parse_number

T = TypeVar("T")

SEPARATORS = ",;\t|"
MAX_BYTES = 256 * 2**20
HEADER_WITHIN = 30  # rows
_NOTHING = {"", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none", "unknown"}


@dataclass
class SheetRow:
    """Reading a bad cell notes the problem and gives None, so one pass finds every problem."""

    number: int  # as the spreadsheet shows it
    cells: Mapping[str, str]
    decimal: str | None = "."
    problems: list[str] = field(default_factory=list)

    def text(self, column: str) -> str:
        text = self.cells.get(column, "")
        return "" if text.casefold() in _NOTHING else text

    def value(self, column: str, parse: Callable[[str], T]) -> T | None:
        text = self.text(column)
        try:
            return parse(text) if text else None
        except BadCell as error:
            self.problems.append(f"{column} is {text!r}. {error}")
            return None

    def quantity(self, column: str, unit: str) -> float | None:
        return self.value(column, lambda text: parse_number(text.lower().removesuffix(unit), self.decimal))


def read_sheet(
    path: Path, *, required: Sequence[str], optional: Sequence[str], numeric: Sequence[str]
) -> list[SheetRow]:
    """The rows under the header, which is the first row that names every required column."""
    text = read_text(path)
    try:
        separator, header_row, header = _find_header(path, text, required)
        columns = _columns(path, header, [*required, *optional])
        rows = [
            _row(number, cells, columns, len(header), separator)
            for number, cells in _records(text, separator)
            if number > header_row and not _is_filler(cells, header)
        ]
    except csv.Error as error:
        raise UserError(
            f"{path} is not a CSV table ({error}). Look for a quote that is not closed."
        ) from error
    numbers = (row.text(column) for row in rows for column in numeric)
    decimal = decimal_mark(numbers) or ("." if separator == "," else None)
    for row in rows:
        row.decimal = decimal
    return rows


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is larger than {MAX_BYTES >> 20} MiB. Split it into several data sets.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}). Check the path.") from error
    except UnicodeDecodeError as error:
        raise UserError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return enumerate(([cell.strip().strip("\0") for cell in cells] for cells in reader), 1)


def _key(name: str) -> str:
    """`Row (mm)`, `row mm` and `ROW_MM` are one name."""
    return re.sub(r"[\W_]", "", name.casefold())


def _find_header(path: Path, text: str, required: Sequence[str]) -> tuple[str, int, list[str]]:
    top = "\n".join(text.split("\n", HEADER_WITHIN)[:HEADER_WITHIN])
    candidates = [
        (separator, number, cells) for separator in SEPARATORS for number, cells in _records(top, separator)
    ]

    def missing(cells: list[str]) -> list[str]:
        return [name for name in required if _key(name) not in map(_key, cells)]

    # Of equally good rows the widest wins, since a title may hold a column's name.
    best = min(candidates, key=lambda c: (len(missing(c[2])), -sum(map(bool, c[2]))), default=(",", 0, []))
    if lacking := missing(best[2]):
        raise UserError(f"{path} has no column named {', '.join(lacking)}. Add it to the header row.")
    return best


def _columns(path: Path, header: list[str], known: Sequence[str]) -> dict[str, int]:
    keys = [_key(name) for name in header]
    if twice := [name for name in known if keys.count(_key(name)) > 1]:
        raise UserError(f"{path} has two columns named {twice[0]}. Rename or delete one.")
    return {name: keys.index(_key(name)) for name in known if _key(name) in keys}


def _is_filler(cells: list[str], header: list[str]) -> bool:
    """An empty row, a comment, or the header again where two tables were joined."""
    return not any(cells) or cells == header or (cells[0].startswith("# ") and not any(cells[1:]))


def _row(number: int, cells: list[str], columns: dict[str, int], width: int, separator: str) -> SheetRow:
    row = SheetRow(number, {name: cells[at] for name, at in columns.items() if at < len(cells)})
    if any(cells[width:]):
        row.problems.append(
            f"It has more cells than the header. Put quotes around any cell with {separator!r}."
        )
    if any(cell.count("\n") and cell.count(separator) >= width - 1 > 0 for cell in cells):
        row.problems.append("A quote is not closed, so the rows below have run into this one. Close it.")
    return row
