"""`msvcl-train evaluate`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from msvcl_core.errors import UserError
from msvcl_training.data.command import DataArgument

if TYPE_CHECKING:
    from msvcl_training.evaluation.record import Json


class Part(StrEnum):
    TRAIN = "train"
    VAL = "val"
    TEST = "test"
    ALL = "all"


def evaluate(
    data: DataArgument,
    model: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A model's folder.", show_default="the active model")
    ] = None,
    split: Annotated[
        Part, typer.Option(case_sensitive=False, help="Use all for data that the model never saw.")
    ] = Part.TEST,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the JSON and the report go.")] = Path(
        "evaluation"
    ),
    device: Annotated[
        str | None, typer.Option(metavar="D", help="cpu, cuda or mps.", show_default="the fastest")
    ] = None,
) -> None:
    """Measure a model on labelled images, by vendor, and write a report."""
    from msvcl_core.analysis.manifest import read_manifest
    from msvcl_core.home import active_model
    from msvcl_training.data.loading import read_data
    from msvcl_training.evaluation.run import REPORT_FILE, evaluate_model

    model = model or active_model()
    read_manifest(model)  # before the slow steps
    found = read_data(data).checked()
    samples = [*found.samples, *found.refused]
    chosen = [sample for sample in samples if split in (Part.ALL, sample.split.value)]
    held = sorted({sample.split for sample in samples if sample.labelled})
    if held and not any(sample.labelled for sample in chosen):
        raise UserError(f"No labelled image is in the {split} split. Use --split {', '.join(held)} or all.")
    _show(evaluate_model(chosen, model, out, run=model.resolve().parent, device=device))
    typer.echo(f"The report, with intervals and pictures, is {out / REPORT_FILE}")


def _show(record: "Json") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from msvcl_training.evaluation.tables import scope, tables

    console = Console(markup=False, highlight=False, emoji=False)
    console.print(scope(record), end="\n\n")
    for table in tables(record):
        drawn = Table(table.title, *table.columns, box=box.SIMPLE_HEAD, show_edge=False)
        for name, cells in table.rows:
            drawn.add_row(name, *(cell.value for cell in cells))
        console.print(drawn, "")
