"""What is known about one image before its pixels are decoded."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from msvcl_core.exam.geometry import Box


class Side(StrEnum):
    RIGHT = "R"
    LEFT = "L"


class View(StrEnum):
    CC = "CC"
    MLO = "MLO"
    OTHER = "other"


class SpacingBasis(StrEnum):
    DETECTOR = "at the detector"
    MAGNIFICATION = "corrected for magnification"
    CALIBRATED = "calibrated"
    TABLE = "from the table"


@dataclass(frozen=True)
class Spacing:
    """Height and width of one stored pixel."""

    row_mm: float
    col_mm: float
    basis: SpacingBasis = SpacingBasis.TABLE

    def longer_side_mm(self, box: Box) -> float:
        return max(box.width * self.col_mm, box.height * self.row_mm)


@dataclass(frozen=True)
class Orientation:
    """Turns stored pixels into the standard hanging: transpose first, then flip."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False


@dataclass(frozen=True, kw_only=True)
class ImageInfo:
    path: Path
    uid: str  # the SOP Instance UID, or the path of a PNG or JPEG
    rows: int
    columns: int
    patient: str = ""  # equal for all images of one person
    study: str = ""
    side: Side | None = None
    view: View | None = None
    spacing: Spacing | None = None
    orientation: Orientation | None = None  # None: the file does not say
    vendor: str = ""  # short and lower case, as in a table's `domain`: "ge", "hologic"
    unsuitable: str | None = None  # why the model must not analyse it
