"""`model.json`: everything about a model but its weights. Needs no torch, so the window can read it."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from msvcl_core.errors import UserError
from msvcl_core.exam.findings import ModelId

FORMAT = 1
MANIFEST_FILE = "model.json"
CARD_FILE = "MODEL_CARD.md"


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class OperatingPoint(Record):
    """What a score threshold gave on the validation images."""

    threshold: float
    sensitivity: float
    false_per_image: float


class Manifest(Record):
    format: int = FORMAT
    name: str
    version: str
    threshold: float
    operating_points: tuple[OperatingPoint, ...] = ()  # strictest first
    population: str = ""  # the cases on which the probability of malignancy was calibrated
    styles: dict[str, str] = {}  # the vendors that have generators, and their titles
    trained_on: tuple[str, ...] = ()  # vendors
    evaluated_on: tuple[str, ...] = ()  # vendors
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
        found = _Versioned.model_validate_json(text).format
        if found > FORMAT:
            raise UserError(f"{file} has format {found}, and this release reads up to {FORMAT}. Update MSVCL.")
        return Manifest.model_validate_json(text)
    except OSError as error:
        raise UserError(f"{file} cannot be read ({error.strerror}). Choose a model's folder.") from error
    except ValidationError as error:
        raise UserError(f"{file} is damaged ({error.errors()[0]['msg']}). Copy the model again.") from error
