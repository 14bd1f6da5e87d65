"""`msvcl`: the window, or a command. Qt, torch and pydicom are imported only by what needs them."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from msvcl_app.errorlog import explained, log_error
from msvcl_core import program
from msvcl_core.dicom.decoders import warm_up
from msvcl_core.errors import UserError
from msvcl_core.home import active_model
from msvcl_core.splits import Split

_SETTINGS = {"help_option_names": ["-h", "--help"]}
window = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
commands = typer.Typer(add_completion=False, pretty_exceptions_enable=False, context_settings=_SETTINGS)

_PATHS = "DICOM files, folders, ZIPs, or a data set's images.csv."
Model = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", exists=True, file_okay=False, help="A model's folder. Default: the active model."
    ),
]
Device = Annotated[
    str | None, typer.Option(metavar="D", help="cpu, cuda, cuda:1 or mps. Default: the best present.")
]


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"msvcl {version('msvcl')}")
        raise typer.Exit


@window.command(
    context_settings=_SETTINGS,
    epilog="Without a window: 'msvcl analyze' analyses files, 'msvcl readings' lists what is signed, "
    "'msvcl serve' receives exams from a PACS, "
    "'msvcl restore' brings back a backup, and 'msvcl doctor' checks the installation. "
    "Each has its own --help.",
)
def view(
    paths: Annotated[list[Path] | None, typer.Argument(metavar="PATH", exists=True, help=_PATHS)] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Open a synthetic exam.")] = False,
    model: Model = None,
    device: Device = None,
    style: Annotated[str | None, typer.Option(metavar="NAME", help="Preview another vendor's look.")] = None,
    alpha: Annotated[
        float | None, typer.Option(metavar="X", min=0, max=1, help="How much of it. Default: 1.")
    ] = None,
    screenshot: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", dir_okay=False, help="Wait for the analysis, save the window, and exit."
        ),
    ] = None,
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Read mammograms, with a model's marks. Research software, not a medical device."""
    if alpha is not None and style is None:
        raise typer.BadParameter("It needs --style.", param_hint="--alpha")
    if paths:
        warm_up()
    from msvcl_app.launch import open_window

    amount = 1.0 if alpha is None else alpha
    raise typer.Exit(open_window(paths or [], demo, model, device, style, amount, screenshot))


@commands.command()
def analyze(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", exists=True, readable=False, help=_PATHS)],
    json: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write one entry for every file.")
    ] = None,
    png: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="Write each image with its marks.")
    ] = None,
    dicom_out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", file_okay=False, help="Write a CAD SR, a presentation state and a summary."
        ),
    ] = None,
    model: Model = None,
    device: Device = None,
    split: Annotated[Split | None, typer.Option(help="Only these rows of an images.csv.")] = None,
    min_score: Annotated[
        float | None,
        typer.Option(metavar="X", min=0, max=1, help="Add weaker marks to the JSON, for scoring."),
    ] = None,
    faint: Annotated[
        bool, typer.Option("--faint", help="Add the faint marks to the table and the JSON.")
    ] = False,
) -> None:
    """Analyse mammograms without a window.

    Exit status: 0 done; 1 a file failed or nothing was analysed, and the rest was done; 2 wrong usage.
    """
    from msvcl_app.batch.run import Batch, run

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # like Ctrl-C, it keeps what is finished
    batch = Batch(
        paths=paths,
        model=model or active_model(),
        device=device,
        split=split,
        min_score=min_score,
        faint=faint,
        json=json,
        png=png,
        dicom_out=dicom_out,
    )
    raise typer.Exit(run(batch))


@commands.command()
def readings(
    search: Annotated[
        str, typer.Option(metavar="TEXT", help="Only those with these words: a name, ID, date or finding.")
    ] = "",
    json: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write them in full.")
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write a row for each.")
    ] = None,
    pdf: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="Write their reports.")
    ] = None,
    dicom_out: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="Write their DICOM results.")
    ] = None,
) -> None:
    """List the signed readings. Their image files are not needed.

    Exit status: 0 done; 1 a reading is damaged or was not written, and the rest was done; 2 wrong usage.
    """
    from msvcl_app.batch.readings import ReadingsOptions, list_readings

    reports = None
    if pdf:
        from msvcl_app.window.pdf import offscreen_writer

        reports = pdf, offscreen_writer()
    options = ReadingsOptions(search=search, json=json, csv=csv, pdf=reports, dicom_out=dicom_out)
    raise typer.Exit(list_readings(options))


@commands.command()
def doctor(model: Model = None, device: Device = None) -> None:
    """Report versions, device, decoders and model, and run a self-test."""
    from msvcl_app.doctor import examine

    raise typer.Exit(0 if examine(model or active_model(), device) else 1)


@commands.command()
def serve(model: Model = None, device: Device = None) -> None:
    """Receive exams over DICOM, analyse each once it is complete, and fill the worklist.

    It is set up in the window (PACS > Set up), or in pacs.json in the product's folder.
    """
    from msvcl_app.serving import run_service

    run_service(model or active_model(), device)


@commands.command()
def restore(
    number: Annotated[int | None, typer.Argument(help="The backup's number. Without one, it asks.")] = None,
    only_list: Annotated[bool, typer.Option("--list", help="List the backups, and change nothing.")] = False,
) -> None:
    """Go back to a backup of the readings. The file that it replaces is kept."""
    from msvcl_app.restoring import restore_backup

    restore_backup(number, only_list)


def main() -> None:
    program.begin()
    is_command = sys.argv[1:2] in (["analyze"], ["readings"], ["doctor"], ["serve"], ["restore"])
    try:
        (commands if is_command else window)(prog_name="msvcl")
    except (UserError, OSError) as error:
        _fail(str(explained(error)), 2)
    except Exception as error:
        _fail(f"An unexpected error stopped the work. Its details are in {log_error(error)}.", 1)


def _fail(message: str, status: int) -> None:
    typer.secho(message, fg="red", err=True)
    sys.exit(status)


if __name__ == "__main__":
    main()
