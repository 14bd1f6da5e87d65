"""The list of files that a PACS sent. The files are the truth, and the list is only quicker to read."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from msvcl_app.store.codec import from_json, to_json
from msvcl_app.store.database import Database
from msvcl_app.store.errors import DamagedRecord
from msvcl_core.exam.findings import Status
from msvcl_core.exam.image import ImageInfo
from msvcl_core.home import home
from msvcl_core.sources import ListedFile, read_entry


def received_folder() -> Path:
    """It has a folder for each study."""
    return home().absolute() / "received"


class Received:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, entries: Iterable[ListedFile]) -> None:
        """Puts images on the worklist of any window, now or later."""
        for entry in entries:
            self._database.run(
                "INSERT OR REPLACE INTO received (path, header) VALUES (?, ?)",
                os.fsencode(entry.path),
                to_json(entry) if isinstance(entry, ImageInfo) else None,
            )

    def studies_after(self, number: int) -> tuple[list[Path], int]:
        """The folders that have gained a file since, the latest last, and the number to ask with next."""
        rows = self._database.run(
            "SELECT id, path FROM received WHERE id > ? AND header NOT NULL AND +retired_patient IS NULL "
            "ORDER BY id DESC",
            number,
        )
        return _folders(path for _, path in rows)[::-1], rows[0][0] if rows else number

    def images_in(self, study: Path) -> list[ImageInfo]:
        """Those whose files are still there."""
        rows = self._database.run(
            "SELECT path, header FROM received WHERE path > ? AND path < ? AND header NOT NULL",
            *_inside(study),
        )
        entries = (_entry(os.fsdecode(path), header) for path, header in rows if not _is_gone(path))
        return [entry for entry in entries if isinstance(entry, ImageInfo)]

    def retire(self, images: Iterable[ImageInfo]) -> None:
        """They are listed again only for their patient, or with a new file of their study."""
        with self._database.transaction():
            for image in images:
                self._database.run(
                    "UPDATE received SET retired_patient = ? WHERE path = ?",
                    ascii(image.identity.patient_id),
                    os.fsencode(image.path),
                )

    def retired_studies(self, patient_id: str) -> list[Path]:
        rows = self._database.run("SELECT path FROM received WHERE retired_patient = ?", ascii(patient_id))
        return _folders(path for (path,) in rows)

    def match_files(self, going_on: Callable[[], bool]) -> None:
        """Slow. Drops the rows of deleted files, and adds those that a restore or a move has lost."""
        listed = {path for (path,) in self._database.run("SELECT path FROM received")}
        for path in takewhile(lambda _: going_on(), filter(_is_gone, listed)):
            self._database.run("DELETE FROM received WHERE path = ?", path)
        unlisted = [file for file in received_folder().glob("*/*.dcm") if os.fsencode(file) not in listed]
        unlisted.sort(key=lambda file: (file.parent.stat().st_mtime_ns, file))
        entries = map(read_entry, takewhile(lambda _: going_on(), unlisted))
        # One that cannot be read just now gets no row, so it is tried again.
        self.add(each for each in entries if isinstance(each, ImageInfo) or each.status is not Status.FAILED)


def _entry(path: str, header: str) -> ListedFile:
    with suppress(DamagedRecord):
        return from_json(ImageInfo, header)
    return read_entry(path)


def _is_gone(path: bytes) -> bool:
    return not os.path.lexists(path)


def _folders(paths: Iterable[bytes]) -> list[Path]:
    return [Path(os.fsdecode(folder)) for folder in dict.fromkeys(map(os.path.dirname, paths))]


def _inside(folder: Path) -> tuple[bytes, bytes]:
    """Every path in it lies between these two."""
    return os.fsencode(f"{folder}{os.sep}"), os.fsencode(f"{folder}{chr(ord(os.sep) + 1)}")
