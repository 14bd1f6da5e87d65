"""Opening an input file, on disk or inside a ZIP, and the limits on its size."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile

from msvcl_core.errors import UnreadableImage

MAX_PIXELS = 120_000_000  # the finest detectors give 28 million, and scanned films 40 million
MAX_UNPACKED_BYTES = 32 << 30  # a tomosynthesis exam with two priors takes about 10 GiB
MAX_ZIP_MEMBERS = 100_000
_SAMPLE_BYTES, _SAMPLE_STEP, _MOST_SAMPLES = 1 << 14, 1 << 18, 128
_VARIED = 128  # different bytes in one sample: tissue or compressed data, and not air or lettering


@dataclass(frozen=True)
class InputFile:
    path: Path  # inside a ZIP: the ZIP's path, then the member's
    size: int
    written_ns: int
    zipped: tuple[Path, str] | None = None  # the ZIP and the member's name


def sample_digest(stream: IO[bytes], start: int, length: int) -> str:
    """Tells images apart from a few kilobytes. It stops at the first tissue, as a ZIP cannot skip ahead."""
    digest = sha256()
    step = min(_SAMPLE_STEP, max(_SAMPLE_BYTES, length // 16))  # a small image's first sample may be all air
    for offset in range(0, length, step)[:_MOST_SAMPLES]:
        stream.seek(start + offset)
        sample = stream.read(min(_SAMPLE_BYTES, length - offset))
        digest.update(sample)
        absent = bytes(range(256)).translate(None, sample)
        if not sample or 256 - len(absent) >= _VARIED:
            break
    return digest.hexdigest()[:24]


def require_pixel_limit(rows: int, columns: int) -> None:
    if rows * columns == 0:
        raise UnreadableImage("The header gives the image no size. Export it again.")
    if rows * columns > MAX_PIXELS:
        raise UnreadableImage(
            f"The header claims {columns} × {rows} pixels, past the limit of {MAX_PIXELS // 10**6} million. "
            "Export the image again."
        )


@contextmanager
def explaining_zip_errors() -> Iterator[None]:
    try:
        yield
    except (
        BadZipFile,
        zlib.error,
        LZMAError,
        OSError,
        EOFError,
        KeyError,
        ValueError,
        RuntimeError,
    ) as error:
        raise UnreadableImage("The ZIP is damaged or unsupported. Unpack it, or copy it again.") from error


@contextmanager
def open_input(path: Path, zipped: tuple[Path, str] | None = None) -> Iterator[IO[bytes]]:
    if zipped:
        with explaining_zip_errors(), ZipFile(zipped[0]) as archive, archive.open(zipped[1]) as stream:
            yield stream
        return
    try:
        with path.open("rb") as stream:
            yield stream
    except OSError as error:
        raise UnreadableImage(
            f"The file cannot be read: {error.strerror}. Check that it is there."
        ) from error


def member_path(archive: Path, name: str) -> Path:
    """What stands for a ZIP's member in lists and results. It never points outside the ZIP."""
    parts = PurePosixPath(name.replace("\\", "/").replace(":", "_").lstrip("/")).parts
    return archive.joinpath(*("__" if part == ".." else part for part in parts))


def find_zipped(path: Path) -> tuple[Path, str] | None:
    """The ZIP and member that a path stands for, if it stands for one."""
    archive = next((parent for parent in path.parents if parent.is_file()), None)
    if archive is None:
        return None
    with explaining_zip_errors(), ZipFile(archive) as opened:
        return next(((archive, n) for n in opened.namelist() if member_path(archive, n) == path), None)
