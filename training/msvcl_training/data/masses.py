"""`masses.csv` and review tables: one row a box."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msvcl_core.exam.geometry import Box
from msvcl_core.tables.cells import one_of, whole
from msvcl_core.tables.images import parse_birads, parse_malignant
from msvcl_core.tables.paths import FileFinder
from msvcl_core.tables.sheet import SheetRow, read_sheet
from msvcl_training.data.files import is_review
from msvcl_training.data.problems import Place, Problems
from msvcl_training.samples import LabelledGroup, LabelledMass, Verdict

LABELS = ("lesion", "birads", "pathology", "shape", "margins")
CORNERS = ("x0", "y0", "x1", "y1")

_verdict = one_of(
    {Verdict.MASS: "mass yes", Verdict.NOT_A_MASS: "notamass nomass no", Verdict.UNSURE: "unsure"},
    "Write mass, not a mass or unsure.",
)


@dataclass(frozen=True)
class BoxLabel:
    place: Place
    path: Path
    finding: LabelledMass | LabelledGroup
    drawn_on: tuple[float, float] | None = None  # width and height of the picture, where the file says
    verdict: Verdict | None = None  # in a review of masses

    @property
    def is_review(self) -> bool:
        return bool(self.finding.verdict if isinstance(self.finding, LabelledGroup) else self.verdict)


def read_mass_table(table: Path, problems: Problems) -> list[BoxLabel]:
    files, labels = FileFinder(table.parent), []
    required = ["path", *CORNERS, "verdict"] if is_review(table) else ["path", *CORNERS]
    for row in read_sheet(table, required=required, optional=LABELS, numeric=CORNERS):
        place = Place(table, row.number)
        box, verdict = box_in(row, required), row.value("verdict", _verdict)
        if box and (verdict or not is_review(table)):
            mass = labelled_mass(box, row)
            labels.append(BoxLabel(place, files.find(row.text("path")), mass, verdict=verdict))
        problems.error(place, *row.problems)
    return labels


def box_in(row: SheetRow, required: Sequence[str]) -> Box | None:
    """None, with a problem on the row, unless the row is complete."""
    if empty := [column for column in required if not row.text(column)]:
        row.problems.append(f"Nothing is in {', '.join(empty)}. Complete the row, or delete it.")
    corners = [value for column in CORNERS if (value := row.quantity(column, "px")) is not None]
    return Box(*corners) if len(corners) == len(CORNERS) and not empty else None


def labelled_mass(box: Box, row: SheetRow) -> LabelledMass:
    return LabelledMass(
        box=box,
        lesion=whole(row.text("lesion")).casefold(),
        birads=row.value("birads", parse_birads) or "",
        malignant=row.value("pathology", parse_malignant),
        shape=row.text("shape").casefold(),
        margins=row.text("margins").casefold(),
    )
