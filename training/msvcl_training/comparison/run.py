"""Runs the models on the same images."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from msvcl_core.analysis.manifest import Manifest
from msvcl_core.comparison import Comparison
from msvcl_core.exam.grouping import group_exams
from msvcl_core.tables.cells import word
from msvcl_core.tables.paths import FileFinder
from msvcl_core.tables.sheet import read_sheet
from msvcl_training.comparison import measures, verdict
from msvcl_training.evaluation.marks import Case
from msvcl_training.evaluation.run import WEAKEST_SCORE
from msvcl_training.samples import Sample


def analysed(samples: Sequence[Sample], model: Path, device: str | None) -> list[Case]:
    from msvcl_core.analysis.analyser import Analyser
    from msvcl_training.engine.progress import tracked

    wanted = {sample.image.path: sample for sample in samples if sample.labelled or sample.masses}
    exams = [exam.images for exam in group_exams(sample.image for sample in samples)]
    exams = [images for images in exams if any(image.path in wanted for image in images)]
    results = tracked(Analyser.open(model, device).analyse_all(exams, WEAKEST_SCORE), "Analysing", len(exams))
    by_path = {image.path: image for exam in results for image in exam.images}
    return [Case(sample, by_path[path]) for path, sample in wanted.items()]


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
) -> Comparison:
    groups, paired = measures.groups(by_model, unaided), len(models) == 2
    finds = measures.lone_finds(*by_model) if paired else []
    answer, reason = verdict.between(groups, finds) if paired else verdict.acceptance(groups[0], models[0])
    return Comparison(
        models=tuple(f"{model.name} {model.version}" for model in models),
        verdict=answer,
        reason=reason,
        groups=tuple(groups),
        lone_finds=tuple(finds),
    )
