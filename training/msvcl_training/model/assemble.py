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
from msvcl_core.analysis.manifest import CARD_FILE, MANIFEST_FILE, Calibration, GroupCutoffs, Manifest
from msvcl_core.analysis.weights import (
    SearchNetworks,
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
from msvcl_training.model.group_cutoffs import group_cutoffs
from msvcl_training.model.thresholds import Thresholds, Validation, bands_for, threshold_to_match
from msvcl_training.styles.stage import StyleSet

UNTUNED = Thresholds(shown=0.25, faint=0.05)
SEARCH_STAGES = {"specks", "groups"}


def assemble(
    run: Run, weights: Mapping[str, Weights], styles: StyleSet, kept: Sequence[str], command: str
) -> Path:
    """`kept` names the networks that are the parent's, unchanged."""
    named = dict(weights) | {
        generator_name(place): one for place, one in enumerate(styles.generators.values())
    }
    stored = {name: packed(one, name == "masses" and run.preset.masses.int8) for name, one in named.items()}
    files = {weights_file(name): safetensors.torch.save(one) for name, one in stored.items()}
    if run.parent:  # packed again, an 8-bit network would double in size
        files |= {weights_file(name): (run.parent.folder / weights_file(name)).read_bytes() for name in kept}

    def as_stored(name: str) -> Weights:
        return unpacked(safetensors.torch.load(files[weights_file(name)]))

    parent, trained = run.parent.manifest if run.parent else None, set(weights) - set(kept)
    # The search for calcifications moves no score of a mass.
    manifest = parent if parent and trained and trained <= SEARCH_STAGES else _calibrated(run, as_stored)
    cutoffs = parent.calcifications if parent else None
    if "groups" in trained:
        networks = SearchNetworks.built(as_stored, run.device, fast_precision(run.device))
        cutoffs = group_cutoffs(run, networks, cutoffs if cutoffs and "specks" in kept else GroupCutoffs())
    checksums = {name: checksum(content) for name, content in files.items()}
    finished = {
        "version": digest([checksums, manifest.calibration, manifest.threshold, *filter(None, [cutoffs])])[
            :10
        ],
        "calcifications": cutoffs,
        "metrics": _lasting_metrics(run),
        "styles": styles.titles,
        "looks": styles.looks,
        "generators": tuple(styles.generators),
        "history": (_history(run, kept, command), *(parent.history if parent else ())),
        "checksums": checksums,
    }
    return _write_folder(run.folder.path / MODEL_FOLDER, manifest.model_copy(update=finished), files)


def _calibrated(run: Run, weights: Callable[[str], Weights]) -> Manifest:
    """All that a manifest says about masses."""
    cases = _validation_cases(run, run.architecture, weights)
    parent, alike = run.parent.manifest if run.parent else None, _scaled_alike(run)
    population = _population(run, cases)
    calibration = calibrate(cases, alike.manifest.calibration if alike else Calibration())
    calibration = calibration.model_copy(update={"rates": bool(population)})
    validation = Validation(cases, calibration)
    thresholds = _thresholds(run, validation)
    vendors = {breast.image.vendor for breast in run.training} | set(parent.trained_on if parent else ())
    return Manifest(
        name=run.preset.name,
        version="",
        architecture=run.architecture,
        calibration=calibration,
        threshold=thresholds.shown,
        faint_threshold=thresholds.faint,
        bands=thresholds.bands,
        band_shares=validation.band_shares(thresholds.bands),
        operating_points=thresholds.points,
        population=population,
        trained_on=tuple(sorted(vendors)),
    )


def _lasting_metrics(run: Run) -> dict[str, Any]:
    """How real the parent's styles look still holds while its generators are unchanged."""
    styles = run.parent.manifest.metrics.get("styles") if run.parent else None
    return {"styles": styles | {"sensitivity": {}}} if styles and not run.folder.begun("styles") else {}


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
    at_most = 1.0
    if run.preset.holds_sensitivity:
        before = Validation(_validation_cases(run, old.architecture, parent.weights), old.calibration)
        at_most = threshold_to_match(before.curve, old.threshold, validation.curve)
    chosen = validation.thresholds(run.preset, at_most)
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
        "groups": sum(len(breast.sample.groups) for breast in breasts),
        "reviewed_places": sum(bool(place.verdict) for breast in breasts for place in breast.sample.places),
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
