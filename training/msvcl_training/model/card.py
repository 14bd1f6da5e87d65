"""MODEL_CARD.md, written from the manifest."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from msvcl_core.analysis.manifest import Manifest
from msvcl_core.imaging.detail import FINE_UP_TO_MM, SEARCHED_UP_TO_MM
from msvcl_training.evaluation.tables import markdown_tables


def model_card(manifest: Manifest) -> str:
    environment = Environment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters["figure"] = lambda value: "–" if value is None else f"{value:.2f}"
    template = environment.from_string((files(__package__) / "card.md").read_text(encoding="utf-8"))
    evaluation = manifest.metrics.get("evaluation")
    return template.render(
        model=manifest,
        run=manifest.history[0],
        results=markdown_tables(evaluation) if evaluation else "",
        fine_mm=FINE_UP_TO_MM,
        searched_mm=round(SEARCHED_UP_TO_MM, 1),
        styles=manifest.metrics.get("styles"),
    )
