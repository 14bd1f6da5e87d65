"""A training recipe. Presets are TOML files; one can extend another."""

import tomllib
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, ValidationError, model_validator

from msvcl_core.errors import UserError
from msvcl_core.networks.settings import Architecture
from msvcl_core.records import Record
from msvcl_resources import PRESETS

Kept = Literal["detector", "landmarks", "masses", "matcher", "density", "groups"]


class Augmentation(Record):
    flip: bool = False
    turn_degrees: float = 0
    scale: float = Field(default=1, ge=1)  # from 1 / scale to scale
    stretch: float = Field(default=1, ge=1)  # the same, of width against height
    shift: float = 0  # as a share of the patch
    jitter: float = 0  # of brightness and contrast
    tone: float = Field(default=0, ge=0, le=1)  # the share of patches that get vendor-like processing
    restyle: float = Field(default=0, ge=0, le=1)  # the share that get a style from the blended pool
    detail: float = Field(default=0, ge=0, le=1)  # the share whose detail gets another vendor's strength


class Schedule(Record):
    epochs: PositiveFloat  # a time budget can only shorten this
    batch: PositiveInt  # over all processes
    optimiser: Literal["adamw", "sgd", "lars"] = "adamw"
    rate: PositiveFloat
    backbone_rate: float = 1  # as a share of `rate`
    layer_decay: float = Field(default=1, gt=0, le=1)  # a transformer block's rate, as a share of the next's
    frozen: int = Field(default=0, ge=0)  # how many of the backbone's first stages or blocks do not learn
    momentum: float = 0.9
    weight_decay: float = 0
    average: float = Field(
        default=0, ge=0, le=1
    )  # the share of the steps over which the kept weights are averaged
    drop: float = Field(default=0, ge=0, lt=1)  # stochastic depth and dropout
    distil: float = 0  # the weight of staying close to the parent model
    compile: bool = False  # torch.compile takes about a minute, and pays in long runs on a GPU
    time_share: PositiveFloat = 1
    augment: Augmentation = Augmentation()


class StyleSchedule(Schedule):
    min_images: PositiveInt  # a vendor with fewer is treated as the nearest style
    crop_px: PositiveInt
    critic_width: PositiveInt
    critic_layers: int = Field(ge=3)
    cycle: float = 10
    structure: float = 0  # the weight of keeping mass-sized detail where it is
    distinct: float = 0  # the weight of looking unlike every other vendor
    titles: dict[str, str] = {}


class Method(StrEnum):
    NONE = "none"
    SIMCLR = "simclr"
    MSCL = "mscl"
    MVCL = "mvcl"
    MSVCL = "msvcl"
    MSCL_PLUS = "mscl+"
    MVCL_PLUS = "mvcl+"
    MSVCL_PLUS = "msvcl+"


class PretrainSchedule(Schedule):
    method: Method
    objective: Literal["simclr", "moco", "byol"] = "simclr"
    size_px: PositiveInt
    pixel_mm: PositiveFloat
    min_crop: float = Field(gt=0, le=1)  # as a share of the breast's longer side
    temperature: PositiveFloat = 0.1
    view_weight: float = 1  # of the multi-view loss, against the multi-style loss
    projection: PositiveInt = 128


class DetectorSchedule(Schedule):
    crop_px: PositiveInt
    near_mass: float = Field(default=0.65, ge=0, le=1)  # the share of crops that hold a mass
    min_score: float | None = Field(default=None, ge=0, lt=1)  # replaces the architecture's
    implants: float = Field(default=0, ge=0)  # implanted masses count as this many boxes of each vendor


class MassSchedule(Schedule):
    implants: float = Field(default=0, ge=0)
    anew: bool = False  # with a parent: take this preset's mass network, and not the parent's
    int8: bool = False  # store its matrices in 8 bits


class MatcherSchedule(Schedule):
    margin: PositiveFloat = 10


class GroupSchedule(Schedule):
    # The shares of the validation images without a group that may get a mark. They set its thresholds.
    normals_marked: float = Field(default=0.04, ge=0, lt=1)
    coarse_normals_marked: float = Field(default=0.135, ge=0, lt=1)
    least_logit: float = 1.75  # on fine images, where benign calcium shows well and lower ones mark it


class Preset(Record):
    name: str
    start: Literal["active", "imagenet", "random"]
    seed: int = Field(default=0, ge=0)
    minutes: PositiveFloat | None = None
    marks_per_normal_image: PositiveFloat | None = None  # sets the threshold for shown marks, on `val`
    false_per_image: PositiveFloat  # sets it where `val` has too few mass-free images
    faint_per_image: PositiveFloat = 2  # sets the threshold for faint marks, counted in the same way
    holds_sensitivity: bool = True  # the threshold may give up no masses that the parent finds
    keep: tuple[Kept, ...] = ()  # networks that stay the parent's
    parent_patients: float = Field(default=0, ge=0)  # the parent's weights count as this many patients
    population: str = ""  # what the labelled cases are, for the model card
    credit: str = ""
    architecture: Architecture | None = None  # a parent model brings its own
    styles: StyleSchedule
    pretrain: PretrainSchedule
    detector: DetectorSchedule
    landmarks: Schedule
    masses: MassSchedule
    matcher: MatcherSchedule
    density: Schedule
    specks: Schedule | None = None  # with this entry, the search for calcifications is made anew
    groups: GroupSchedule | None = None
    judge: Schedule  # the vendor classifier that tests the styles

    @model_validator(mode="after")
    def _trains_groups_with_specks(self) -> Self:
        if self.specks and (self.groups is None or "groups" in self.keep):
            raise ValueError(
                "a new speck network needs a new group network, so add [groups] and do not keep it"
            )
        return self


def load_preset(name: str, changes: Sequence[str] = ()) -> Preset:
    """`name` is a bundled preset or a TOML file. A change is a line of TOML: `detector.batch=4`."""
    try:
        values = _read(name, Path(), ())
        for change in changes:
            values = _merged(values, tomllib.loads(change))
        return Preset.model_validate(values)
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f"The preset {name}, or a change to it, is not TOML: {error}. Text needs quotes, as in "
            "--set 'pretrain.method=\"simclr\"'."
        ) from error
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
        raise UserError(f"The preset {name} has wrong settings. {problems}.") from error


def _read(name: str, beside: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    file = beside / name if name.endswith(".toml") else PRESETS / f"{name}.toml"
    if not file.is_file():
        bundled = ", ".join(sorted(path.stem for path in PRESETS.glob("*.toml")))
        raise UserError(f"There is no preset {name}. Choose one of {bundled}, or a .toml file.")
    if file.resolve() in children:
        raise UserError(f"{file} extends itself. Remove its `extends` line.")
    values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    base = values.pop("extends", None)
    return _merged(_read(str(base), file.parent, (*children, file.resolve())), values) if base else values


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _merged(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }
