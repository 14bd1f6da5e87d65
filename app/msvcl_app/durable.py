"""Small files that must be whole after a crash or a power cut."""

import os
import sys
from pathlib import Path
from typing import ClassVar, Self

from msvcl_core.atomic import replacing
from msvcl_core.records import AbsentFile, Record, read_versioned


def write_durably(file: Path, content: bytes | memoryview) -> None:
    """When this returns the file is on the disk, and at no moment is half of it there."""
    make_folder(file.parent)
    with replacing(file) as stream:
        stream.write(content)
    _sync(file.parent)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        _sync(folder.parent)


def _sync(folder: Path) -> None:
    if sys.platform != "win32":  # Windows cannot open a folder, and journals its names itself
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class Stored(Record):
    """A JSON file with a format number. An absent file gives the defaults."""

    FORMAT: ClassVar[int] = 1
    format: int = 1

    @classmethod
    def load(cls, file: Path) -> Self:
        try:
            return read_versioned(file, cls, cls.FORMAT, "Correct or delete it.")
        except AbsentFile:
            return cls()

    def save(self, file: Path) -> None:
        write_durably(file, self.model_dump_json(indent=2).encode())
