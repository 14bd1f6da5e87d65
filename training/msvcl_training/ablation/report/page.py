"""Writes the report: one HTML file with every picture inside it, and the tables as CSV."""

from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from msvcl_training.ablation import records
from msvcl_training.ablation.methods import COMPARED, RECIPES
from msvcl_training.ablation.records import EXAMPLES_FILE, Examples
from msvcl_training.ablation.report import figures
from msvcl_training.ablation.report.results import ENOUGH_CASES, read_results
from msvcl_training.ablation.report.tables import GROUPS, scores_csv, table_csv, tables
from msvcl_training.engine import atomic
from msvcl_training.evaluation.charts import chart_style
from msvcl_training.evaluation.worst_cases import MARK_COLOUR, TRUE_COLOUR

REPORT_FOLDER = "report"


def write_report(folders: Sequence[Path]) -> Path:
    results, out = read_results(folders), folders[0] / REPORT_FOLDER
    made = tables(results)
    with chart_style():
        fractions, mixings = figures.fractions_chart(results), list(figures.mixings(results))
    side_by_side = results.methods(("imagenet", *COMPARED)) or results.methods()
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["base64"] = lambda data: b64encode(data).decode()
    template = environment.from_string(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    page = template.render(
        plan=results.plan,
        cells=results.cells,
        recipes=RECIPES,
        groups=GROUPS,
        enough=ENOUGH_CASES,
        tables=made,
        fractions=fractions,
        mixings=mixings,
        examples=records.read(folders[0] / EXAMPLES_FILE, Examples).by_vendor,
        shown={method: results.runs(method)[0].examples for method in side_by_side},
        true_colour=TRUE_COLOUR,
        mark_colour=MARK_COLOUR,
    )
    contents = {
        "report.html": page.encode(),
        "scores.csv": scores_csv(results),
        "label-fractions.svg": fractions,
    }
    contents |= {f"{table.name}.csv": table_csv(table) for table in made}
    contents |= {f"tsne-{mixing.method}.svg": mixing.svg for mixing in mixings}
    for name, content in contents.items():
        if content:
            atomic.write(out / name, content)
    return out / "report.html"
