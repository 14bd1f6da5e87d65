"""Files that are whole or absent, whenever the process dies."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from msvcl_core.errors import UserError


@contextmanager
def replacing(file: Path, durable: bool = True) -> Iterator[BinaryIO]:
    """`durable` also survives a power cut. A cache of many small files cannot afford that."""
    partial = file.with_name(f"{file.name}.{uuid4().hex}.partial")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as stream:
            yield stream
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        partial.replace(file)
    except OSError as error:
        raise cannot_write(file, error) from error
    finally:
        if partial.exists():
            partial.unlink()


def write(file: Path, content: bytes) -> None:
    with replacing(file) as stream:
        stream.write(content)


def cannot_write(file: Path, error: OSError) -> UserError:
    return UserError(
        f"{file} cannot be written: {error.strerror or error}. Free some space or fix the folder's rights, "
        "then run the same command again. It resumes."
    )
