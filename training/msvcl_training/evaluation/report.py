"""The HTML report: one file, with every picture inside it."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from msvcl_training.evaluation import charts, worst_cases
from msvcl_training.evaluation.history import Features, read_losses
from msvcl_training.evaluation.marks import Case
from msvcl_training.evaluation.record import Json, subgroups
from msvcl_training.evaluation.tables import RANGES, scope, tables, vendor_label


@dataclass(frozen=True)
class Chart:
    title: str
    svg: bytes
    note: str = ""


def render_report(record: Json, cases: Sequence[Case], run: Path | None, features: Features | None) -> str:
    with charts.chart_style():
        sections = {
            "Curves": list(_curves(record, cases)),
            "Ratings": list(_ratings(record)),
            "Vendors before and after pretraining": list(_mixing(record, features)) if features else [],
            "Training losses": [
                Chart(stage.capitalize(), charts.loss_chart(losses))
                for stage, losses in (read_losses(run) if run else {}).items()
            ],
        }
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["base64"] = lambda data: b64encode(data).decode()
    template = environment.from_string(files(__package__).joinpath("report.html").read_text(encoding="utf-8"))
    return template.render(
        record=record,
        scope=f"{scope(record)} {RANGES}",
        tables=tables(record),
        sections=sections,
        galleries={
            "The worst misses": worst_cases.worst_misses(cases),
            "The most confident false marks": worst_cases.worst_false_marks(cases),
        },
        true_colour=worst_cases.TRUE_COLOUR,
        mark_colour=worst_cases.MARK_COLOUR,
    )


def _curves(record: Json, cases: Sequence[Case]) -> Iterator[Chart]:
    detection = record["overall"]["scores"]["detection"]
    if not detection["masses"]:
        return
    annotated = [case for case in cases if case.sample.annotated]
    vendors = {
        vendor_label(record, name): chosen
        for name, chosen in subgroups(annotated, lambda case: case.sample.image.vendor).items()
        if any(case.sample.masses for case in chosen) and len(chosen) < len(annotated)
    }
    groups = {"All": annotated} | vendors
    yield Chart("FROC", charts.froc_chart(groups, detection), "Masses found as the threshold is lowered.")
    yield Chart("Precision and recall", charts.precision_chart(groups), "The area under a curve is its AP50.")


def _ratings(record: Json) -> Iterator[Chart]:
    for key, title in (("birads", "BI-RADS of found masses"), ("density", "Density")):
        matrix = record["confusion"][key]
        if any(map(any, matrix["counts"])):
            yield Chart(title, charts.confusion_chart(matrix), "Shaded by the share of each row.")
    if bins := record["calibration"]["bins"]:
        note = f"Numbers count shown marks, false ones too. Brier score {record['calibration']['brier']:.3f}."
        yield Chart("Calibration", charts.calibration_chart(bins), note)


def _mixing(record: Json, features: Features) -> Iterator[Chart]:
    for at, values in features.at.items():
        yield Chart(
            f"{at.capitalize()}: mixing {record['vendor_mixing'][at]:.2f}",
            charts.tsne_chart(values, features.vendor),
            "t-SNE of backbone features. Mixing is 0 if vendors lie apart, and 1 if they are fully mixed.",
        )
