"""`msvcl-train check`."""

from pathlib import Path
from typing import Annotated

import typer

DataArgument = Annotated[
    list[Path],
    typer.Argument(metavar="DATA...", help="An images.csv, COCO JSON, DICOM files, or folders of them."),
]


def check(
    data: DataArgument,
    pixels: Annotated[
        bool, typer.Option("--pixels", help="Also decode every image and mask. Slower.")
    ] = False,
) -> None:
    """Tell what the data holds, and name every problem by file and row."""
    from rich.console import Console

    from msvcl_training.data import summary
    from msvcl_training.data.loading import read_data

    console = Console(markup=False, highlight=False, emoji=False)
    found = read_data(data)
    if pixels:
        from msvcl_training.data.decoding import check_pixels

        check_pixels(found.samples, found.problems)
    if found.samples:
        console.print(summary.vendor_table(found.samples), summary.split_table(found.samples))
        console.print(*summary.label_lines(found.samples), *summary.unlearnable(found.samples), "", sep="\n")
    errors = found.problems.errors
    for note in found.problems.notes:
        console.print(f"Note: {note}", soft_wrap=True)
    for error in errors:
        console.print(f"Error: {error}", style="red", soft_wrap=True)
    if errors:
        console.print(f"{len(errors)} to correct before training.")
        raise typer.Exit(1)
    console.print("The data is ready.", style="green")
