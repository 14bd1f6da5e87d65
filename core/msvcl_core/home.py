"""Where the product stores things, and which model is in use."""

import os
from pathlib import Path

from platformdirs import user_data_path

from msvcl_resources import STARTER_MODEL


def home() -> Path:
    return Path(os.environ.get("MSVCL_HOME") or user_data_path("msvcl", appauthor=False))


def active_model() -> Path:
    return STARTER_MODEL
