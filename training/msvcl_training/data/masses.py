"""`masses.csv`: one row a box."""

from dataclasses import dataclass
from pathlib import Path

from msvcl_core.exam.geometry import Box
from msvcl_core.tables.cells import one_of, whole, word
from msvcl_core.tables.paths import FileFinder
from msvcl_core.tables.sheet import Row, read_sheet
from msvcl_training.data.problems import Place, Problems
from msvcl_training.samples import LabelledMass

LABELS = ("lesion", "birads", "pathology", "shape", "margins")
_CORNERS = ("x0", "y0", "x1", "y1")

_birads = one_of(
    {name: f"{word(name)} {word(f'birads {name}')}" for name in [*"0123456", "4A", "4B", "4C", "2-3"]},
    "Write 0 to 6, 4A, 4B, 4C or 2-3, or leave it empty.",
)
_malignant = one_of(
    {True: "malignant m cancer", False: "benign b benignwithoutcallback"},
    "Write benign or malignant, or leave it empty.",
)


@dataclass(frozen=True)
class BoxLabel:
    place: Place
    path: Path
    mass: LabelledMass
    drawn_on: tuple[float, float] | None = None  # width and height of the picture, where the file says


def read_mass_table(table: Path, problems: Problems) -> list[BoxLabel]:
    files, labels = FileFinder(table.parent), []
    for row in read_sheet(table, required=["path", *_CORNERS], optional=LABELS, numeric=_CORNERS):
        place = Place(table, row.number)
        if empty := [column for column in ("path", *_CORNERS) if not row.text(column)]:
            row.problems.append(f"Nothing is in {', '.join(empty)}. Complete the row, or delete it.")
        corners = [value for column in _CORNERS if (value := row.quantity(column, "px")) is not None]
        if len(corners) == len(_CORNERS) and not empty:
            labels.append(BoxLabel(place, files.find(row.text("path")), labelled_mass(Box(*corners), row)))
        problems.error(place, *row.problems)
    return labels


def labelled_mass(box: Box, row: Row) -> LabelledMass:
    return LabelledMass(
        box=box,
        lesion=whole(row.text("lesion")).casefold(),
        birads=row.value("birads", _birads) or "",
        malignant=row.value("pathology", _malignant),
        shape=row.text("shape").casefold(),
        margins=row.text("margins").casefold(),
    )
