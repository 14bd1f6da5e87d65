"""Finding the file that a table names, also when the table was written on Windows."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class FileFinder:
    """Paths are relative to `folder`. Each folder is listed at most once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def find(self, text: str) -> Path:
        """The file, or where it should have been."""
        written = self.folder / text.replace("\\", "/")
        try:
            return written if written.exists() else self._search(PureWindowsPath(text)) or written
        except OSError:
            return written

    def _search(self, path: PureWindowsPath) -> Path | None:
        if not path.drive:
            return None if path.root else self._in_any_case(path.parts)
        # Another machine's drive: the longest end of the path that exists here.
        ends = (self._in_any_case(path.parts[start:]) for start in range(1, len(path.parts)))
        return next(filter(None, ends), None)

    def _in_any_case(self, parts: Sequence[str]) -> Path | None:
        found = self.folder
        for part in parts:
            matches = (
                [found / part] if (found / part).exists() else self._listing(found).get(_folded(part), [])
            )
            if len(matches) != 1:
                return None
            found = matches[0]
        return found

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            self._listings[folder] = {}
            for entry in folder.iterdir() if folder.is_dir() else ():
                self._listings[folder].setdefault(_folded(entry.name), []).append(entry)
        return self._listings[folder]
