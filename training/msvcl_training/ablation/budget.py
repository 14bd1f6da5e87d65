"""Step counts that are the same for every cell, and the time that they will take."""

import math
from collections.abc import Collection, Mapping, Sequence

from msvcl_training.ablation.cells import Cell
from msvcl_training.ablation.methods import WITH_BACKBONE
from msvcl_training.ablation.records import Timing
from msvcl_training.preset import Preset

MIN_STEPS = 2
SHARED = ("styles", "landmarks")
SHARED_WEIGHT = 4  # every cell gains from these stages, so they get this multiple of their time share
# Against a plain step, roughly. It enters the estimate only: these methods get as many steps as the others.
STEP_COST = {"moco": 1.35, "byol": 1.35, "bigaug": 1.2, "dd": 1.15, "eisnet": 1.5}
LEAST_TRAINING = 0.25  # of the time budget, however much of it the scoring needs
DRAWS_PER_SEARCHED_IMAGE = 8


def full_steps(preset: Preset, examples: Mapping[str, int]) -> dict[str, int]:
    """`examples` holds the size of each stage's epoch."""
    schedules = {stage: getattr(preset, stage) for stage in examples}
    return {
        stage: max(math.ceil(schedule.epochs * examples[stage] / schedule.batch), MIN_STEPS)
        for stage, schedule in schedules.items()
    }


def steps_of(cell: Cell, steps: Mapping[str, int], preset: Preset) -> dict[str, int]:
    """Pretraining steps become detector steps by the pixels that pass through the backbone."""
    pretrain, detector = preset.pretrain, preset.detector
    rate = 2 * pretrain.batch * pretrain.size_px**2 / (detector.batch * detector.crop_px**2)
    extra = round(steps["pretrain"] * rate) if cell.recipe.longer else 0
    return {**steps, "detector": steps["detector"] + extra}


def searched_percent(steps: Mapping[str, int], preset: Preset, boxed_images: int) -> int:
    """Of the patients, in whose images the detector looks for the mass network's false boxes.

    In a short grid, searching them all would take longer than the training that draws on them.
    """
    images = steps["masses"] * preset.masses.batch / DRAWS_PER_SEARCHED_IMAGE
    return min(math.ceil(100 * images / boxed_images), 100)


class Estimate:
    def __init__(self, preset: Preset, timing: Timing, images: Mapping[str, int]) -> None:
        self.preset, self.timing, self.images = preset, timing, images

    def seconds(self, cells: Sequence[Cell], steps: Mapping[str, int], done: Collection[str] = ()) -> float:
        """For one worker. `done` names the shared stages and starts that are already trained."""
        shared = {}
        for cell in cells:
            recipe = cell.recipe
            if recipe.start.styled or recipe.finetunes_on_styles:
                shared["styles"] = self._training("styles", steps)
            if recipe.start.pretrained:
                shared[cell.start_name] = self._training("pretrain", steps, recipe.start.objective)
            if cell.all_tasks:
                shared["landmarks"] = self._training("landmarks", steps)
        own = sum(self._cell(cell, steps_of(cell, steps, self.preset)) for cell in cells)
        return own + sum(seconds for name, seconds in shared.items() if name not in done)

    def fitted(self, cells: Sequence[Cell], full: Mapping[str, int], seconds: float) -> dict[str, int]:
        """The most steps that fit. Each stage's time follows its `time_share`, up to its full count."""

        def steps_at(unit: float) -> dict[str, int]:
            return {
                stage: max(min(int(unit * self._share(stage) / self.timing.step[stage]), most), MIN_STEPS)
                for stage, most in full.items()
            }

        allowed = max(seconds, self.seconds(cells, steps_at(0)) + LEAST_TRAINING * seconds)
        low, high = 0.0, seconds / min(map(self._share, full))
        for _ in range(40):
            middle = (low + high) / 2
            low, high = (middle, high) if self.seconds(cells, steps_at(middle)) <= allowed else (low, middle)
        return steps_at(low)

    def _share(self, stage: str) -> float:
        share: float = getattr(self.preset, stage).time_share
        return share * (SHARED_WEIGHT if stage in SHARED else 1)

    def _cell(self, cell: Cell, steps: Mapping[str, int]) -> float:
        scored = self.timing.image * (self.images["val"] + self.images["scored"])
        if not cell.all_tasks:
            return self._training("detector", steps, cell.recipe.rival) + scored
        tasks = sum(self._training(stage, steps, cell.recipe.rival) for stage in WITH_BACKBONE)
        searched = self.images["boxed"] * searched_percent(steps, self.preset, self.images["boxed"]) / 100
        return tasks + self._training("matcher", steps) + scored + self.timing.image * searched

    def _training(self, stage: str, steps: Mapping[str, int], method: str | None = None) -> float:
        if stage not in steps:
            return 0
        step = self.timing.step[stage] * STEP_COST.get(method or "", 1)
        return self.timing.setup[stage] + steps[stage] * step
