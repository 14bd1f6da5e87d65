"""Which cells a grid has, and in which order they are worth doing."""

from collections.abc import Sequence
from typing import NamedTuple

from msvcl_training.ablation.methods import COMPARED, HEADLINE, RECIPES, Recipe

ALL_LABELS = 100
PERCENTS = (5, 10, 20, 50, ALL_LABELS)
HEADLINE_SEEDS = 3


class Cell(NamedTuple):
    method: str
    percent: int  # of the labelled patients
    seed: int

    @property
    def recipe(self) -> Recipe:
        return RECIPES[self.method]

    @property
    def name(self) -> str:
        return f"{self.method}_{self.percent}_seed{self.seed}"

    @property
    def all_tasks(self) -> bool:
        """With fewer labels only the detector is trained, as in the paper."""
        return self.percent == ALL_LABELS

    @property
    def start_name(self) -> str:
        start = self.recipe.start
        return f"{start.weights}_{start.method}_{start.objective}_seed{self.seed}"


def grid_cells(methods: Sequence[str], percents: Sequence[int], seeds: Sequence[int]) -> list[Cell]:
    """So ordered that a grid which is cut short is still of use. No methods means all."""
    cells = [
        Cell(method, percent, seed)
        for seed in seeds
        for percent in dict.fromkeys(percents)
        for method in dict.fromkeys(methods or RECIPES)
        if percent == ALL_LABELS or methods or method in COMPARED
    ]

    def urgency(cell: Cell) -> int:
        if cell.all_tasks and cell.method in HEADLINE and cell.seed in seeds[:HEADLINE_SEEDS]:
            return 0
        return (1 if cell.seed == seeds[0] else 3) + (not cell.all_tasks)

    return sorted(cells, key=urgency)


def part_of(cells: Sequence[Cell], part: int, parts: int) -> list[Cell]:
    """Part 1 to `parts`. Cells that share a pretraining stay together, so that no machine repeats it."""
    groups: dict[str, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(cell.start_name if cell.recipe.start.pretrained else cell.name, []).append(cell)
    shares: list[list[Cell]] = [[] for _ in range(parts)]
    for group in sorted(groups.values(), key=len, reverse=True):
        min(shares, key=len).extend(group)
    return [cell for cell in cells if cell in shares[part - 1]]
