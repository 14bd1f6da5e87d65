"""The `msvcl-train` command line. Heavy libraries load only once a command needs them."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from msvcl_core import program
from msvcl_training.ablation.command import ablate, ablate_report
from msvcl_training.comparison.command import compare
from msvcl_training.data.command import DataArgument, check
from msvcl_training.engine.errors import explained
from msvcl_training.evaluation.command import evaluate
from msvcl_training.model.command import card

HELP = {
    "run": "Check the data, train every stage, and write a model with its report. The same command resumes.",
    "styles": "Train a CycleGAN for each pair of vendors, and measure how well they work.",
    "pretrain": "Pretrain the backbone with MSVCL+, on the styles of the folder or the parent.",
    "finetune": "Train the tasks and write a model, from whatever styles and pretraining the folder holds.",
}

Out = Annotated[Path, typer.Option(metavar="DIR", help="The run's folder. The model goes to DIR/model.")]
PresetName = Annotated[
    str, typer.Option(metavar="NAME", help="site, quick, starter, paper, or a .toml file.")
]
Minutes = Annotated[
    float | None, typer.Option(min=0.01, metavar="N", help="Shorten the stages to fit this time.")
]
Device = Annotated[
    str | None, typer.Option(metavar="D", help="cpu, cuda or mps.", show_default="the fastest")
]
Changes = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting: detector.batch=4.")
]


def training_command(name: str) -> Callable[..., None]:
    def command(
        data: DataArgument,
        out: Out,
        preset: PresetName = "site",
        minutes: Minutes = None,
        parent: Annotated[
            Path | None, typer.Option("--from", metavar="MODEL", help="Continue from it.")
        ] = None,
        seed: Annotated[int | None, typer.Option(min=0, metavar="N", help="Makes a run repeatable.")] = None,
        changes: Changes = None,
        report_on: Annotated[
            list[Path] | None,
            typer.Option(
                metavar="DATA", hidden=name != "run", help="More data for the report, and only for it."
            ),
        ] = None,
        calibrate_on: Annotated[
            list[Path] | None,
            typer.Option(metavar="DATA", help="More data, only to set scores and thresholds."),
        ] = None,
        device: Device = None,
    ) -> None:
        from msvcl_training.data.loading import calibration_only, read_data, report_only
        from msvcl_training.preset import load_preset

        given = {"minutes": minutes, "seed": seed}
        settings = [
            *(changes or ()),
            *(f"{key}={value}" for key, value in given.items() if value is not None),
        ]
        recipe = load_preset(preset, settings)
        found = read_data(data).checked()
        for_report = [*found.samples, *found.refused, *report_only(report_on or (), found.samples)]
        for_run = [*found.samples, *calibration_only(calibrate_on or (), found.samples)]

        from msvcl_training import pipeline
        from msvcl_training.engine import processes
        from msvcl_training.engine.run import open_run, parent_for

        # For the model card. Folders' names can hold a patient's, so paths stay out.
        words = ["msvcl-train", name, "DATA", "--out", "DIR", "--preset", Path(preset).name]
        if parent:
            words += ["--from", "MODEL"]
        if calibrate_on:
            words += ["--calibrate-on", "DATA"]
        line = shlex.join([*words, *(word for setting in settings for word in ("--set", setting))])
        with (
            processes.joined(device) as chosen,
            open_run(
                for_run, out, recipe, pipeline.STAGES_OF[name], parent_for(recipe, parent), chosen
            ) as run,
        ):
            if name == "run":
                pipeline.everything(run, for_report, line)
            elif name == "finetune":
                pipeline.finetune_only(run, line)
            elif name == "pretrain":
                pipeline.pretrain_only(run)
            else:
                pipeline.styles_only(run)

    return command


app = typer.Typer(
    help="Retrains MSVCL's models. Research software, not a medical device.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(check)
for _name, _help in HELP.items():
    app.command(_name, help=_help)(training_command(_name))
app.command()(evaluate)
app.command()(card)
app.command()(compare)
app.command()(ablate)
app.command()(ablate_report)


def main() -> None:
    program.begin()
    try:
        app()
    except Exception as error:
        typer.echo(explained(error), err=True)
        sys.exit(1)
