"""Where the product stores things, and which model is in use."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path
from pydantic import BaseModel

from msvcl_core.errors import UserError
from msvcl_core.records import AbsentFile, read_versioned
from msvcl_resources import STARTER_MODEL

ACTIVATIONS_FORMAT = 1
STARTER = "starter"


def home() -> Path:
    return Path(os.environ.get("MSVCL_HOME") or user_data_path("msvcl", appauthor=False))


def private_home() -> Path:
    """Made if need be, and closed to other users: it will name patients. Raises OSError or UserError."""
    folder = home()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if _is_open_to_others(folder) and not folder.stat().st_mode & stat.S_ISVTX:  # shared on purpose, as /tmp
        with suppress(OSError):
            folder.chmod(0o700)
    if _is_open_to_others(folder):
        raise UserError(
            f"Other users can open {folder}, and it cannot be closed to them. "
            "Set MSVCL_HOME to a folder of your own."
        )
    return folder


def _is_open_to_others(folder: Path) -> bool:
    """Windows keeps rights in lists that a mode does not show."""
    return sys.platform != "win32" and bool(folder.stat().st_mode & 0o077)


def models_folder() -> Path:
    return home() / "models"


def activations_file() -> Path:
    return models_folder() / "active.json"


class _Activations(BaseModel):
    models: list[str]


def activations() -> list[Path]:
    """The starter model, then each one that a person has activated and not rolled back."""
    remedy = "Delete it, then activate a model again."
    try:
        names = read_versioned(activations_file(), _Activations, ACTIVATIONS_FORMAT, remedy).models
    except AbsentFile:
        names = []
    return [STARTER_MODEL, *(STARTER_MODEL if name == STARTER else models_folder() / name for name in names)]


def active_model() -> Path:
    return activations()[-1]
