"""What the window remembers between runs."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from msvcl_core.errors import UserError
from msvcl_core.home import home

FORMAT = 1
RECENT_FOLDERS = 8


class Settings(BaseModel):
    model_config = ConfigDict(validate_assignment=True)

    format: int = FORMAT
    reader: str = ""
    hide_identity: bool = False
    hold_back_marks: bool = False
    analyse_in_background: bool = True
    linked: bool = True
    two_monitors: bool = False
    sort_by_score: bool = False
    show_worklist: bool = True
    show_panel: bool = True
    screen_px_per_mm: float | None = None  # from the calibration ruler, in device pixels
    recent: list[str] = []  # as file URIs, which hold any name
    geometry: str = ""
    worklist_px: int = 0
    panel_px: int = 0

    @classmethod
    def load(cls) -> "Settings":
        """A missing or damaged file gives the defaults: nothing in it is hard to set again."""
        try:
            settings = cls.model_validate_json(_file().read_bytes())
        except (FileNotFoundError, NotADirectoryError, ValidationError):
            return cls()
        if settings.format > FORMAT:
            raise UserError(
                f"{_file()} has format {settings.format}; this release reads up to {FORMAT}. Update MSVCL."
            )
        return settings

    def save(self) -> None:
        draft = _file().with_suffix(".new")
        try:
            draft.write_text(self.model_dump_json(indent=1), encoding="utf-8")
            draft.replace(_file())
        except OSError as error:
            raise UserError(f"{_file()} cannot be written ({error.strerror}). Check the disk.") from error

    def remember(self, folder: Path) -> None:
        uri = folder.as_uri()
        self.recent = [uri, *(other for other in self.recent if other != uri)][:RECENT_FOLDERS]


def _file() -> Path:
    return home() / "settings.json"
