"""Evaluates a model through the pipeline that readers use."""

import json
from collections.abc import Sequence
from pathlib import Path

from msvcl_core.analysis.manifest import Manifest, read_manifest
from msvcl_core.errors import UserError
from msvcl_core.exam.grouping import group_exams
from msvcl_core.exam.scores import of_readable
from msvcl_training.engine import atomic
from msvcl_training.engine.progress import tracked
from msvcl_training.evaluation.history import read_features, vendor_mixing
from msvcl_training.evaluation.marks import Case
from msvcl_training.evaluation.record import Json, build_record
from msvcl_training.evaluation.report import render_report
from msvcl_training.samples import Sample

RECORD_FILE = "evaluation.json"
REPORT_FILE = "report.html"
WEAKEST_SCORE = 0.01  # the curves need marks far below those that are shown


def evaluate_model(
    samples: Sequence[Sample], model: Path, out: Path, *, run: Path | None = None, device: str | None = None
) -> Json:
    """Scores all the labelled samples, and writes the record and the report into `out`.

    `run` is a training run's folder, whose losses and features join the report.
    """
    if not any(sample.labelled for sample in samples):
        raise UserError(
            "No image has labels to evaluate against. "
            "Add boxes, annotated, density or breast_pathology to the table."
        )
    try:
        out.mkdir(parents=True, exist_ok=True)  # before the slow part
    except OSError as error:
        raise atomic.cannot_write(out, error) from error
    cases = [case for case in analysed(samples, model, device) if case.sample.labelled]
    return write_evaluation(cases, read_manifest(model), out, run)


def analysed(samples: Sequence[Sample], model: Path, device: str | None) -> list[Case]:
    """A case for each sample with any label."""
    from msvcl_core.analysis.analyser import Analyser

    wanted = {sample.image.path: sample for sample in samples if sample.labelled or sample.masses}
    # Unlabelled views stay in their exam, since a reader's result depends on them too.
    exams = group_exams(sample.image for sample in samples)
    exams = [exam for exam in exams if any(image.path in wanted for image in exam.images)]
    analyser = Analyser.open(model, device)
    weakest = min(WEAKEST_SCORE, analyser.manifest.faint_threshold)
    results = tracked(analyser.analyse_all((exam.images for exam in exams), weakest), "Analysing", len(exams))
    cases = {}
    for exam, result in zip(exams, results, strict=True):
        as_read = of_readable(exam, result)
        for found in result.images:
            if found.path in wanted:
                cases[found.path] = Case(wanted[found.path], found, as_read)
    return [cases[path] for path in wanted if path in cases]  # an outdated copy of an image has none


def write_evaluation(cases: Sequence[Case], manifest: Manifest, out: Path, run: Path | None = None) -> Json:
    record = build_record(cases, manifest)
    if features := read_features(run) if run else None:
        record["vendor_mixing"] = {at: vendor_mixing(f, features.vendor) for at, f in features.at.items()}
    atomic.write(out / RECORD_FILE, json.dumps(record, indent=1).encode())
    atomic.write(out / REPORT_FILE, render_report(record, cases, run, features).encode(errors="replace"))
    return record
