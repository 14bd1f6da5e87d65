"""Errors whose text is written for the user."""

from pathlib import Path


class UserError(Exception):
    """Names the file, the cause and the remedy. Commands and dialogs show it without a traceback."""


class UnreadableImage(UserError):
    """A file is damaged, foreign or implausible."""


class UnsuitableImage(UserError):
    """A file is sound, but the model was not made for it."""


def require_format(file: Path, found: int, newest: int) -> None:
    if found > newest:
        raise UserError(f"{file} has format {found}, and this release reads up to {newest}. Update MSVCL.")
