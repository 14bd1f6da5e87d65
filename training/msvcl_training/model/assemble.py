"""Calibrates a run's networks, and writes them as a model folder."""

import shutil
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import safetensors.torch

from msvcl_core.analysis.device import fast_precision
from msvcl_core.analysis.manifest import CARD_FILE, MANIFEST_FILE, Calibration, Manifest
from msvcl_core.analysis.weights import (
    Weights,
    build_networks,
    checksum,
    generator_name,
    packed,
    unpacked,
    weights_file,
)
from msvcl_core.networks.settings import Architecture
from msvcl_training.engine import atomic
from msvcl_training.engine.cache import digest
from msvcl_training.engine.run import Parent, Run
from msvcl_training.engine.run_folder import MODEL_FOLDER
from msvcl_training.model.calibrate import ObservedCase, calibrate, masses_of_known_risk, observe_cases
from msvcl_training.model.card import model_card
from msvcl_training.model.thresholds import Thresholds, Validation, bands_for, threshold_to_match
from msvcl_training.styles.stage import StyleSet

UNTUNED = Thresholds(shown=0.25, faint=0.05)


def assemble(
    run: Run, weights: Mapping[str, Weights], styles: StyleSet, kept: Sequence[str], command: str
) -> Path:
    """`kept` names the networks that are the parent's, unchanged."""
    named = dict(weights) | {
        generator_name(place): one for place, one in enumerate(styles.generators.values())
    }
    stored = {name: packed(one, name == "masses" and run.preset.masses.int8) for name, one in named.items()}
    cases = _validation_cases(run, run.architecture, lambda name: unpacked(stored[name]))

    parent, alike = run.parent.manifest if run.parent else None, _scaled_alike(run)
    population = _population(run, cases)
    calibration = calibrate(cases, alike.manifest.calibration if alike else Calibration())
    calibration = calibration.model_copy(update={"rates": bool(population)})
    validation = Validation(cases, calibration)
    thresholds = _thresholds(run, validation)
    files = {weights_file(name): safetensors.torch.save(one) for name, one in stored.items()}
    checksums = {name: checksum(content) for name, content in files.items()}
    vendors = {breast.image.vendor for breast in run.training} | set(parent.trained_on if parent else ())
    manifest = Manifest(
        name=run.preset.name,
        version=digest([checksums, calibration, thresholds.shown])[:10],
        architecture=run.architecture,
        calibration=calibration,
        threshold=thresholds.shown,
        faint_threshold=thresholds.faint,
        bands=thresholds.bands,
        band_shares=validation.band_shares(thresholds.bands),
        operating_points=thresholds.points,
        population=population,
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


def _validation_cases(
    run: Run, architecture: Architecture, weights: Callable[[str], Weights]
) -> list[ObservedCase]:
    networks = build_networks(architecture, weights)
    networks.make_fast(run.device, fast_precision(run.device))
    labelled = [
        breast
        for breast in run.validation
        if breast.sample.masses or breast.sample.annotated or breast.sample.breast_malignant
    ]
    return observe_cases(networks, run.cache, labelled)


def _scaled_alike(run: Run) -> Parent | None:
    """The parent, if its calibration and thresholds mean anything for this run's networks."""
    return None if run.preset.masses.anew else run.parent


def _thresholds(run: Run, validation: Validation) -> Thresholds:
    parent = _scaled_alike(run)
    if parent is None:
        return validation.thresholds(run.preset) or UNTUNED
    old = parent.manifest
    if not len(validation.curve.threshold):
        return Thresholds(old.threshold, old.faint_threshold, bands=old.bands)
    before = Validation(_validation_cases(run, old.architecture, parent.weights), old.calibration)
    chosen = validation.thresholds(
        run.preset, threshold_to_match(before.curve, old.threshold, validation.curve)
    )
    assert chosen is not None
    if chosen.bands is None and old.bands:
        return replace(chosen, bands=bands_for(chosen.shown, old.bands.high))
    return chosen


def _population(run: Run, cases: Sequence[ObservedCase]) -> str:
    risks, parent = [risk for _, risk in masses_of_known_risk(cases)], _scaled_alike(run)
    if not risks:
        return parent.manifest.population if parent else ""
    cases_of = run.preset.population or "this site's validation cases"
    proven = "malignant" if set(risks) <= {0, 1} else "malignant, by pathology or else by category"
    return f"{cases_of}, {sum(risks) / len(risks):.0%} of them {proven}"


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
        "reviewed": sum(bool(breast.sample.review) for breast in breasts),
        "breast_labels": sum(breast.sample.breast_malignant is not None for breast in breasts),
        "implants": bool(run.preset.detector.implants or run.preset.masses.implants),
        "new_mass_network": run.preset.masses.anew,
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
