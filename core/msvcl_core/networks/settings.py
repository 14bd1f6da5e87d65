"""The architecture of a model. `pixel_mm` is always the resolution at which a network reads the breast."""

from msvcl_core.records import Record


class BackboneSettings(Record):
    name: str  # a timm model
    stride: int = 32  # stages beyond this stride are left out
    depths: tuple[int, ...] | None = None  # fewer blocks per stage, where the family allows it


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
    pixel_mm: float  # of model space; a whole number of pixels must make a millimetre
    detector: DetectorSettings
    masses: MassSettings
    density: DensitySettings
    generator: GeneratorSettings
