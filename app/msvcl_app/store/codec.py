"""Frozen values to JSON and back."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

from msvcl_app.store.errors import RESTORE, DamagedRecord

T = TypeVar("T")


def to_json(value: object) -> str:
    # The standard library's writer, unlike pydantic's, keeps file names that are not valid Unicode.
    return json.dumps(_adapter(type(value)).dump_python(value), default=_plain)


def from_json(kind: type[T], text: str | bytes) -> T:
    try:
        value: T = _adapter(kind).validate_python(json.loads(text))
    except (ValueError, TypeError) as error:
        raise DamagedRecord(f"A stored record of this exam is damaged. {RESTORE}") from error
    return value


def _plain(value: object) -> object:
    return sorted(value) if isinstance(value, frozenset) else str(value)


_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)
