"""Files that are whole or absent, whenever the process dies."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

PARTIAL = ".partial"


@contextmanager
def replacing(file: Path, durable: bool = True) -> Iterator[BinaryIO]:
    """`durable` also survives a power cut. A cache of many small files cannot afford that."""
    draft = file.with_name(f".{uuid4().hex}{PARTIAL}")
    try:
        with draft.open("wb") as stream:
            yield stream
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        with suppress(OSError):
            draft.unlink()
