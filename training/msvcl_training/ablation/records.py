"""The small files of a grid: its plan, its example pictures, and one for each finished cell."""

from pathlib import Path
from typing import TypeVar

from pydantic import ConfigDict

from msvcl_core.records import Record, read_versioned
from msvcl_training.ablation.cells import Cell
from msvcl_training.engine import atomic
from msvcl_training.evaluation.metrics import Scores
from msvcl_training.preset import Preset

FORMAT = 1
PLAN_FILE, EXAMPLES_FILE, CELLS_FOLDER = "grid.json", "examples.json", "cells"
DETECTOR_ALONE = "detector"  # beside the four tasks of `Scores`: detection before any rescoring

Corners = tuple[float, float, float, float]  # in mm of model space


class GridRecord(Record):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
    format: int = FORMAT


class Vendor(Record):
    unseen: bool
    cases: dict[str, int]  # the scored labels, by task


class Timing(Record):
    """In seconds, for one worker."""

    step: dict[str, float]
    setup: dict[str, float]
    image: float


class GridPlan(GridRecord):
    id: str  # a digest of all that makes cells comparable
    preset: Preset
    data: str
    device: str
    images: dict[str, int]  # train, boxed (among those), val and scored
    vendors: dict[str, Vendor]
    steps: dict[str, int]
    timing: Timing


class ExampleImage(Record):
    model_config = GridRecord.model_config
    view: str
    jpeg: bytes
    size_mm: tuple[float, float]
    masses: list[tuple[Corners, str]]  # with BI-RADS
    density: str


class Examples(GridRecord):
    by_vendor: dict[str, list[ExampleImage]]


class ExampleMark(Record):
    box: Corners
    birads: str
    link: int | None


class ExampleResult(Record):
    marks: list[ExampleMark]
    density: str


class StartFeatures(Record):
    model_config = GridRecord.model_config
    vendors: list[str]
    values: bytes  # float16, a row for each image


class CellResult(GridRecord):
    plan: str
    cell: Cell
    seconds: float
    losses: dict[str, dict[str, dict[int, float]]] = {}  # by stage, name and step
    scores: dict[str, Scores]  # by vendor
    validation: Scores  # of the seen vendors' val images: what to choose a recipe by
    examples: dict[str, list[ExampleResult]] = {}
    features: StartFeatures | None = None


Loaded = TypeVar("Loaded", bound=GridRecord)


def cell_file(folder: Path, cell: Cell) -> Path:
    return folder / CELLS_FOLDER / f"{cell.name}.json"


def write(file: Path, record: GridRecord) -> None:
    atomic.write(file, record.model_dump_json().encode())


def read(file: Path, kind: type[Loaded]) -> Loaded:
    remedy = "Give the --out folder of a grid. Copy a damaged file again, or delete it and resume the grid."
    return read_versioned(file, kind, FORMAT, remedy)
