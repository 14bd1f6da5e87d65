"""`model.json`: everything about a model but its weights. Needs no torch, so the window can read it."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, model_validator

from msvcl_core.exam.findings import Band, Bands, ModelId
from msvcl_core.networks.settings import Architecture
from msvcl_core.records import Record, read_versioned

FORMAT = 2
MANIFEST_FILE = "model.json"
CARD_FILE = "MODEL_CARD.md"
ENOUGH_MASSES = 30  # to choose a threshold, to call a probability calibrated, or to compare two models
FORMAT_1_NO_POPULATION = "no population (it is not calibrated)"


class Calibration(Record):
    """Logistic weights, each ending in its bias. These defaults are the prior that `val` then moves."""

    mark: tuple[float, ...] = (0.7, 0.5, 0.1, 0.3)  # of `Observation.evidence`
    link: tuple[float, ...] = (-0.5, 0.5, 2.5)  # the matcher's distance, the sum of both marks' logits
    confirmed: tuple[float, ...] = (0.8, 3.0, -0.8)  # the mark's logit, the probability of its link
    malignancy: tuple[float, ...] = (0.5, 0.25, 0.0)  # a true mass's logits: by pathology, and by BI-RADS
    link_threshold: float = 0.35
    rates: bool = True  # False until a population has calibrated `malignancy`


class GroupCutoffs(Record):
    """The group network's logits from which a group is shown. `val` moves these defaults."""

    fine: float = 2.0
    coarse: float = 1.0  # on pixels too large to show a speck's shape


class OperatingPoint(Record):
    """What a score threshold gave on the validation images."""

    threshold: float
    sensitivity: float
    false_per_image: float
    marks_per_normal_image: float | None = None  # None where too few images were mass-free
    cancers_found: float | None = None  # in either view; None where too few cancers had boxes


class BandShare(Record):
    """The shares of the validation images' normal exams, and of their cancers, that fell in one band."""

    normals: float
    cancers: float


class Manifest(Record):
    format: int = FORMAT
    name: str
    version: str
    architecture: Architecture
    calibration: Calibration = Calibration()
    threshold: float
    faint_threshold: float
    calcifications: GroupCutoffs | None = None  # None in a model without the networks that search for them
    bands: Bands | None = None
    band_shares: dict[Band, BandShare] = {}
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
        return ModelId(self.name, self.version, self.threshold, self.faint_threshold, self.bands)

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, stored: Any) -> Any:
        if not isinstance(stored, dict) or stored.get("format") != 1:
            return stored
        old = _Format1.model_validate(stored)
        rates = old.population not in ("", FORMAT_1_NO_POPULATION)
        calibration = old.calibration.model_dump(exclude={"subcategories"}) | {
            # Weights of 0 for the inputs that format 1 lacks keep its scores as they were.
            "mark": (*old.calibration.mark[:2], 0, old.calibration.mark[2]),
            "malignancy": (old.calibration.malignancy[0], 0, old.calibration.malignancy[1]),
            "rates": rates,
        }
        return stored | {
            "format": FORMAT,
            "calibration": calibration,
            "population": old.population if rates else "",
            "faint_threshold": min([old.threshold, *(point.threshold for point in old.operating_points)]),
        }


class _Format1Calibration(BaseModel, extra="allow"):
    mark: tuple[float, float, float]
    malignancy: tuple[float, float]


class _Format1(BaseModel):
    """The parts of format 1 that format 2 changes."""

    calibration: _Format1Calibration
    threshold: float
    operating_points: tuple[OperatingPoint, ...] = ()
    population: str = ""


def read_manifest(folder: Path) -> Manifest:
    remedy = "Choose a model's folder, or copy the model again."
    return read_versioned(folder / MANIFEST_FILE, Manifest, FORMAT, remedy)
