"""The architecture of a model. `pixel_mm` is always the resolution at which a network reads the breast."""

from typing import Literal, Self

from pydantic import field_validator, model_validator

from msvcl_core.records import Record


class BackboneSettings(Record):
    name: str  # a timm model
    stride: Literal[8, 16, 32] = 32  # stages beyond this stride are left out
    depths: tuple[int, ...] | None = None  # fewer blocks per stage, where the family allows it

    @field_validator("name")
    @classmethod
    def _needs_no_network(cls, name: str) -> str:
        if ":" in name and not name.startswith("local-dir:"):
            raise ValueError("timm would fetch this backbone's description whenever the model is opened")
        return name


class DetectorSettings(Record):
    backbone: BackboneSettings
    pixel_mm: float
    strides: tuple[int, ...]  # of the pyramid's levels, doubling from 8
    width: int
    tower_depth: int


class MassSettings(Record):
    backbone: BackboneSettings
    pixel_mm: float
    size_px: int
    context: float  # the patch's side over the box's longer side


class DensitySettings(Record):
    backbone: BackboneSettings
    pixel_mm: float
    size_px: int


class GeneratorSettings(Record):
    pixel_mm: float
    width: int
    dilations: tuple[int, ...]  # one residual block for each
    instance_norm: bool
    detail_mm: tuple[float, ...] = ()  # the radii that bound the bands of detail whose gain it sets


class Architecture(Record):
    pixel_mm: float  # of model space
    detector: DetectorSettings
    masses: MassSettings
    density: DensitySettings
    generator: GeneratorSettings

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if not 0 < self.pixel_mm <= 1 or abs(round(1 / self.pixel_mm) * self.pixel_mm - 1) > 1e-6:
            raise ValueError("a whole number of pixels must make a millimetre")
        if len({network.backbone.name for network in (self.detector, self.masses, self.density)}) > 1:
            raise ValueError("all networks start from one pretraining, so they need the same backbone name")
        return self
