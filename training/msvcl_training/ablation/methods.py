"""The rows of the tables."""

from dataclasses import dataclass
from typing import Literal

from msvcl_training.preset import Augmentation, Method, Preset

WITH_BACKBONE = ("detector", "masses", "density")


@dataclass(frozen=True)
class Start:
    """The backbone that the tasks begin with. Recipes that have the same one share its pretraining."""

    weights: Literal["imagenet", "random"] = "imagenet"
    method: Method = Method.NONE
    objective: Literal["simclr", "moco", "byol"] = "simclr"

    @property
    def pretrained(self) -> bool:
        return self.method is not Method.NONE

    @property
    def styled(self) -> bool:
        return self.method not in (Method.NONE, Method.SIMCLR)


@dataclass(frozen=True)
class Recipe:
    title: str
    start: Start
    rival: Literal["bigaug", "dd", "eisnet"] | None = None
    longer: bool = False  # the detector also gets the budget that others spend on pretraining
    augmented: bool = False  # fine-tuning has all of the preset's augmentation, not only flip and scale

    @property
    def finetunes_on_styles(self) -> bool:
        return self.rival == "dd" or self.augmented

    @property
    def needs_styles(self) -> bool:
        return self.start.styled or self.rival == "dd"

    def applied(self, preset: Preset, seed: int) -> Preset:
        """Tone changes and restyled fine-tuning generalise by themselves, and would hide what a row does."""
        pretrain = preset.pretrain.model_copy(
            update={
                "method": self.start.method,
                "objective": self.start.objective,
                "augment": preset.pretrain.augment.model_copy(update={"tone": 0}),
            }
        )
        changes = {"start": self.start.weights, "seed": seed, "minutes": None, "pretrain": pretrain}
        for stage in () if self.augmented else WITH_BACKBONE:
            schedule = getattr(preset, stage)
            scale = 1 if self.rival == "bigaug" else schedule.augment.scale  # BigAug has its own
            plain = Augmentation(flip=schedule.augment.flip, scale=scale, stretch=1, tone=0, restyle=0)
            changes[stage] = schedule.model_copy(update={"augment": plain})
        return preset.model_copy(update=changes)


_SIMCLR, _MSVCL_PLUS = Start(method=Method.SIMCLR), Start(method=Method.MSVCL_PLUS)
_VARIANTS = [method for method in Method if method not in (Method.NONE, Method.SIMCLR)]

RECIPES = {
    "random": Recipe("Random", Start("random")),
    "imagenet": Recipe("ImageNet", Start()),
    "simclr-scratch": Recipe("SimCLR from scratch", Start("random", Method.SIMCLR)),
    "simclr": Recipe("SimCLR", _SIMCLR),
    **{method.value: Recipe(method.upper(), Start(method=method)) for method in _VARIANTS},
    "moco": Recipe("MSVCL+ by MoCo v2", Start(method=Method.MSVCL_PLUS, objective="moco")),
    "byol": Recipe("MSVCL+ by BYOL", Start(method=Method.MSVCL_PLUS, objective="byol")),
    "bigaug": Recipe("BigAug", _SIMCLR, rival="bigaug"),
    "dd": Recipe("Domain Diversification", _SIMCLR, rival="dd"),
    "eisnet": Recipe("EISNet", _SIMCLR, rival="eisnet"),
    "imagenet-longer": Recipe("ImageNet, equal time", Start(), longer=True),
    "imagenet-augmented": Recipe("ImageNet, augmented", Start(), augmented=True),
    "msvcl+-augmented": Recipe("MSVCL+, augmented", _MSVCL_PLUS, augmented=True),
}
BASELINE = "simclr"
HEADLINE = ("imagenet", BASELINE, "msvcl+", "imagenet-longer")
COMPARED = (BASELINE, "bigaug", "dd", "eisnet", "msvcl", "msvcl+")  # Tables 4 and 5, and the label fractions
