"""What a training run left beside its model: losses, and features before and after pretraining."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from msvcl_training.evaluation.estimators import Array

LOSSES_FOLDER = "losses"
FEATURES_FILE = "features.npz"
MOST_POINTS = 1500  # t-SNE takes seconds up to here
NEIGHBOURS = 10


def read_losses(run: Path) -> dict[str, dict[str, dict[int, float]]]:
    """By stage, name and step."""
    stages: dict[str, dict[str, dict[int, float]]] = {}
    for file in sorted((run / LOSSES_FOLDER).glob("*.jsonl"), key=lambda file: file.stat().st_mtime):
        for logged in map(json.loads, file.read_text(encoding="utf-8").splitlines()):
            step = logged.pop("step")
            for name, value in logged.items():
                stages.setdefault(file.stem, {}).setdefault(name, {})[step] = value
    return stages


@dataclass(frozen=True)
class Features:
    vendor: Array  # (images,)
    at: dict[str, Array]  # "before" and "after": (images, channels), of length 1


def read_features(run: Path) -> Features | None:
    """None unless there are two vendors to compare."""
    if not (run / FEATURES_FILE).is_file():
        return None
    with np.load(run / FEATURES_FILE) as saved:
        chosen = np.random.default_rng(0).permutation(len(saved["vendor"]))[:MOST_POINTS]
        features = Features(
            saved["vendor"][chosen], {at: _unit(saved[at][chosen]) for at in ("before", "after")}
        )
    return features if len(set(features.vendor)) > 1 and len(chosen) > 3 else None


def vendor_mixing(features: Array, vendor: Array) -> float:
    """0 if every image's nearest neighbours are of its own vendor, about 1 if vendor makes no difference.

    The share of neighbours from other vendors over the share expected by chance, averaged over vendors.
    """
    similarity = features @ features.T
    np.fill_diagonal(similarity, -np.inf)
    nearest = np.argsort(-similarity, axis=1)[:, : min(NEIGHBOURS, max(1, len(vendor) // 4))]
    foreign = (vendor[nearest] != vendor[:, None]).mean(axis=1)
    chance = (vendor != vendor[:, None]).sum(axis=1) / (len(vendor) - 1)
    return float(np.mean([(foreign / chance)[vendor == name].mean() for name in set(vendor)]))


def _unit(features: Array) -> Array:
    centred = features.astype(np.float32) - features.mean(axis=0, dtype=np.float32)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12))
