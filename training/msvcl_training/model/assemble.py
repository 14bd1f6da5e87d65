"""Calibrates a run's networks, and writes them as a model folder."""

import shutil
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import safetensors.torch

from msvcl_core.analysis.device import fast_precision
from msvcl_core.analysis.manifest import CARD_FILE, MANIFEST_FILE, Calibration, Manifest
from msvcl_core.analysis.weights import Weights, build_networks, checksum, generator_name, weights_file
from msvcl_training.engine import atomic
from msvcl_training.engine.cache import digest
from msvcl_training.engine.run import Run
from msvcl_training.engine.run_folder import MODEL_FOLDER
from msvcl_training.model.calibrate import (
    Case,
    calibrate,
    curve_of,
    observe_cases,
    operating_points,
    proven_masses,
    rate_to_match,
)
from msvcl_training.model.card import model_card
from msvcl_training.styles.stage import StyleSet

UNTUNED_THRESHOLD = 0.25


def assemble(
    run: Run, weights: Mapping[str, Weights], styles: StyleSet, kept: Sequence[str], command: str
) -> Path:
    """`kept` names the networks that are the parent's, unchanged."""
    named = dict(weights) | {
        generator_name(place): one for place, one in enumerate(styles.generators.values())
    }
    halved = {name: _halved(one) for name, one in named.items()}
    cases = _validation_cases(run, halved.__getitem__)

    parent = run.parent.manifest if run.parent else None
    calibration = calibrate(cases, parent.calibration if parent else Calibration())
    calibration = calibration.model_copy(update={"rates": bool(_population(run, cases))})
    rate = run.preset.false_per_image
    if run.parent:
        before = curve_of(_validation_cases(run, run.parent.weights), run.parent.manifest.calibration)
        rate = max(rate, rate_to_match(before, run.parent.manifest.threshold, curve_of(cases, calibration)))
    points = operating_points(cases, calibration, rate)
    files = {weights_file(name): safetensors.torch.save(one) for name, one in halved.items()}
    checksums = {name: checksum(content) for name, content in files.items()}
    threshold = points[1].threshold if 1 in points else parent.threshold if parent else UNTUNED_THRESHOLD
    vendors = {breast.image.vendor for breast in run.training} | set(parent.trained_on if parent else ())
    manifest = Manifest(
        name=run.preset.name,
        version=digest([checksums, calibration, threshold])[:10],
        architecture=run.architecture,
        calibration=calibration,
        threshold=threshold,
        faint_threshold=min([threshold, *(point.threshold for point in points.values())]),
        operating_points=tuple(dict.fromkeys(points.values())),
        population=_population(run, cases),
        styles=styles.titles,
        looks=styles.looks,
        generators=tuple(styles.generators),
        trained_on=tuple(sorted(vendors)),
        history=(_history(run, kept, command), *(parent.history if parent else ())),
        checksums=checksums,
    )
    return _write_folder(run.folder.path / MODEL_FOLDER, manifest, files)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """And the card, which is made from it."""
    atomic.write(folder / CARD_FILE, model_card(manifest).encode())
    atomic.write(folder / MANIFEST_FILE, manifest.model_dump_json(indent=1).encode() + b"\n")


def _validation_cases(run: Run, weights: Callable[[str], Weights]) -> list[Case]:
    networks = build_networks(run.architecture, weights)
    networks.make_fast(run.device, fast_precision(run.device))
    labelled = [breast for breast in run.validation if breast.sample.masses or breast.sample.annotated]
    return observe_cases(networks, run.cache, labelled)


def _halved(weights: Weights) -> Weights:
    return {name: value.half() if value.is_floating_point() else value for name, value in weights.items()}


def _population(run: Run, cases: Sequence[Case]) -> str:
    outcomes = [malignant for _, malignant in proven_masses(cases)]
    if not outcomes:
        return run.parent.manifest.population if run.parent else ""
    cases_of = run.preset.population or "this site's validation cases"
    return f"{cases_of}, {sum(outcomes) / len(outcomes):.0%} of them malignant"


def _history(run: Run, kept: Sequence[str], command: str) -> dict[str, Any]:
    breasts = run.training
    return {
        "date": date.today().isoformat(),
        "command": command,
        "credit": run.preset.credit,
        "parent": run.parent.manifest.version if run.parent else None,
        "start": run.preset.start,
        "pretraining": run.preset.pretrain.method
        if "pretrain" in run.folder.plan.steps and "detector" not in kept
        else None,
        "images": dict(sorted(Counter(breast.image.vendor for breast in breasts).items())),
        "patients": len({breast.image.patient for breast in breasts}),
        "masses": sum(len(breast.sample.masses) for breast in breasts),
        "landmark_masks": sum(breast.sample.landmarks is not None for breast in breasts),
        "steps": run.folder.plan.steps,
        "kept": list(kept),
    }


def _write_folder(folder: Path, manifest: Manifest, files: Mapping[str, bytes]) -> Path:
    """Made beside its place and then moved there, so that a folder with this name is always a whole model."""
    draft = folder.with_name(f"{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    for name, content in files.items():
        atomic.write(draft / name, content)
    write_manifest(draft, manifest)
    shutil.rmtree(folder, ignore_errors=True)
    return draft.rename(folder)
