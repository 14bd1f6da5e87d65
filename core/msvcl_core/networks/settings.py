"""The architecture of a model. `pixel_mm` is always the resolution at which a network reads the breast."""

from typing import Literal, Self

from pydantic import PositiveInt, field_validator, model_validator

from msvcl_core.records import Record


class BackboneSettings(Record):
    name: str  # a timm model
    stride: Literal[8, 16, 32] = 32  # stages beyond this stride are left out
    depths: tuple[int, ...] | None = None  # fewer blocks per stage, where the family allows it
    blocks: PositiveInt | None = None  # makes it a vision transformer with only its first blocks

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
    min_score: float = 0.04  # weaker places are not worth a second look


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
        if self.detector.backbone.blocks or self.density.backbone.blocks:
            raise ValueError("only the mass network can be a vision transformer")
        backbones = (network.backbone for network in (self.detector, self.masses, self.density))
        if len({backbone.name for backbone in backbones if not backbone.blocks}) > 1:
            raise ValueError(
                "convolutional networks start from one pretraining, so need the same backbone name"
            )
        return self
