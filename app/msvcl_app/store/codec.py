"""Frozen values to JSON and back."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

from msvcl_app.store.errors import RESTORE, DamagedRecord

T = TypeVar("T")


def to_json(value: object) -> str:
    # The standard library's writer, unlike pydantic's, keeps file names that are not valid Unicode.
    return json.dumps(_adapter(type(value)).dump_python(value), default=_plain)


def from_json(kind: type[T], text: str) -> T:
    with decoding_a_row():
        value: T = _adapter(kind).validate_python(json.loads(text.encode("ascii")))  # as it was written
    return value


@contextmanager
def decoding_a_row() -> Iterator[None]:
    """SQLite lets any column hold anything. What cannot be decoded inside raises DamagedRecord."""
    try:
        yield
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise DamagedRecord(f"A stored record of this exam is damaged. {RESTORE}") from error


def _plain(value: object) -> object:
    return sorted(value) if isinstance(value, frozenset) else str(value)


_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)
