"""Measures a finished model, and puts the figures in its manifest and card."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msvcl_core.analysis.manifest import read_manifest
from msvcl_core.analysis.sharing import shareable
from msvcl_core.splits import Split
from msvcl_training.engine.progress import say
from msvcl_training.evaluation.record import measured_vendors
from msvcl_training.evaluation.run import REPORT_FILE, evaluate_model
from msvcl_training.model.assemble import write_manifest
from msvcl_training.samples import Sample


def record_figures(
    model: Path,
    samples: Sequence[Sample],
    out: Path,
    metrics: dict[str, Any],
    device: str | None,
    name_sets: bool = False,
) -> None:
    """Each data set is measured on its test split, or on `val` if it has no labels there."""
    tested = {sample.source for sample in samples if sample.split is Split.TEST and sample.labelled}
    held_out = [one for one in samples if one.split is (Split.TEST if one.source in tested else Split.VAL)]
    manifest = read_manifest(model)
    changes: dict[str, Any] = {"metrics": manifest.metrics | metrics}
    if any(sample.labelled for sample in held_out):
        record = evaluate_model(held_out, model, out, run=out, device=device)
        names = {"data_sets": record["data_sets"]} if name_sets else {}
        changes["metrics"]["evaluation"] = shareable(record) | names
        changes["evaluated_on"] = measured_vendors(record)
        say(f"The report is {out / REPORT_FILE}")
    else:
        say("No labelled image is held out, so the model has not been evaluated.")
    write_manifest(model, manifest.model_copy(update=changes))
