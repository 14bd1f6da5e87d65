"""`msvcl-train ablate` and `ablate-report`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from msvcl_core.errors import UserError
from msvcl_training.ablation.cells import PERCENTS, grid_cells, part_of
from msvcl_training.ablation.methods import RECIPES
from msvcl_training.ablation.request import GridRequest
from msvcl_training.data.command import DataArgument
from msvcl_training.preset import load_preset


def ablate(
    data: DataArgument,
    unseen: Annotated[
        list[str], typer.Option(metavar="DOMAIN", help="A vendor to keep out of all training. Repeatable.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The grid's folder.")],
    preset: Annotated[
        str, typer.Option(metavar="NAME", help="starter, paper, grid, grid-cpu, or a .toml file.")
    ] = "starter",
    minutes: Annotated[
        float | None,
        typer.Option(min=0.01, max=10**6, metavar="N", help="Shorten the stages so that the grid fits."),
    ] = None,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--method", metavar="NAME", help=f"{', '.join(RECIPES)}. Repeatable.", show_default="all"
        ),
    ] = None,
    percents: Annotated[
        list[int] | None,
        typer.Option(
            "--labels",
            min=1,
            max=100,
            metavar="PERCENT",
            help="Of the labelled patients. Repeatable.",
            show_default=", ".join(map(str, PERCENTS)),
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, max=100, metavar="N", help="Runs of each cell.")] = 3,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a setting: detector.batch=4."),
    ] = None,
    workers: Annotated[int, typer.Option(min=1, max=64, metavar="N", help="Processes on this machine.")] = 1,
    part: Annotated[str, typer.Option(metavar="I/N", help="This machine's share of the cells.")] = "1/1",
    plan_only: Annotated[
        bool, typer.Option("--plan-only", help="Plan, estimate the time, and stop.")
    ] = False,
    device: Annotated[
        str | None, typer.Option(metavar="D", help="cpu, cuda or mps.", show_default="the fastest")
    ] = None,
) -> None:
    """Compare starts, objectives and rivals at equal budgets, as the paper does. The same command resumes."""
    chosen = [method.lower() for method in methods or ()]
    if unknown := [method for method in chosen if method not in RECIPES]:
        raise typer.BadParameter(f"{unknown[0]} is none of {', '.join(RECIPES)}.", param_hint="--method")
    number, parts = _share(part)
    settings = load_preset(preset, [*(changes or ()), *([f"minutes={minutes}"] if minutes else ())])
    grid = grid_cells(chosen, percents or PERCENTS, range(settings.seed, settings.seed + seeds))
    cells = part_of(grid, number, parts)
    vendors = [vendor.strip().casefold() for vendor in unseen]

    from msvcl_training.ablation.grid import run_grid
    from msvcl_training.ablation.records import PLAN_FILE, cell_file

    if parts > 1 and settings.minutes and not plan_only and not (out / PLAN_FILE).exists():
        raise UserError(
            f"{out / PLAN_FILE} is missing, so each part would turn the minutes into steps of its own. "
            "Run the command with --plan-only on one machine, and copy that file to the others."
        )
    failures = run_grid(GridRequest(data, vendors, out, settings, grid, cells, workers, device, plan_only))
    if not plan_only and any(cell_file(out, cell).exists() for cell in grid):
        ablate_report([out])
    if failures:
        lines = [f"  {name}: {reason}" for name, reason in failures.items()]
        raise UserError("\n".join(["These failed, and the same command tries them again:", *lines]))


def ablate_report(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="A grid's folder, or those of its parts.")
    ],
) -> None:
    """Write the tables and figures of a grid's finished cells, into the first folder."""
    from msvcl_training.ablation.report.page import write_report

    typer.echo(f"The report is {write_report(folders)}")


def _share(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,3})/(\d{1,3})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise typer.BadParameter("Write 2/3 for the second of three machines.", param_hint="--part")
    return int(found[1]), int(found[2])
