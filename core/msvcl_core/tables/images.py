"""`images.csv`: one row an image. docs/data-format.md describes the columns."""

from dataclasses import dataclass, replace
from pathlib import Path

from msvcl_core.exam.findings import DensityCategory
from msvcl_core.exam.image import NO_ID, ImageInfo, Side, Spacing, View
from msvcl_core.splits import Split
from msvcl_core.tables.cells import one_of, word
from msvcl_core.tables.paths import FileFinder
from msvcl_core.tables.sheet import SheetRow, read_sheet

IMAGE_TABLE = "images.csv"
TABLE_SUFFIXES = (".csv", ".tsv")

_SPACING = ("row_mm", "col_mm")
_OPTIONAL = ("patient", "study", "side", "view", "domain", "density", "annotated", "split", "landmarks")
_OF_THE_BREAST = ("breast_pathology", "breast_birads")

_side = one_of({Side.LEFT: "l left lt", Side.RIGHT: "r right rt"}, "Write L or R, or leave it empty.")
_view = one_of(
    {
        View.CC: "cc craniocaudal",
        View.MLO: "mlo mediolateraloblique",
        View.OTHER: "other ml lm lmo fb sio iso xcc xccl xccm",
    },
    "Write CC, MLO or other.",
)
_density = one_of(
    {
        category: f"{category.lower()} acr{category.lower()} {n}"
        for n, category in enumerate(DensityCategory, 1)
    },
    "Write A, B, C or D, or leave it empty.",
)
_annotated = one_of({True: "yes y true t 1", False: "no n false f 0"}, "Write yes or no.")
parse_birads = one_of(
    {name: f"{word(name)} {word(f'birads {name}')}" for name in [*"0123456", "4A", "4B", "4C", "2-3"]},
    "Write 0 to 6, 4A, 4B, 4C or 2-3, or leave it empty.",
)
parse_malignant = one_of(
    {True: "malignant m cancer", False: "benign b benignwithoutcallback"},
    "Write benign or malignant, or leave it empty.",
)
_split = one_of(
    {Split.TRAIN: "train training", Split.VAL: "val valid validation", Split.TEST: "test testing"},
    "Write train, val or test.",
)


@dataclass(frozen=True, kw_only=True)
class ImageRow:
    """What is empty or None here, the table leaves to the file's header."""

    folder: Path  # of the table
    number: int  # as the spreadsheet shows it
    path: Path
    patient: str = ""
    study: str = ""
    side: Side | None = None
    view: View | None = None
    domain: str = ""
    spacing: Spacing | None = None
    density: DensityCategory | None = None
    annotated: bool | None = None
    split: Split | None = None
    landmarks: Path | None = None
    breast_malignant: bool | None = None
    breast_birads: str = ""
    problems: tuple[str, ...] = ()  # sentences about cells that could not be read

    def over(self, header: ImageInfo) -> ImageInfo:
        """The image as the table describes it, with the header supplying the rest."""
        own_study = f"{self.folder}|{self.study}"  # two tables may both have a patient 1
        placed = header.placed(self.side or header.side, self.view or header.view)
        overruled = header.side and header.view and (header.side, header.view) != (placed.side, placed.view)
        return replace(
            placed,
            id=NO_ID if overruled else header.id,  # a wrong position may be another image's
            patient=self.patient or header.patient,
            study=own_study if self.study or not header.study else header.study,
            vendor=self.domain or header.vendor,
            spacing=self.spacing or header.spacing,
        )


def read_image_table(path: Path) -> list[ImageRow]:
    """Raises UserError if the file is no such table. A bad cell only adds to its row's problems."""
    files, folder = FileFinder(path.parent), path.parent.resolve()
    rows = read_sheet(
        path, required=["path"], optional=_OPTIONAL + _OF_THE_BREAST + _SPACING, numeric=_SPACING
    )
    return [_image_row(row, files, folder) for row in rows]


def _image_row(row: SheetRow, files: FileFinder, folder: Path) -> ImageRow:
    if not row.text("path"):
        row.problems.append("path is empty. Name the image's file, or delete the row.")
    return ImageRow(
        folder=folder,
        number=row.number,
        path=files.find(row.text("path")),
        patient=row.text("patient").casefold(),
        study=row.text("study").casefold(),
        side=row.value("side", _side),
        view=row.value("view", _view),
        domain=row.text("domain").casefold(),
        spacing=_spacing(row),
        density=row.value("density", _density),
        annotated=row.value("annotated", _annotated),
        split=row.value("split", _split),
        landmarks=row.value("landmarks", files.find),
        breast_malignant=row.value("breast_pathology", parse_malignant),
        breast_birads=row.value("breast_birads", parse_birads) or "",
        problems=tuple(row.problems),
    )


def _spacing(row: SheetRow) -> Spacing | None:
    row_mm, col_mm = (row.quantity(column, "mm") for column in _SPACING)
    if bool(row.text("row_mm")) != bool(row.text("col_mm")):
        row.problems.append("Only one of row_mm and col_mm is filled in. Give both.")
    if row_mm is None or col_mm is None:
        return None
    if min(row_mm, col_mm) <= 0:
        row.problems.append(f"A pixel cannot measure {row_mm:g} × {col_mm:g} mm. Correct row_mm and col_mm.")
        return None
    return Spacing(row_mm, col_mm)
