"""A model's style generators."""

from collections.abc import Callable, Collection, Mapping, Sequence

import torch

from msvcl_core.imaging import look
from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.generator import STRIDE, Generator
from msvcl_core.networks.patches import Pictures, download


class Styles:
    def __init__(
        self,
        looks: Mapping[str, Sequence[float]],
        directions: Collection[tuple[str, str]],
        generator: Callable[[str, str], Generator],
        pixel_mm: float,
    ) -> None:
        self.looks, self.directions, self.generator, self.pixel_mm = looks, directions, generator, pixel_mm

    def source_for(self, target: str, vendor: str, pictures: Pictures, index: int) -> str:
        """The vendor's own style if a generator leads from it to the target, else the nearest that does."""
        sources = {name: mean for name, mean in self.looks.items() if (name, target) in self.directions}
        if vendor == target or vendor in sources:
            return vendor
        picture = download(pictures.at(look.PIXEL_MM).picture(index))
        return look.nearest_style(look.look_of(picture), sources | {target: self.looks[target]})

    @torch.inference_mode()
    def change(self, source: str, target: str, pictures: Pictures, index: int) -> Floats:
        """What to add to a breast, in pixels of `pixel_mm`, to give it the target's look."""
        flat = pictures.at(self.pixel_mm)
        height, width = flat.shapes[index]
        picture = flat.whole([index], STRIDE)
        restyled = picture if source == target else self.generator(source, target)(picture)
        return download(restyled - picture)[0, 0, :height, :width]
