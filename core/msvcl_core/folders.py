"""Walking a tree of folders, however deep it is and wherever its links lead."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

NO_ORDINARY_FILE = "A broken link, or no ordinary file."


@dataclass(frozen=True)
class Folder:
    """Paths are text here: with cached headers, making a Path would be a third of a listing's work."""

    real_path: str
    files: list[os.DirEntry[str]] = field(default_factory=list)  # by name
    subfolders: list[os.DirEntry[str]] = field(default_factory=list)  # remove one, and it is not entered
    unreadable: list[tuple[Path, str]] = field(default_factory=list)  # it or its children, each with why


def walk(root: Path) -> Iterator[Folder]:
    """Each folder once, before those inside it. Links are followed, but never to a folder above them."""
    waiting, seen = [(str(root), os.path.realpath(root))], set()
    while waiting:
        path, real_path = waiting.pop()
        if real_path in seen:
            continue
        seen.add(real_path)
        folder = _listed(path, real_path)
        yield folder
        for child in reversed(folder.subfolders):
            if child.is_symlink() or os.name == "nt":  # where a junction is no link to Python
                if not Path(real_path).is_relative_to(target := os.path.realpath(child)):
                    waiting.append((child.path, target))
            else:
                waiting.append((child.path, real_path + os.sep + child.name))


def _listed(path: str, real_path: str) -> Folder:
    folder = Folder(real_path)
    try:
        with os.scandir(path) as listing:
            children = sorted(listing, key=lambda child: child.name)
    except OSError as error:
        children = []
        folder.unreadable.append((Path(path), f"The folder cannot be read: {error.strerror}."))
    for child in children:
        try:
            group = folder.files if child.is_file() else folder.subfolders if child.is_dir() else None
        except OSError:  # a link that leads to itself
            group = None
        if group is None:
            folder.unreadable.append((Path(child.path), NO_ORDINARY_FILE))
        else:
            group.append(child)
    return folder
