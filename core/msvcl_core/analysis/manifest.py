"""`model.json`: everything about a model but its weights. Needs no torch, so the window can read it."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from msvcl_core.errors import UserError, require_format
from msvcl_core.exam.findings import ModelId
from msvcl_core.networks.settings import Architecture
from msvcl_core.records import Record

FORMAT = 1
MANIFEST_FILE = "model.json"
CARD_FILE = "MODEL_CARD.md"
ENOUGH_MASSES = 30  # to choose a threshold, to call a probability calibrated, or to compare two models


class Calibration(Record):
    """Logistic weights, each ending in its bias. These defaults are the prior that `val` then moves."""

    mark: tuple[float, ...] = (0.7, 0.5, 0.3)  # the detector's logit, the mass network's
    link: tuple[float, ...] = (-0.5, 0.5, 2.5)  # the matcher's distance, the sum of both marks' logits
    confirmed: tuple[float, ...] = (0.8, 3.0, -0.8)  # the mark's logit, the probability of its link
    malignancy: tuple[float, ...] = (0.7, 0.0)
    link_threshold: float = 0.35
    subcategories: bool = False  # training saw 4A, 4B and 4C; otherwise the probability splits 4


class OperatingPoint(Record):
    """What a score threshold gave on the validation images."""

    threshold: float
    sensitivity: float
    false_per_image: float


class Manifest(Record):
    format: int = FORMAT
    name: str
    version: str
    architecture: Architecture
    calibration: Calibration = Calibration()
    threshold: float
    operating_points: tuple[OperatingPoint, ...] = ()  # strictest first
    population: str = ""  # the cases on which the probability of malignancy was calibrated
    styles: dict[str, str] = {}  # the vendors that have generators, and their titles
    looks: dict[str, tuple[float, ...]] = {}  # each style's mean tone and texture
    generators: tuple[tuple[str, str], ...] = ()  # source and target style; a file is named by its place here
    trained_on: tuple[str, ...] = ()  # vendors
    evaluated_on: tuple[str, ...] = ()  # vendors with enough held-out masses for their figures to count
    history: tuple[dict[str, Any], ...] = ()  # the run that made this model, then those of its parents
    metrics: dict[str, Any] = {}
    checksums: dict[str, str] = {}

    @property
    def id(self) -> ModelId:
        return ModelId(self.name, self.version, self.threshold)


class _Versioned(BaseModel):
    format: int


def read_manifest(folder: Path) -> Manifest:
    file = folder / MANIFEST_FILE
    try:
        text = file.read_bytes()
        require_format(file, _Versioned.model_validate_json(text).format, FORMAT)
        return Manifest.model_validate_json(text)
    except OSError as error:
        raise UserError(f"{file} cannot be read ({error.strerror}). Choose a model's folder.") from error
    except ValidationError as error:
        raise UserError(f"{file} is damaged ({error.errors()[0]['msg']}). Copy the model again.") from error
