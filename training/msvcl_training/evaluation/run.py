"""Evaluates a model through the pipeline that readers use."""

import json
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import track

from msvcl_core.analysis.manifest import Manifest
from msvcl_core.errors import UserError
from msvcl_core.exam.grouping import group_exams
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
    from msvcl_core.analysis.analyser import Analyser

    labelled = {sample.image.path: sample for sample in samples if sample.labelled}
    if not labelled:
        raise UserError(
            "No image has labels to evaluate against. Add boxes, annotated or density to the table."
        )
    _make_folder(out)
    analyser = Analyser.open(model, device)
    # Unlabelled views stay in their exam, since a reader's result depends on them too.
    exams = [exam.images for exam in group_exams(sample.image for sample in samples)]
    exams = [images for images in exams if any(image.path in labelled for image in images)]
    analysed = analyser.analyse_all(exams, min_score=WEAKEST_SCORE)
    progress = track(analysed, "Evaluating", len(exams), console=Console(stderr=True), transient=True)
    results = {image.path: image for exam in progress for image in exam.images}
    cases = [Case(sample, results[path]) for path, sample in labelled.items()]
    return write_evaluation(cases, analyser.manifest, out, run)


def write_evaluation(cases: Sequence[Case], manifest: Manifest, out: Path, run: Path | None = None) -> Json:
    record = build_record(cases, manifest)
    if features := read_features(run) if run else None:
        record["vendor_mixing"] = {at: vendor_mixing(f, features.vendor) for at, f in features.at.items()}
    _make_folder(out)
    _write(out / RECORD_FILE, json.dumps(record, indent=1))
    _write(out / REPORT_FILE, render_report(record, cases, run, features))
    return record


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"{folder} cannot be created ({error.strerror}). Choose another folder.") from error


def _write(file: Path, text: str) -> None:
    try:
        file.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise UserError(
            f"{file} cannot be written ({error.strerror}). Free space, or choose another folder."
        ) from error
