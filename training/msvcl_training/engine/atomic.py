"""A run's files are whole or absent, and a full disk is told as such."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from msvcl_core import atomic
from msvcl_core.errors import UserError


@contextmanager
def replacing(file: Path, durable: bool = True) -> Iterator[BinaryIO]:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with atomic.replacing(file, durable) as stream:
            yield stream
    except OSError as error:
        raise cannot_write(file, error) from error


def write(file: Path, content: bytes) -> None:
    with replacing(file) as stream:
        stream.write(content)


def cannot_write(file: Path, error: OSError) -> UserError:
    return UserError(
        f"{file} cannot be written: {error.strerror or error}. Free some space or fix the folder's rights, "
        "then run the same command again. It resumes."
    )
