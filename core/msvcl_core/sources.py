"""From what the user names (files, folders, ZIPs, tables) to one header or one reason for each file."""

import os
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import IO
from zipfile import ZipFile, ZipInfo

from msvcl_core.dicom.file import looks_like_dicom, salvage_dicom
from msvcl_core.dicom.header import describe
from msvcl_core.errors import FileContent, UnreadableImage, UnsuitableImage, UserError
from msvcl_core.exam.findings import ImageResult, Status
from msvcl_core.exam.image import ImageInfo
from msvcl_core.files import (
    MAX_UNPACKED_BYTES,
    MAX_ZIP_MEMBERS,
    InputFile,
    explaining_zip_errors,
    member_path,
    open_input,
)
from msvcl_core.folders import NO_ORDINARY_FILE, walk
from msvcl_core.tables.images import IMAGE_TABLE, TABLE_SUFFIXES, read_image_table

ListedFile = ImageInfo | ImageResult
HeaderReader = Callable[[str], ListedFile]

_IMAGE_SUFFIXES = (".dcm", ".dicom", ".dic", ".ima", ".img", ".png", ".jpg", ".jpeg", ".zip")


def read_header(path: Path) -> ImageInfo:
    """Raises UnreadableImage, or UnsuitableImage for a sound file that is no image."""
    with open_input(path) as stream:
        status = os.fstat(stream.fileno())
        return _header(stream, InputFile(path, status.st_size, status.st_mtime_ns))


def read_entry(file: Path | str) -> ListedFile:
    path = Path(file)
    try:
        return read_header(path)
    except (UnreadableImage, UnsuitableImage) as error:
        return refused(path, error)


def refused(source: Path | ImageInfo, error: UserError) -> ImageResult:
    status = Status.SKIPPED if isinstance(error, UnsuitableImage) else Status.FAILED
    if isinstance(source, Path):
        content = error.content if isinstance(error, UnsuitableImage) else None
        return ImageResult(path=source, status=status, reason=str(error), content=content)
    return ImageResult(
        path=source.path,
        status=status,
        reason=str(error),
        uid=source.uid,
        image_id=source.id,
        side=source.side,
        view=source.view,
    )


def scan(
    paths: Iterable[Path], split: str | None = None, read: HeaderReader = read_entry
) -> Iterator[ListedFile]:
    """`split` picks among a table's rows. `read` is called once for each file on disk, so it can cache."""
    named = list(paths)
    entries = (entry for path in named for entry in _named(path, split, read))
    return _once_each(entries, set()) if len(named) > 1 else entries


def _once_each(entries: Iterable[ListedFile], seen: set[str]) -> Iterator[ListedFile]:
    for entry in entries:
        if (key := os.path.abspath(entry.path)) not in seen:  # noqa: PTH100 - resolve() is far slower
            seen.add(key)
            yield entry


def _named(path: Path, split: str | None, read: HeaderReader) -> Iterable[ListedFile]:
    if path.is_dir():
        return _folder(path, split, read)
    if path.suffix.lower() in TABLE_SUFFIXES:
        return _once_each(_table(path, split, read), set())
    if path.name.upper() == "DICOMDIR" and path.exists():
        # Its files lie below it, and a CD's file names often differ in case from those that it lists.
        return _folder(path.parent, split, read)
    if path.exists() and not path.is_file():
        return [refused(path, UnreadableImage(NO_ORDINARY_FILE))]
    return _file(str(path), read)


def _folder(root: Path, split: str | None, read: HeaderReader) -> Iterator[ListedFile]:
    """A table speaks for the files that it lists. With a `split`, it speaks for all below it."""
    listed: set[str] = set()
    for folder in walk(root):
        tables = [file for file in folder.files if file.name.lower() == IMAGE_TABLE][-1:]
        for table in tables:
            yield from _once_each(_table(Path(table.path), split, read), listed)
        if tables and split:
            folder.subfolders.clear()
            continue
        found = (entry for file in folder.files if file not in tables for entry in _file(file.path, read))
        others = chain(found, (refused(path, UnreadableImage(why)) for path, why in folder.unreadable))
        yield from _once_each(others, listed) if listed else others


def _table(path: Path, split: str | None, read: HeaderReader) -> Iterator[ListedFile]:
    try:
        rows = read_image_table(path)
    except UserError as error:
        yield refused(path, error)
        return
    for row in rows:
        if split and row.split != split:
            continue
        entry = read(str(row.path))
        if row.problems:
            yield refused(row.path, UnreadableImage(f"Row {row.number} of {path.name}: {row.problems[0]}"))
        elif isinstance(entry, ImageInfo):
            yield row.over(entry)
        else:
            yield entry


def _file(path: str, read: HeaderReader) -> Iterable[ListedFile]:
    entry = read(path)
    return (
        _zip(entry.path) if isinstance(entry, ImageResult) and entry.content is FileContent.ZIP else (entry,)
    )


def _zip(path: Path) -> Iterator[ListedFile]:
    """Members are read in place, so no copy of a patient's images is left behind."""
    try:
        with explaining_zip_errors(), ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.filename.endswith("/")]
            if not members:
                raise UnreadableImage("The ZIP holds no files.")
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


def _member(archive: ZipFile, archive_path: Path, member: ZipInfo) -> ListedFile:
    path = member_path(archive_path, member.filename)
    try:
        with explaining_zip_errors(), archive.open(member) as stream:
            return _header(
                stream,
                InputFile(path, member.file_size, _written_ns(member), (archive_path, member.filename)),
            )
    except (UnreadableImage, UnsuitableImage) as error:
        return refused(path, error)


def _written_ns(member: ZipInfo) -> int:
    try:
        return int(datetime(*member.date_time).timestamp()) * 10**9
    except ValueError:  # some programs write no date
        return 0


def _header(stream: IO[bytes], file: InputFile) -> ImageInfo:
    path, start = file.path, stream.read(132)
    if looks_like_dicom(start):
        return describe(salvage_dicom(stream), file)
    if start.startswith((b"\x89PNG", b"\xff\xd8\xff")):
        from msvcl_core.pictures import describe_picture

        return describe_picture(stream, file)
    suffix = path.suffix.lower()
    if path.name.startswith(".") or (suffix[1:2].isalpha() and suffix not in _IMAGE_SUFFIXES):
        raise UnsuitableImage("Not a DICOM, PNG or JPEG file.")
    if start.startswith(b"PK"):
        raise UnsuitableImage("A ZIP inside a ZIP or a table. Unpack it first.", FileContent.ZIP)
    if not start:
        raise UnreadableImage("The file is empty. Export or copy it again.")
    raise UnreadableImage("Not a DICOM, PNG or JPEG file. If it should be, export or copy it again.")
