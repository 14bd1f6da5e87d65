"""Small files that must be whole after a crash or a power cut."""

import os
import sys
from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel, ValidationError

from msvcl_core.atomic import replacing
from msvcl_core.errors import UserError, require_format
from msvcl_core.records import Record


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


class _Versioned(BaseModel):
    format: int = 1


class Stored(Record):
    """A JSON file with a format number. An absent file gives the defaults."""

    FORMAT: ClassVar[int] = 1
    format: int = 1

    @classmethod
    def load(cls, file: Path) -> Self:
        try:
            text = file.read_text("utf-8-sig")
            require_format(file, _Versioned.model_validate_json(text).format, cls.FORMAT)
            return cls.model_validate_json(text)
        except FileNotFoundError:
            return cls()
        except (OSError, UnicodeDecodeError) as error:
            raise UserError(
                f"{file} cannot be read ({error}). It must be UTF-8 text that you may read."
            ) from error
        except ValidationError as error:
            raise UserError(f"{file} is not valid. {first_problem(error)} Correct or delete it.") from error

    def save(self, file: Path) -> None:
        write_durably(file, self.model_dump_json(indent=2).encode())


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = " ".join(f"#{part + 1}" if isinstance(part, int) else part for part in problem["loc"])
    cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{place}: {cause}." if place else f"{cause}."
