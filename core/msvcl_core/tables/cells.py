"""What people type into a cell, as a value."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

T = TypeVar("T")

_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234: one and a bit, or over a thousand
_NUMBER = r"[+-]?(\d*|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{decimal}]\d*)?(e[+-]?\d+)?"
_WRITTEN_WITH = {
    ".": re.compile(_NUMBER.format(group=",", decimal=".")),
    ",": re.compile(_NUMBER.format(group=".", decimal=",")),
}


class BadCell(ValueError):
    """Its text says what the cell should hold."""


def decimal_mark(numbers: Iterable[str]) -> str | None:
    """The decimal mark of a table, if its numbers show one and only one."""
    found = {text[max(text.rfind("."), text.rfind(","))] for text in numbers if _shows_its_mark(text)}
    return found.pop() if len(found) == 1 else None


def _shows_its_mark(text: str) -> bool:
    return ("." in text or "," in text) and not _EITHER_WAY.fullmatch(text)


def parse_number(text: str, decimal: str | None) -> float:
    text = re.sub(r"(?<=\d)[\s'’](?=\d{3})", "", text.strip().lstrip("'").replace("−", "-"))
    if _EITHER_WAY.fullmatch(text):
        if decimal is None:
            raise BadCell("That may be a decimal or a thousands mark. Save numbers without thousands marks.")
    else:
        decimal = next((mark for mark, form in _WRITTEN_WITH.items() if form.fullmatch(text)), None)
    if decimal is None or not re.match(r"[+-]?[.,]?\d", text):
        raise BadCell("Write a number.")
    value = float(text.replace("," if decimal == "." else ".", "").replace(",", "."))
    if not math.isfinite(value):
        raise BadCell("Write a smaller number.")
    return value


def whole(text: str) -> str:
    """Without the `.0` that a spreadsheet adds to a whole number."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text)


def word(text: str) -> str:
    """Without letter case, spaces and punctuation. A number keeps its own: 2.3 is not 2-3."""
    text = whole(text).casefold()
    return text.replace("–", "-") if re.fullmatch(r"[\d.,–-]+", text) else re.sub(r"[\W_]", "", text)


def one_of(spellings: Mapping[T, str], advice: str) -> Callable[[str], T]:
    """A parser for a closed set. `spellings` gives each value's words, separated by spaces."""
    values = {spelling: value for value, words in spellings.items() for spelling in words.split()}

    def parse(text: str) -> T:
        if word(text) not in values:
            raise BadCell(advice)
        return values[word(text)]

    return parse
