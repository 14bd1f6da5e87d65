"""The finished cells of a grid, and their figures over vendors and seeds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import stats

from msvcl_core.errors import UserError
from msvcl_training.ablation import records
from msvcl_training.ablation.cells import ALL_LABELS
from msvcl_training.ablation.methods import RECIPES
from msvcl_training.ablation.records import CELLS_FOLDER, DETECTOR_ALONE, PLAN_FILE, CellResult, GridPlan
from msvcl_training.evaluation.estimators import Array

ENOUGH_CASES = 20  # for a vendor to count in an average
VALIDATION = ""  # in a vendor's place: the seen vendors' val images


class GridMeasure(NamedTuple):
    title: str
    task: str
    figure: str


AP50 = GridMeasure("Detection", DETECTOR_ALONE, "ap50")
SENSITIVITY = GridMeasure("Sensitivity", DETECTOR_ALONE, "sensitivity@0.5")
FOUR_TASKS = (
    AP50,
    GridMeasure("Matching", "matching", "accuracy"),
    GridMeasure("BI-RADS", "birads", "accuracy_3_groups"),
    GridMeasure("Density", "density", "accuracy_dense"),
)


@dataclass(frozen=True)
class GridResults:
    plan: GridPlan
    cells: Sequence[CellResult]

    def runs(self, method: str, percent: int = ALL_LABELS) -> list[CellResult]:
        chosen = (one for one in self.cells if (one.cell.method, one.cell.percent) == (method, percent))
        return sorted(chosen, key=lambda one: one.cell.seed)

    def methods(self, among: Iterable[str] = RECIPES) -> list[str]:
        return [method for method in among if self.runs(method)]

    def vendors(self, measure: GridMeasure, unseen: bool, least: int = 1) -> list[str]:
        return [
            name
            for name, vendor in self.plan.vendors.items()
            if vendor.unseen == unseen and vendor.cases[measure.task] >= least
        ]

    def averaged(self, measure: GridMeasure, unseen: bool) -> list[str]:
        """Every vendor weighs the same in an average, so one with a handful of cases would swamp it."""
        return self.vendors(measure, unseen, ENOUGH_CASES) or self.vendors(measure, unseen)

    def values(
        self, method: str, measure: GridMeasure, vendors: Sequence[str], percent: int = ALL_LABELS
    ) -> Array:
        """Seeds x vendors, in percent. A seed is left out if its figure is undefined for any of them."""
        rows = [
            [scores[vendor].get(measure.task, {}).get(measure.figure) for vendor in vendors]
            for scores in (run.scores | {VALIDATION: run.validation} for run in self.runs(method, percent))
        ]
        shares = np.array([row for row in rows if None not in row], float)
        return np.reshape(100 * shares, (-1, len(vendors)))


class SeedNoise(NamedTuple):
    deviation: float
    freedom: int

    def margin(self, seeds: int, other_seeds: int) -> float:
        """Half the 95% interval of a difference between two methods' means."""
        spread = self.deviation * np.sqrt(1 / seeds + 1 / other_seeds)
        return float(stats.t.ppf(0.975, self.freedom) * spread)


def seed_noise(by_method: Iterable[Array]) -> SeedNoise | None:
    """Pooled over the methods that ran with several seeds: a few seeds say too little about any one."""
    repeated = [values for values in by_method if len(values) > 1]
    freedom = sum(len(values) - 1 for values in repeated)
    squares = sum(((values - values.mean()) ** 2).sum() for values in repeated)
    return SeedNoise(float(np.sqrt(squares / freedom)), freedom) if freedom else None


def read_results(folders: Sequence[Path]) -> GridResults:
    plan, cells = records.read(folders[0] / PLAN_FILE, GridPlan), {}
    for folder in folders:
        files = sorted((folder / CELLS_FOLDER).glob("*.json"))
        if not files:
            raise UserError(f"{folder} holds no finished cell. Let its grid run on, or leave it out.")
        for file in files:
            result = records.read(file, CellResult)
            if result.plan != plan.id:
                raise UserError(
                    f"{file} had other data, settings or step counts than {folders[0] / PLAN_FILE}, "
                    f"so it does not compare. Remove it, or train it again with a copy of that plan."
                )
            cells[result.cell] = result
    return GridResults(plan, list(cells.values()))
