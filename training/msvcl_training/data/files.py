"""Sorts the paths that a user gives into tables, box files and loose images."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from msvcl_core.folders import walk
from msvcl_core.tables.images import IMAGE_TABLE, TABLE_SUFFIXES
from msvcl_core.tables.paths import FileFinder
from msvcl_training.data.problems import Place, Problems

MASS_TABLE = "masses.csv"
GROUP_TABLE = "calcifications.csv"
COCO_FILE = "masses.json"
REVIEW_ENDING = ".review.csv"
PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg"}

_NO_IMAGE_SUFFIXES = {
    *(".csv", ".tsv", ".json", ".jsonl", ".txt", ".md", ".xlsx", ".xls", ".ods", ".pdf", ".html", ".xml"),
    *(".ini", ".db", ".log", ".zip", ".npy", ".npz", ".pt", ".safetensors"),
}


def is_review(file: Path) -> bool:
    return f".{file.name.lower()}".endswith(REVIEW_ENDING)


def is_group_table(file: Path) -> bool:
    return f".{file.name.lower()}".endswith(f".{GROUP_TABLE}")


@dataclass
class DataFiles:
    """Each file is there once, under its real path."""

    tables: dict[Path, Path] = field(default_factory=dict)
    boxes: dict[Path, Path] = field(default_factory=dict)
    loose: dict[Path, tuple[Path, Path]] = field(default_factory=dict)  # the file, and its data set's folder

    def add_labels(self, file: Path) -> None:
        """A table or box file, with its partner if that lies beside it."""
        beside = FileFinder(file.parent)
        if (
            file.suffix.lower() == ".json"
            or file.name.lower() == MASS_TABLE
            or is_review(file)
            or is_group_table(file)
        ):
            table, boxes = beside.find(IMAGE_TABLE), [file]
        else:
            table, boxes = file, [beside.find(MASS_TABLE), beside.find(COCO_FILE), beside.find(GROUP_TABLE)]
        if table.is_file():
            self.tables.setdefault(table.resolve(), table)
        for found in filter(Path.is_file, boxes):
            self.boxes.setdefault(found.resolve(), found)


def sort_files(paths: Iterable[Path], problems: Problems) -> DataFiles:
    files = DataFiles()
    for path in paths:
        if path.is_dir():
            _add_folder(path, files, problems)
        elif not path.exists():
            problems.error(Place(path), "There is no such file or folder. Check the path.")
        elif path.suffix.lower() in {*TABLE_SUFFIXES, ".json"}:
            files.add_labels(path)
        elif path.suffix.lower() in {".xlsx", ".xls", ".ods"}:
            problems.error(Place(path), f'This is a workbook. Save it as "CSV UTF-8", named {IMAGE_TABLE}.')
        else:
            files.loose.setdefault(path.resolve(), (path, path.parent))
    return files


def _add_folder(root: Path, files: DataFiles, problems: Problems) -> None:
    for folder in walk(root):
        folder.subfolders[:] = [child for child in folder.subfolders if not child.name.startswith(".")]
        for path, why in folder.unreadable:
            if _is_label_file(path) or _may_be_image(path):
                problems.error(Place(path), f"{why} Correct it, or move it away.")
        for child in folder.files:
            file = Path(child.path)
            if _is_label_file(file):
                files.add_labels(file)
            elif _may_be_image(file):
                real = file.resolve() if child.is_symlink() else Path(folder.real_path, child.name)
                files.loose.setdefault(real, (file, root))


def _is_label_file(file: Path) -> bool:
    known = (
        file.name.lower() in (IMAGE_TABLE, MASS_TABLE, COCO_FILE) or is_review(file) or is_group_table(file)
    )
    return known and not file.name.startswith(".")


def _may_be_image(file: Path) -> bool:
    other = file.suffix.lower() in _NO_IMAGE_SUFFIXES or file.name.upper() == "DICOMDIR"
    return not (other or file.name.startswith("."))
