"""The log of unexpected errors."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from traceback import extract_tb

from msvcl_core.errors import UserError
from msvcl_core.home import home, private_home

LOG_FILE = "errors.log"


def log_error(error: BaseException) -> Path:
    """Records where the error arose. Its message stays out, since that can quote a name or a file's path."""
    from importlib.metadata import version

    now = datetime.now().astimezone()
    lines = [f"{now:%Y-%m-%d %H:%M:%S %z} {type(error).__name__}, in MSVCL {version('msvcl')}"]
    for frame in extract_tb(error.__traceback__):
        lines.append(f"  {'/'.join(Path(frame.filename).parts[-3:])}:{frame.lineno} in {frame.name}")
    with suppress(OSError, UserError), (private_home() / LOG_FILE).open("a", encoding="utf-8") as log:
        log.write("\n".join(lines) + "\n")
    return home() / LOG_FILE


def unexpected(error: BaseException) -> UserError:
    return UserError(f"An unexpected error. Its details are in {log_error(error)}.")


def explained(error: Exception) -> UserError:
    """Any error, in words for the user."""
    if isinstance(error, UserError):
        return error
    if isinstance(error, OSError):
        return UserError(
            f"{error.filename or 'A file'} cannot be used: {error.strerror or error}. "
            "Check its folder, rights and free space."
        )
    return unexpected(error)
