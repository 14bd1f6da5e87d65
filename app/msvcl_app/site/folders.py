"""Where the site keeps what it trains with. The paths are absolute, since they go to other processes."""

from pathlib import Path

from msvcl_core.home import home


def site_folder() -> Path:
    return home().absolute() / "site"


def pictures_folder() -> Path:
    """The exported images, which all runs and tests share."""
    return site_folder() / "pictures"
