"""Settings and other values that are stored in JSON files."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from msvcl_core.errors import UserError, require_format

Loaded = TypeVar("Loaded", bound=BaseModel)


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class AbsentFile(UserError):
    """For a caller to whom no file means the defaults."""


class _Versioned(BaseModel):
    format: int = 1


def read_versioned(file: Path, kind: type[Loaded], newest_format: int, remedy: str) -> Loaded:
    """Raises UserError. The format is checked first, so that a newer file is not called damaged."""
    try:
        text = file.read_text("utf-8-sig")
        require_format(file, _Versioned.model_validate_json(text).format, newest_format)
        return kind.model_validate_json(text)
    except OSError as error:
        failure = AbsentFile if isinstance(error, FileNotFoundError | NotADirectoryError) else UserError
        raise failure(f"{file} cannot be read ({error.strerror}). {remedy}") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{file} is damaged, or is not UTF-8 text. {remedy}") from error
    except ValidationError as error:
        raise UserError(f"{file} is damaged or not valid. {first_problem(error)} {remedy}") from error


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = " ".join(f"#{part + 1}" if isinstance(part, int) else part for part in problem["loc"])
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{place}: {message}." if place else f"{message}."
