"""Errors whose text is written for the user."""

from enum import StrEnum, auto
from pathlib import Path


class UserError(Exception):
    """Names the file, the cause and the remedy. Commands and dialogs show it without a traceback."""


class UnreadableImage(UserError):
    """A file is damaged, foreign or implausible."""


class FileContent(StrEnum):
    """What a file that is no image holds, where the product has another use for it."""

    ZIP = auto()
    CAD_REPORT = auto()


class UnsuitableImage(UserError):
    """A file is sound, but the model was not made for it."""

    def __init__(self, reason: str, content: FileContent | None = None) -> None:
        super().__init__(reason)
        self.content = content


def require_format(file: Path, found: int, newest: int) -> None:
    if found > newest:
        raise UserError(f"{file} has format {found}, and this release reads up to {newest}. Update MSVCL.")
