"""The images of a data set, while their labels are being gathered."""

import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from msvcl_core.errors import UnreadableImage, UnsuitableImage, UserError
from msvcl_core.exam.findings import DensityCategory
from msvcl_core.exam.image import ImageInfo
from msvcl_core.sources import read_header
from msvcl_core.splits import Split
from msvcl_core.tables.images import IMAGE_TABLE, ImageRow, read_image_table
from msvcl_training.data.files import PICTURE_SUFFIXES, DataFiles
from msvcl_training.data.problems import Place, Problems
from msvcl_training.samples import LabelledGroup, LabelledMass, Sample, Verdict

K = TypeVar("K", bound=Hashable)


@dataclass(kw_only=True, eq=False)
class Entry:
    place: Place
    header: ImageInfo
    image: ImageInfo  # the header, overlaid with the table's row
    source: str
    named: str = ""  # the patient, where a table names one
    listed: bool = False
    bad_cells: bool = False  # already reported, so what follows from them is not
    split: Split | None = None
    annotated: bool | None = None
    density: DensityCategory | None = None
    landmarks: Path | None = None
    masses: list[tuple[Place, LabelledMass]] = field(default_factory=list)
    review: list[tuple[Verdict, LabelledMass]] = field(default_factory=list)
    places: list[tuple[Place, LabelledGroup]] = field(default_factory=list)
    has_group_table: bool = False  # its data set has one
    groups_reviewed: bool = False
    breast_malignant: bool | None = None
    breast_birads: str = ""

    @property
    def labelled(self) -> bool:
        of_the_breast = self.breast_birads or self.breast_malignant is not None
        return bool(
            self.annotated or self.masses or self.places or self.density or self.landmarks or of_the_breast
        )

    @property
    def read_as_negative(self) -> bool:
        return self.breast_birads == "1" and not self.breast_malignant

    @property
    def is_picture(self) -> bool:
        return not self.header.sop_class and self.header.uid == str(self.header.path)

    def sample(self) -> Sample:
        assert self.split is not None
        annotated = (bool(self.masses) or self.read_as_negative) if self.annotated is None else self.annotated
        has_groups = any(group.verdict is None for _, group in self.places)
        return Sample(
            image=self.image,
            source=self.source,
            split=self.split,
            annotated=annotated,
            masses=tuple(mass for _, mass in self.masses),
            density=self.density,
            landmarks=self.landmarks,
            breast_malignant=self.breast_malignant,
            breast_birads=self.breast_birads,
            review=tuple(self.review),
            places=tuple(group for _, group in self.places),
            # Boxes round masses alone do not say that anyone looked for calcifications.
            groups_annotated=has_groups
            or (self.has_group_table and bool(self.annotated or self.read_as_negative)),
            groups_reviewed=self.groups_reviewed,
        )


class Entries:
    """Images by their real path. None stands for a file whose problem is already on record."""

    def __init__(self, problems: Problems) -> None:
        self.by_path: dict[Path, Entry | None] = {}
        self.table_folders: set[Path] = set()
        self._problems = problems
        self._listed_at: dict[Path, Place] = {}
        self._sources: dict[Path, str] = {}

    def found(self) -> list[Entry]:
        return [entry for entry in self.by_path.values() if entry]

    def add_table(self, table: Path) -> None:
        self.table_folders.add(table.parent)
        try:
            rows = read_image_table(table)
        except UserError as error:
            self._problems.error(Place(table), without_path(error, table))
            return
        source = self._source(table.parent)
        for row in rows:
            self._add_row(Place(table, row.number), row, source)

    def add_loose(self, files: DataFiles) -> None:
        """DICOM files that no table lists are unlabelled images."""
        masks = {entry.landmarks.resolve() for entry in self.found() if entry.landmarks}
        pictures: Counter[Path] = Counter()
        for real, (file, folder) in files.loose.items():
            if real in self.by_path or real in masks:
                continue
            if file.suffix.lower() in PICTURE_SUFFIXES:
                pictures[file.parent] += 1
            else:
                self.add_file(file, folder)
        for folder, count in pictures.items():
            self._problems.note(
                Place(folder),
                f"{count} PNG or JPEG files are left out. List them in an {IMAGE_TABLE} to use them.",
            )

    def add_file(self, file: Path, folder: Path) -> Entry | None:
        entry = None
        try:
            header = read_header(file)
            entry = Entry(place=Place(file), header=header, image=header, source=self._source(folder))
        except (UnreadableImage, UnsuitableImage) as error:
            self._problems.note(Place(file), f"Left out. {without_path(error, file)}")
        self.by_path[file.resolve()] = entry
        return entry

    def _add_row(self, place: Place, row: ImageRow, source: str) -> None:
        self._problems.error(place, *row.problems)
        if row.path == place.file.parent:  # an empty cell, which is among the row's problems
            return
        if not is_file(row.path):
            self._problems.error(
                place, f"The image {row.path} is missing. Correct the path, or delete the row."
            )
            self.by_path[row.path.absolute()] = None
            return
        real = row.path.resolve()
        if first := self._listed_at.get(real):
            self._problems.error(place, f"{row.path.name} is a duplicate of {first}. Delete one row.")
            return
        self._listed_at[real], self.by_path[real] = place, None
        try:
            header = read_header(row.path)
        except (UnreadableImage, UnsuitableImage) as error:
            self._problems.error(place, f"{row.path}: {without_path(error, row.path)}")
            return
        self.by_path[real] = Entry(
            place=place,
            header=header,
            image=row.over(header),
            source=source,
            named=row.patient,
            listed=True,
            bad_cells=bool(row.problems),
            split=row.split,
            annotated=row.annotated,
            density=row.density,
            landmarks=row.landmarks,
            breast_malignant=row.breast_malignant,
            breast_birads=row.breast_birads,
        )

    def _source(self, folder: Path) -> str:
        """A data set is named after its folder, with a number where two folders share a name."""
        real = folder.resolve()
        if real not in self._sources:
            namesakes = sum(other.name == real.name for other in self._sources)
            self._sources[real] = f"{real.name} ({namesakes + 1})" if namesakes else real.name
        return self._sources[real]


def grouped(entries: Iterable[Entry], key: Callable[[Entry], K]) -> dict[K, list[Entry]]:
    groups: dict[K, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(key(entry), []).append(entry)
    return groups


def is_file(path: Path) -> bool:
    """Also for text that cannot be a path, such as one that is too long."""
    return os.path.isfile(path)  # noqa: PTH113


def without_path(error: UserError, path: Path) -> str:
    """A problem's place already names the file."""
    text = str(error).removeprefix(f"{path}: ")
    return f"It {text.removeprefix(f'{path} ')}" if text.startswith(f"{path} ") else text
