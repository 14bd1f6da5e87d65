"""The folders that were opened last."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl

from msvcl_app.station.workstation import Workstation
from msvcl_app.window.commands import Option


def recent_folders(station: Workstation) -> Iterator[Option]:
    """A folder is often named after its patient, so hiding identity hides these too."""
    for uri in [] if station.settings.hide_identity else station.settings.recent:
        folder = Path(QUrl(uri).toLocalFile())
        yield Option(str(folder), partial(station.open_paths, [folder]))
