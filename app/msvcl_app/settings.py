"""What the window remembers between runs."""

import os
from pathlib import Path
from typing import ClassVar

from psygnal import SignalGroupDescriptor
from pydantic import ConfigDict

from msvcl_app.durable import Stored
from msvcl_core.errors import UserError
from msvcl_core.home import home

RECENT_FOLDERS = 8


class Settings(Stored):
    """Each field emits when it changes. The window saves them a moment later."""

    model_config = ConfigDict(frozen=False, validate_assignment=True)
    events: ClassVar[SignalGroupDescriptor] = SignalGroupDescriptor()

    reader: str = os.environ.get("USER") or os.environ.get("USERNAME", "")
    hide_identity: bool = False
    hold_back_marks: bool = False
    analyse_in_background: bool = True
    linked: bool = True
    two_monitors: bool = False
    sort_by_score: bool = False
    show_worklist: bool = True
    show_panel: bool = True
    screen_px_per_mm: float | None = None  # from the calibration ruler, in device pixels
    thresholds: dict[str, float] = {}  # by model version, where the reader has moved the slider
    recent: list[str] = []  # as file URIs, which hold any name
    geometry: str = ""
    worklist_px: int = 0
    panel_px: int = 0

    def keep(self) -> None:
        try:
            self.save(settings_file())
        except OSError as error:
            raise UserError(f"{settings_file()} cannot be written ({error.strerror}).") from error

    def remember(self, folder: Path) -> None:
        uri = folder.as_uri()
        self.recent = [uri, *(other for other in self.recent if other != uri)][:RECENT_FOLDERS]


def settings_file() -> Path:
    return home() / "settings.json"
