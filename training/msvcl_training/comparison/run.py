"""From what each model said of the same images to their comparison."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from msvcl_core.analysis.manifest import Manifest
from msvcl_core.comparison import ModelComparison
from msvcl_core.tables.cells import word
from msvcl_core.tables.paths import FileFinder
from msvcl_core.tables.sheet import read_sheet
from msvcl_training.comparison import measures, verdict
from msvcl_training.evaluation.marks import Case


def read_unaided(tables: Iterable[Path]) -> set[Path]:
    """The images whose `reading` column says that their reader saw no model's marks."""
    unaided: set[Path] = set()
    for table in tables:
        files = FileFinder(table.parent)
        rows = read_sheet(table, required=["path"], optional=["reading"], numeric=[])
        unaided |= {files.find(row.text("path")) for row in rows if word(row.text("reading")) == "unaided"}
    return unaided


def compared(
    models: Sequence[Manifest], by_model: Sequence[Sequence[Case]], unaided: Collection[Path]
) -> ModelComparison:
    groups, paired = measures.groups(by_model, unaided), len(models) == 2
    finds = measures.lone_finds(*by_model) if paired else []
    answer, reason = verdict.between(groups, finds) if paired else verdict.acceptance(groups, models[0])
    return ModelComparison(
        models=tuple(f"{model.name} {model.version}" for model in models),
        verdict=answer,
        reason=reason,
        groups=tuple(groups),
        lone_finds=tuple(finds),
    )
