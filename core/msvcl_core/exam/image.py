"""What is known about one image before its pixels are decoded."""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from hashlib import sha256
from pathlib import Path
from typing import NewType

from msvcl_core.errors import UnreadableImage, UnsuitableImage
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.identity import ANONYMOUS, Identity
from msvcl_core.exam.modifiers import modifier_words

MIN_SIDE_PX = 64
PLAUSIBLE_SPACING_MM = (0.01, 0.7)
PLAUSIBLE_EXTENT_MM = (40.0, 600.0)

# Names an image whatever other files there are, wherever its file lies and whoever it is said to be of.
ImageId = NewType("ImageId", str)
NO_ID = ImageId("")
StudyKey = tuple[str, str]


class Side(StrEnum):
    RIGHT = "R"
    LEFT = "L"


class View(StrEnum):
    CC = "CC"
    MLO = "MLO"
    OTHER = "other"


class ImageKind(StrEnum):
    """In the order in which images of one view hang. The values are stored, and only `words` are shown."""

    MAMMOGRAM = "mammogram"
    SYNTHETIC_2D = "synthetic 2D"
    TOMOSYNTHESIS = "tomosynthesis"
    RAW = "raw, not for reading"
    OTHER = "not a mammogram"

    @property
    def words(self) -> str:
        return {
            ImageKind.MAMMOGRAM: "mammogram",
            ImageKind.SYNTHETIC_2D: "synthetic 2D",
            ImageKind.TOMOSYNTHESIS: "tomosynthesis",
            ImageKind.RAW: "raw, not for reading",
            ImageKind.OTHER: "not a mammogram",
        }[self]


class SpacingBasis(StrEnum):
    """The values are stored, and only `words` are shown."""

    DETECTOR = "at the detector"
    MAGNIFICATION = "corrected for magnification"
    CALIBRATED = "calibrated"
    STATED = "as the file states"
    TABLE = "from the table"

    @property
    def words(self) -> str:
        return {
            SpacingBasis.DETECTOR: "at the detector",
            SpacingBasis.MAGNIFICATION: "corrected for magnification",
            SpacingBasis.CALIBRATED: "calibrated",
            SpacingBasis.STATED: "as the file states",
            SpacingBasis.TABLE: "from the table",
        }[self]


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

    @classmethod
    def to_hang(cls, axes: tuple[str, str], side: Side | None, view: View | None) -> "Orientation | None":
        """From the patient directions of stored x and y to RCC P\\L, LCC A\\R, RMLO P\\F or LMLO A\\F."""
        transpose = axes[1][:1] in ("A", "P")
        across, down = axes[::-1] if transpose else axes
        if across[:1] not in ("A", "P") or down[:1] not in ("L", "R", "H", "F"):
            return None
        if side is None:
            return cls(transpose, flip_y="H" in down)
        backward, lateral = ("A", "R") if side is Side.RIGHT else ("P", "L")
        by_height = down[0] in "HF" or (view is not View.CC and down[1:2] in ("H", "F"))
        return cls(transpose, across[0] == backward, "H" in down if by_height else down[0] == lateral)


@dataclass(frozen=True)
class SourceImage:
    """An image that this one was made from, such as its raw twin."""

    uid: str
    locations_preserved: str = ""  # YES, NO, REORIENTED_ONLY or empty
    axes: tuple[str, str] | None = None


@dataclass(frozen=True, kw_only=True)
class ImageInfo:
    path: Path  # inside a ZIP: the ZIP's path, then the member's
    uid: str  # the SOP Instance UID, or the path of a PNG or JPEG
    id: ImageId = NO_ID  # unique in an exam; made from the other fields when not given
    rows: int
    columns: int
    patient: str = ""  # equal for all images of one person
    study: str = ""
    side: Side | None = None
    view: View | None = None
    spacing: Spacing | None = None
    orientation: Orientation | None = None  # None: the file does not say
    vendor: str = ""  # short and lower case, as in a table's `domain`: "ge", "hologic"
    unsuitable: str | None = None  # why the model must not analyse it; `refusal` adds size and spacing
    damage: str | None = None  # why it has no pixels to show, although its header names its exam

    kind: ImageKind = ImageKind.MAMMOGRAM
    view_name: str = ""  # of a View.OTHER: "ML", "XCCL"
    modifiers: tuple[str, ...] = ()  # each a Modifier's value, or the file's own meaning of another code
    conflict: str | None = None  # why side or view is unknown although the file names one
    axes: tuple[str, str] | None = None  # the patient directions of stored x and y
    identity: Identity = ANONYMOUS
    taken: datetime | None = None
    series_number: int = 0
    instance_number: int = 0
    frames: int = 1
    lossy: bool = False
    phantom: bool = False  # generated, and no person's
    sources: tuple[SourceImage, ...] = ()
    sop_class: str = ""  # empty for a PNG or JPEG
    series: str = ""
    zipped: tuple[Path, str] | None = None  # the ZIP and the member's name
    syntax: str = ""  # the Transfer Syntax UID
    pixel_sample: str = ""  # a digest of a little of the pixel data as it is stored, in `syntax`
    cut_off: bool = False  # the file was seen to end inside its pixel data
    written_ns: int = 0  # when the file was last changed

    def __post_init__(self) -> None:
        if not self.id:
            object.__setattr__(self, "id", self._derived_id())

    def _derived_id(self) -> ImageId:
        """From the header where that suffices, since an archive may store the same pixels in another way."""
        if self._has_uid:
            position = [self.side, self.view, self.view_name, self.kind.name]
            facts = [self.uid, *position, self.taken, self.instance_number]
            facts += [] if self.side and self.view else [self.pixel_sample]
        else:
            facts = [self.path.name, self.pixel_sample or self.uid]
        return ImageId(sha256(ascii(list(map(str, facts))).encode()).hexdigest()[:24])

    @property
    def _has_uid(self) -> bool:
        return self.uid != str(self.path)

    @property
    def lineage(self) -> str:
        """Equal for all copies and corrections of an image. Other images may share it too."""
        return self.uid if self._has_uid else self.id

    @property
    def patient_from_header(self) -> bool:
        """False where a table says whose image it is, or nothing does."""
        return self.patient == self.identity.patient_key(self.study)

    @property
    def study_key(self) -> StudyKey:
        """Only images with the same key can be of one exam."""
        return "" if self.patient_from_header else self.patient, self.study

    @property
    def projection(self) -> tuple[str, ...]:
        """What `label` puts into words, for comparing."""
        return f"{self.side}", f"{self.view_name or self.view}", self.kind.name, *self.modifiers

    @property
    def label(self) -> str:
        """Such as "RMLO" or "LCC spot, magnified". It is for showing only."""
        view = self.view_name or self.view or "?"
        notes = [modifier_words(each) for each in self.modifiers]
        if self.kind is not ImageKind.MAMMOGRAM:
            notes.append(self.kind.words)
        return f"{self.side or '? '}{view} {', '.join(notes)}".strip()

    @property
    def refusal(self) -> UnreadableImage | UnsuitableImage | None:
        """Why the model must not analyse this image: unreadable counts as failed, unsuitable as skipped."""
        if self.damage:
            return UnreadableImage(self.damage)
        if self.unsuitable:
            return UnsuitableImage(self.unsuitable)
        if min(self.rows, self.columns) < MIN_SIDE_PX:
            return UnsuitableImage(f"Too small to be a mammogram ({self.columns} × {self.rows} pixels).")
        if self.spacing is None:
            return UnsuitableImage("The pixel spacing is unknown. Give row_mm and col_mm in an images.csv.")
        return _implausible(self.spacing, self.rows, self.columns)

    def placed(self, side: Side | None, view: View | None) -> "ImageInfo":
        """With the side and view that a reader or a table gives, and turned to match."""
        return replace(
            self,
            side=side,
            view=view,
            view_name=self.view_name if view is self.view else "",
            conflict=None if side and view else self.conflict,
            orientation=Orientation.to_hang(self.axes, side, view) if self.axes else self.orientation,
        )


def _implausible(spacing: Spacing, rows: int, columns: int) -> UnreadableImage | None:
    width, height = columns * spacing.col_mm, rows * spacing.row_mm
    (finest, coarsest), (least, most) = PLAUSIBLE_SPACING_MM, PLAUSIBLE_EXTENT_MM
    pixel_fits = all(finest <= mm <= coarsest for mm in (spacing.row_mm, spacing.col_mm))
    if pixel_fits and all(least <= mm <= most for mm in (width, height)):
        return None
    return UnreadableImage(
        f"A pixel spacing of {spacing.col_mm:g} × {spacing.row_mm:g} mm is implausible: the image would be "
        f"{width:.0f} × {height:.0f} mm. Give the right row_mm and col_mm in an images.csv."
    )
