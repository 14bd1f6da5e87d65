"""From what the user names (files, folders, ZIPs, tables) to one header or one reason for each file."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO
from zipfile import ZipFile, ZipInfo

from msvcl_core.dicom.elements import looks_like_dicom, read_dicom
from msvcl_core.dicom.header import describe
from msvcl_core.errors import UnreadableImage, UnsuitableImage, UserError
from msvcl_core.exam.findings import ImageResult, Status
from msvcl_core.exam.image import ImageInfo
from msvcl_core.files import (
    MAX_UNPACKED_BYTES,
    MAX_ZIP_MEMBERS,
    explaining_read_errors,
    member_path,
    open_input,
    require_pixel_limit,
)
from msvcl_core.tables.images import IMAGE_TABLE, read_image_table

Entry = ImageInfo | ImageResult
Reader = Callable[[Path], Entry]

_A_ZIP = "A ZIP inside a ZIP or a table. Unpack it first."
_NO_FILE = "A broken link, or no ordinary file."
_IMAGE_SUFFIXES = (".dcm", ".dicom", ".dic", ".ima", ".img", ".png", ".jpg", ".jpeg", ".zip")


def read_header(path: Path) -> ImageInfo:
    """Raises UnreadableImage, or UnsuitableImage for a sound file that is no image."""
    with open_input(path) as stream:
        return _header(stream, path, None, os.fstat(stream.fileno()).st_size)


def read_entry(path: Path) -> Entry:
    try:
        return read_header(path)
    except (UnreadableImage, UnsuitableImage) as error:
        return refused(path, error)


def refused(source: Path | ImageInfo, error: UserError) -> ImageResult:
    status = Status.SKIPPED if isinstance(error, UnsuitableImage) else Status.FAILED
    if isinstance(source, Path):
        return ImageResult(path=source, status=status, reason=str(error))
    return ImageResult(
        path=source.path, status=status, reason=str(error), uid=source.uid, side=source.side, view=source.view
    )


def scan(paths: Iterable[Path], split: str | None = None, read: Reader = read_entry) -> Iterator[Entry]:
    """`split` picks among a table's rows. `read` is called once for each file on disk, so it can cache."""
    seen: set[str] = set()
    for path in paths:
        for entry in _folder(path, split, read, set()) if path.is_dir() else _named(path, split, read):
            key = os.path.abspath(entry.path)  # noqa: PTH100 - resolve() costs a system call for each part
            if key not in seen:
                seen.add(key)
                yield entry


def _named(path: Path, split: str | None, read: Reader) -> Iterator[Entry]:
    if path.suffix.lower() == ".csv":
        yield from _table(path, split, read)
    elif path.name.upper() == "DICOMDIR" and path.exists():
        # Its files lie below it, and a CD's file names often differ in case from those that it lists.
        yield from _folder(path.parent, split, read, set())
    elif path.exists() and not path.is_file():
        yield refused(path, UnreadableImage(_NO_FILE))
    else:
        yield from _file(path, read)


def _folder(folder: Path, split: str | None, read: Reader, visited: set[Path]) -> Iterator[Entry]:
    if (real := folder.resolve()) in visited:  # links can form a loop
        return
    visited.add(real)
    try:
        with os.scandir(folder) as listing:
            children = sorted((not _is_file(child), child.name) for child in listing)
    except OSError as error:
        yield refused(folder, UnreadableImage(f"The folder cannot be read: {error.strerror}."))
        return
    listed = set()
    if (False, IMAGE_TABLE) in children:
        for entry in _table(folder / IMAGE_TABLE, split, read):
            listed.add(entry.path)
            yield entry
        if split:
            return
    for not_a_file, name in children:
        child = folder / name
        if not_a_file and child.is_dir():
            yield from (e for e in _folder(child, split, read, visited) if not _among(e.path, listed))
        elif not_a_file:
            yield refused(child, UnreadableImage(_NO_FILE))
        elif name != IMAGE_TABLE and not _among(child, listed):
            yield from _file(child, read)


def _is_file(child: os.DirEntry[str]) -> bool:
    try:
        return child.is_file()
    except OSError:  # a link that leads to itself
        return False


def _among(path: Path, listed: set[Path]) -> bool:
    return bool(listed) and path.resolve() in listed


def _table(path: Path, split: str | None, read: Reader) -> Iterator[Entry]:
    try:
        rows = read_image_table(path)
    except UserError as error:
        yield refused(path, error)
        return
    for row in rows:
        if split and row.split != split:
            continue
        entry = read(row.path)
        if row.problems:
            yield refused(row.path, UnreadableImage(f"Row {row.number} of {path.name}: {row.problems[0]}"))
        elif isinstance(entry, ImageInfo):
            yield row.over(entry)
        else:
            yield entry


def _file(path: Path, read: Reader) -> Iterator[Entry]:
    entry = read(path)
    if isinstance(entry, ImageResult) and entry.reason == _A_ZIP:
        yield from _zip(path)
    else:
        yield entry


def _zip(path: Path) -> Iterator[Entry]:
    """Members are read in place, so no copy of a patient's images is left behind."""
    try:
        with explaining_read_errors(), ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if len(members) > MAX_ZIP_MEMBERS or sum(m.file_size for m in members) > MAX_UNPACKED_BYTES:
                raise UnreadableImage(
                    f"The ZIP is past the limit of {MAX_UNPACKED_BYTES >> 30} GiB unpacked or "
                    f"{MAX_ZIP_MEMBERS:,} files. Unpack it, and open the folder."
                )
            if any(member.flag_bits & 1 for member in members):
                raise UnreadableImage("The ZIP has a password. Unpack it, and open the folder.")
            for member in sorted(members, key=lambda member: member.filename):
                yield _member(archive, path, member)
    except UnreadableImage as error:
        yield refused(path, error)


def _member(archive: ZipFile, archive_path: Path, member: ZipInfo) -> Entry:
    path = member_path(archive_path, member.filename)
    try:
        with explaining_read_errors(), archive.open(member) as stream:
            return _header(stream, path, (archive_path, member.filename), member.file_size)
    except (UnreadableImage, UnsuitableImage) as error:
        return refused(path, error)


def _header(stream: IO[bytes], path: Path, zipped: tuple[Path, str] | None, file_bytes: int) -> ImageInfo:
    start = stream.read(132)
    if looks_like_dicom(start):
        image = describe(read_dicom(stream, start), path, zipped, file_bytes)
        require_pixel_limit(image.rows, image.columns)
        return image
    if start.startswith((b"\x89PNG", b"\xff\xd8\xff")):
        from msvcl_core.pictures import describe_picture

        return describe_picture(stream, path, zipped)
    suffix = path.suffix.lower()
    if path.name.startswith(".") or (suffix[1:2].isalpha() and suffix not in _IMAGE_SUFFIXES):
        raise UnsuitableImage("Not a DICOM, PNG or JPEG file.")
    if start.startswith(b"PK"):
        raise UnsuitableImage(_A_ZIP)
    if not start:
        raise UnreadableImage("The file is empty. Export or copy it again.")
    raise UnreadableImage("Not a DICOM, PNG or JPEG file. If it should be, export or copy it again.")
