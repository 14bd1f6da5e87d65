"""`msvcl-train compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from msvcl_core.errors import UserError
from msvcl_training.evaluation.command import Part

if TYPE_CHECKING:
    from msvcl_core.comparison import ModelComparison


def compare(
    paths: Annotated[
        list[Path], typer.Argument(metavar="OLD [NEW] DATA...", help="Models' folders, then the data.")
    ],
    split: Annotated[
        Part, typer.Option(case_sensitive=False, help="Use all for data that neither model saw.")
    ] = Part.TEST,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write comparison.json there.")] = None,
    device: Annotated[
        str | None, typer.Option(metavar="D", help="cpu, cuda or mps.", show_default="the fastest")
    ] = None,
) -> None:
    """Compare two models on held-out cases. With one model, test it for acceptance."""
    from msvcl_core.analysis.manifest import MANIFEST_FILE, read_manifest
    from msvcl_core.comparison import COMPARISON_FILE
    from msvcl_training.comparison.run import compared, read_unaided
    from msvcl_training.data.files import sort_files
    from msvcl_training.data.loading import read_data
    from msvcl_training.engine import atomic
    from msvcl_training.evaluation.run import analysed

    count = 2 if len(paths) > 1 and any(paths[1].glob("*.safetensors")) else 1
    models, data = paths[:count], paths[count:]
    manifests = [read_manifest(model) for model in models]
    if not data:
        raise UserError("Name the data after the models: msvcl-train compare OLD NEW DATA.")
    if (paths[1] / "model" / MANIFEST_FILE).exists():
        raise UserError(f"{paths[1]} is a run's folder. Give its model, {paths[1] / 'model'}.")
    found = read_data(data).checked()
    samples = [one for one in (*found.samples, *found.refused) if split in (Part.ALL, one.split.value)]
    unaided = read_unaided(sort_files(data, found.problems).tables.values())
    comparison = compared(manifests, [analysed(samples, model, device) for model in models], unaided)
    _show(comparison, split)
    if out:
        atomic.write(out / COMPARISON_FILE, comparison.model_dump_json(indent=1).encode())


def _show(comparison: "ModelComparison", split: Part) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from msvcl_core.comparison import LONE_COLUMNS

    console = Console(markup=False, highlight=False, emoji=False)

    def draw(columns: tuple[str, ...], rows: list[list[str]]) -> None:
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False)
        for cells in rows:
            table.add_row(*cells)
        if rows:
            console.print(table)
        console.print()

    console.print(f"\n{' against '.join(comparison.models)}, split: {split}\n")
    for group in comparison.groups:
        console.print(group.title)
        draw(("", *comparison.columns), [[measure.name, *measure.cells] for measure in group.measures])
    draw(LONE_COLUMNS, [find.cells for find in comparison.lone_finds])
    console.print(f"{comparison.verdict}. {comparison.reason}")
