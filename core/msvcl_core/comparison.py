"""`comparison.json`: what `msvcl-train compare` found. The window shows it too."""

from pathlib import Path

from msvcl_core.records import AbsentFile, Record, read_versioned

FORMAT = 1
COMPARISON_FILE = "comparison.json"


class Measure(Record):
    name: str
    share: bool  # shown as a percentage
    values: tuple[float | None, ...]  # one for each model
    interval: tuple[float, float] | None  # 95%, of new minus old; with one model, of its value

    @property
    def cells(self) -> list[str]:
        """Each model's value, the change if there are two, and the interval."""
        paired = len(self.values) == 2
        cells = [self._text(value, signed=False) for value in self.values]
        if paired:
            old, new = self.values
            cells.append(self._text(None if old is None or new is None else new - old, signed=True))
        return [*cells, " to ".join(self._text(end, paired) for end in self.interval or (None,))]

    def _text(self, value: float | None, signed: bool) -> str:
        sign = "+" if signed else ""
        return "–" if value is None else format(value, sign + (".1%" if self.share else ".2f"))


class Group(Record):
    name: str
    patients: int
    images: int
    masses: int
    measures: tuple[Measure, ...]

    @property
    def title(self) -> str:
        return f"{self.name} (patients: {self.patients}, images: {self.images}, masses: {self.masses})"


class LoneFind(Record):
    """A true mass that only one of the two models shows."""

    by_new: bool
    image: str
    view: str
    box: tuple[int, ...]
    malignant: bool | None

    @property
    def cells(self) -> list[str]:
        pathology = {True: "malignant", False: "benign", None: "unknown"}[self.malignant]
        return [
            "new" if self.by_new else "old",
            self.image,
            self.view,
            " ".join(map(str, self.box)),
            pathology,
        ]


LONE_COLUMNS = ("Found only by", "Image", "View", "Box", "Pathology")


class ModelComparison(Record):
    format: int = FORMAT
    models: tuple[str, ...]  # name and version: the old one, then the new
    verdict: str
    reason: str
    groups: tuple[Group, ...]
    lone_finds: tuple[LoneFind, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return (
            ("Old", "New", "Change", "95% interval") if len(self.models) == 2 else ("Value", "95% interval")
        )


def read_comparison(folder: Path) -> ModelComparison | None:
    try:
        return read_versioned(folder / COMPARISON_FILE, ModelComparison, FORMAT, "Compare the models again.")
    except AbsentFile:
        return None
