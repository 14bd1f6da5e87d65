"""The paper's Tables 2 to 5."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from msvcl_training.ablation.methods import BASELINE, COMPARED, RECIPES
from msvcl_training.ablation.report.results import (
    AP50,
    FOUR_TASKS,
    SENSITIVITY,
    VALIDATION,
    GridMeasure,
    GridResults,
    seed_noise,
)

GROUPS = {False: "Seen", True: "Unseen"}


@dataclass(frozen=True)
class TableEntry:
    mean: float
    over_vendors: float | None  # standard deviations
    over_seeds: float | None
    change: float | None  # from the baseline
    margin: float | None  # the change that seeds alone explain

    @property
    def beyond_noise(self) -> bool:
        return self.change is not None and self.margin is not None and abs(self.change) > self.margin


@dataclass(frozen=True)
class Column:
    group: str
    title: str
    note: str  # the cases or the vendors behind it
    noise: float | None  # the deviation between seeds, pooled over methods
    entries: dict[str, TableEntry]  # by method


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    seeds: dict[str, int]  # of each method, in the order of the rows
    columns: list[Column]


def tables(results: GridResults) -> list[Table]:
    starts = [name for name, recipe in RECIPES.items() if not recipe.rival]
    made = []
    for number, subject, methods in ((2, "Starts", starts), (4, "Rivals", COMPARED)):
        seeds = {method: len(results.runs(method)) for method in results.methods(methods)}
        for name, title, columns in (
            (f"table-{number}", f"Table {number}. {subject}: detection, AP50", _by_vendor(results, AP50)),
            (
                f"table-{number}-sensitivity",
                f"Table {number}, as sensitivity at 0.5 false marks per image",
                _by_vendor(results, SENSITIVITY),
            ),
            (f"table-{number + 1}", f"Table {number + 1}. {subject}: the four tasks", _by_task(results)),
        ):
            made.append(Table(name, title, seeds, list(columns)))
    made.append(_validation(results))
    return [table for table in made if table.seeds and any(column.entries for column in table.columns)]


def table_csv(table: Table) -> bytes:
    parts = ("", ", SD over vendors", ", SD over seeds", ", change from SimCLR", ", noise margin")
    header = ["Method", "Seeds", *(f"{c.group} {c.title}{part}" for c in table.columns for part in parts)]

    def fields(entry: TableEntry | None) -> list[str]:
        values = vars(entry).values() if entry else [None] * len(parts)
        return ["" if value is None else f"{value:.2f}" for value in values]

    rows = [
        [RECIPES[method].title, seeds, *(f for c in table.columns for f in fields(c.entries.get(method)))]
        for method, seeds in table.seeds.items()
    ]
    return _csv([header, *rows])


def scores_csv(results: GridResults) -> bytes:
    """Every figure of every cell. A vendor's name follows its group, so it never passes for a formula."""
    rows: list[Sequence[object]] = [("method", "labels_percent", "seed", "images", "task", "figure", "value")]
    for result in results.cells:
        sets = {
            f"{GROUPS[results.plan.vendors[name].unseen]} {name}": one for name, one in result.scores.items()
        }
        for images, scores in (sets | {"Validation": result.validation}).items():
            rows += [(*result.cell, images, task, *pair) for task in scores for pair in scores[task].items()]
    return _csv(rows)


def _validation(results: GridResults) -> Table:
    return Table(
        "validation",
        "On the validation images: choose a recipe by these, and only report the tables above",
        {method: len(results.runs(method)) for method in results.methods()},
        [_column(results, one, [VALIDATION], "Seen", one.title, "") for one in (SENSITIVITY, *FOUR_TASKS)],
    )


def _by_vendor(results: GridResults, measure: GridMeasure) -> Iterator[Column]:
    for unseen, group in GROUPS.items():
        for vendor in results.vendors(measure, unseen):
            masses = results.plan.vendors[vendor].cases[measure.task]
            yield _column(results, measure, [vendor], group, vendor, f"{masses} masses")
        if vendors := results.averaged(measure, unseen):
            yield _column(results, measure, vendors, group, "Average", ", ".join(vendors))


def _by_task(results: GridResults) -> Iterator[Column]:
    for unseen, group in GROUPS.items():
        for measure in FOUR_TASKS:
            if vendors := results.averaged(measure, unseen):
                yield _column(results, measure, vendors, group, measure.title, ", ".join(vendors))


def _column(
    results: GridResults, measure: GridMeasure, vendors: list[str], group: str, title: str, note: str
) -> Column:
    found = {method: results.values(method, measure, vendors) for method in results.methods()}
    found = {method: values for method, values in found.items() if len(values)}
    noise, entries = seed_noise(values.mean(1) for values in found.values()), {}
    for method, values in found.items():
        baseline = None if method == BASELINE else found.get(BASELINE)
        entries[method] = TableEntry(
            mean=values.mean(),
            over_vendors=values.mean(0).std(ddof=1) if len(vendors) > 1 else None,
            over_seeds=values.mean(1).std(ddof=1) if len(values) > 1 else None,
            change=None if baseline is None else values.mean() - baseline.mean(),
            margin=None if baseline is None or noise is None else noise.margin(len(values), len(baseline)),
        )
    return Column(group, title, note, noise.deviation if noise else None, entries)


def _csv(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode("utf-8-sig")  # the mark makes Excel read it as UTF-8
