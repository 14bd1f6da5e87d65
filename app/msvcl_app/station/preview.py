"""The style preview of one exam. It starts at the original for each exam, and never touches a result."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from psygnal import SignalGroupDescriptor

from msvcl_app.display.render import Blend
from msvcl_app.station.events import Events
from msvcl_core.exam.findings import Restyled
from msvcl_core.exam.image import ImageInfo


@dataclass(init=False, eq=False)
class StylePreview:
    events: ClassVar[SignalGroupDescriptor] = SignalGroupDescriptor()

    styles: tuple[str, ...] = ()  # none, a target, or two to blend between
    alpha: float = 0.0
    mix: float = 0.5
    holding_original: bool = False

    def __init__(self, events: Events) -> None:
        self._changed = events.style
        self.events.connect(lambda: events.style.emit())
        self._generated: dict[tuple[Path, str], Restyled | str] = {}  # or why there is none
        self._taken_as: dict[tuple[str, ...], str] = {}

    @property
    def synthetic(self) -> bool:
        return self.alpha > 0

    def choose(self, *styles: str) -> None:
        if not styles:
            self.alpha = 0.0
        self.styles = tuple(dict.fromkeys(styles))

    def set_alpha(self, alpha: float) -> None:
        self.alpha = round(min(max(alpha, 0.0), 1.0), 3) if self.styles else 0.0

    def missing(self, images: list[ImageInfo]) -> list[tuple[ImageInfo, str]]:
        return [
            (image, style)
            for style in self.styles
            for image in images
            if (image.path, style) not in self._generated
        ]

    def as_taken(self, image: ImageInfo, style: str) -> ImageInfo:
        """One unit has one look, so an exam's first image settles which known style all are taken as."""
        return replace(image, vendor=self._taken_as.get(_alike(image, style), image.vendor))

    def keep(self, image: ImageInfo, style: str, generated: Restyled | str) -> None:
        if isinstance(generated, Restyled):
            self._taken_as.setdefault(_alike(image, style), generated.source)
        self._generated[image.path, style] = generated
        self._changed.emit()

    def forget_failures(self) -> None:
        self._generated = {key: made for key, made in self._generated.items() if not isinstance(made, str)}

    def generated(self, image: ImageInfo) -> list[Restyled | str | None]:
        return [self._generated.get((image.path, style)) for style in self.styles]

    def blend(self, image: ImageInfo) -> Blend | None:
        ready = tuple(made for made in self.generated(image) if isinstance(made, Restyled))
        shown = self.synthetic and not self.holding_original and len(ready) == len(self.styles)
        return Blend(ready, self.alpha, self.mix) if shown else None


def _alike(image: ImageInfo, style: str) -> tuple[str, ...]:
    return image.patient, image.study, image.vendor, style
