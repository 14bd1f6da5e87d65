"""`msvcl-train card`."""

from pathlib import Path
from typing import Annotated

import typer

from msvcl_training.data.command import DataArgument


def card(
    data: DataArgument,
    model: Annotated[Path, typer.Option(metavar="DIR", help="The model's folder. Its card is rewritten.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report goes.")] = Path("evaluation"),
    name_sets: Annotated[
        bool, typer.Option("--name-sets", help="Name each data set after its folder. For public data.")
    ] = False,
    device: Annotated[
        str | None, typer.Option(metavar="D", help="cpu, cuda or mps.", show_default="the fastest")
    ] = None,
) -> None:
    """Measure a model on held-out images, and write the figures into its card."""
    from msvcl_training.data.loading import read_data
    from msvcl_training.model.figures import record_figures

    found = read_data(data).checked()
    record_figures(model, [*found.samples, *found.refused], out, {}, device, name_sets)
