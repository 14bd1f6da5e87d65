"""Headers that have been read before."""

import os
import pickle
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from io import BytesIO
from pathlib import Path
from typing import Any

from msvcl_app.store.database import Database
from msvcl_core.errors import UserError
from msvcl_core.exam.identity import Identity
from msvcl_core.exam.image import ImageInfo
from msvcl_core.sources import ListedFile, read_entry, scan

FileStamp = tuple[int, int] | None
Listing = dict[str, tuple[FileStamp, ImageInfo]]

# Raise the number when the header reader changes what it finds: listings are then read afresh.
_RELEASE = " ".join(["3", *(field.name for kind in (ImageInfo, Identity) for field in fields(kind))])


def file_stamp(path: Path | str) -> FileStamp:
    try:
        status = os.stat(path)  # noqa: PTH116 - a Path costs more than the call
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


class Headers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def scan(self, root: Path) -> Iterator[ListedFile]:
        """Like `sources.scan`, but reads only the files that are new or changed since the last listing."""
        before = self._load(root)
        now: Listing = {}

        def read(name: str) -> ListedFile:
            stamp, known = file_stamp(name), before.get(name)
            if known and known[0] == stamp:
                now[name] = known
                return known[1]
            entry = read_entry(name)
            if isinstance(entry, ImageInfo):
                now[name] = stamp, entry
            return entry

        yield from scan([root], read=read)
        if now != before:
            with suppress(UserError):  # with a full disk, exams still open
                self._database.run(
                    "INSERT OR REPLACE INTO listings VALUES (?, ?, ?)",
                    os.fsencode(root),
                    _RELEASE,
                    pickle.dumps(now),
                )

    def _load(self, root: Path) -> Listing:
        rows = self._database.run(
            "SELECT headers FROM listings WHERE root = ? AND release = ?", os.fsencode(root), _RELEASE
        )
        try:
            return dict(_HeaderUnpickler(BytesIO(rows[0][0])).load()) if rows else {}
        except Exception:  # a damaged pickle can raise anything, and the files can be read again
            return {}


class _HeaderUnpickler(pickle.Unpickler):
    """Pickle loads several times faster than JSON. This one builds header values, and runs nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        if (
            module in (ImageInfo.__module__, Identity.__module__, "datetime", Path.__module__)
            and name.isidentifier()
        ):
            found = super().find_class(module, name)
            if isinstance(found, type):
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is no part of a header")
