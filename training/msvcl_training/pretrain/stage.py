"""The backbone that the tasks start from."""

import io
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch
from torch import nn

from msvcl_core.analysis.device import fast_precision, make_fast
from msvcl_core.analysis.weights import Weights
from msvcl_core.errors import UserError
from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.backbone import Backbone
from msvcl_core.networks.density import whole_breasts
from msvcl_core.networks.patches import download
from msvcl_core.networks.settings import BackboneSettings
from msvcl_core.networks.transformer import Transformer
from msvcl_training.augment.source import PatchSource
from msvcl_training.engine import atomic, processes
from msvcl_training.engine.cache import PictureCache
from msvcl_training.engine.run import Run
from msvcl_training.evaluation.history import FEATURES_FILE
from msvcl_training.preset import Method
from msvcl_training.pretrain.task import ContrastiveTask

FEATURES_PER_VENDOR = 100


def pretrain(run: Run, source: PatchSource) -> None:
    if run.preset.pretrain.method is Method.NONE:
        return
    trained = train_backbone(run, source)
    if not processes.by_leader((run.folder.path / FEATURES_FILE).exists):
        processes.by_leader(lambda: _save_features(run, trained))


def train_backbone(run: Run, source: PatchSource) -> Weights:
    schedule = run.preset.pretrain

    def make_task() -> ContrastiveTask:
        backbone = Backbone(run.architecture.detector.backbone, schedule.drop)
        load_start(backbone, _before_pretraining(run))
        return ContrastiveTask(backbone, run.training, source, schedule)

    return run.folder.train("pretrain", make_task)


def start_weights(run: Run) -> Weights:
    """Of the backbone: pretrained where this run has done that."""
    return _before_pretraining(run) | (run.folder.finished("pretrain") or {})


def mass_start_weights(run: Run) -> Weights:
    """A transformer shares no layer with the other networks, so it starts from its own public weights."""
    settings = run.architecture.masses
    if not settings.backbone.blocks:
        return start_weights(run)
    if run.preset.start == "random":
        return {}
    name = settings.backbone.name
    return _public_weights(name, lambda: Transformer(settings.backbone, settings.size_px, pretrained=True))


def load_start(backbone: nn.Module, weights: Weights) -> None:
    """A shorter backbone takes the layers that it has."""
    if weights:
        backbone.load_state_dict({name: weights[name] for name in backbone.state_dict()})


def _before_pretraining(run: Run) -> Weights:
    if run.parent:
        weights = run.parent.weights("detector").items()
        return {key.removeprefix("backbone."): value for key, value in weights if key.startswith("backbone.")}
    return imagenet_weights(run.architecture.detector.backbone.name) if run.preset.start == "imagenet" else {}


@cache
def imagenet_weights(name: str) -> Weights:
    return _public_weights(name, lambda: Backbone(BackboneSettings(name=name), imagenet=True))


def _public_weights(name: str, fetch: Callable[[], nn.Module]) -> Weights:
    try:
        with torch.random.fork_rng(devices=[]):  # whether this is cached must not change what follows
            return fetch().state_dict()
    except (OSError, RuntimeError) as error:
        raise UserError(
            f"The public weights of {name} cannot be fetched ({error}). Connect to the internet once. "
            "Retraining with --preset site needs no download."
        ) from error


def breast_features(run: Run, weights: Weights, cache: PictureCache, indices: Sequence[int]) -> Floats:
    """What a backbone with these weights makes of whole breasts. With none, it is the run's random start."""
    torch.manual_seed(run.preset.seed)
    backbone = Backbone(run.architecture.detector.backbone)
    load_start(backbone, weights)
    make_fast(backbone, run.device, fast_precision(run.device))
    schedule = run.preset.pretrain
    flat, chunks = cache.at(schedule.pixel_mm), np.array_split(indices, len(indices) // 16 + 1)
    with torch.inference_mode():
        patches = (flat.cut(whole_breasts(flat, chunk), schedule.size_px) for chunk in chunks)
        return np.concatenate([download(backbone.pooled(some)) for some in patches])


def _save_features(run: Run, trained: Weights) -> None:
    """For the report's t-SNE."""
    by_vendor: dict[str, list[int]] = {}
    for breast in [*run.validation, *run.training]:
        by_vendor.setdefault(breast.image.vendor, []).append(breast.index)
    indices = [index for some in by_vendor.values() for index in some[:FEATURES_PER_VENDOR]]
    before, after = (
        breast_features(run, one, run.cache, indices) for one in (_before_pretraining(run), trained)
    )
    content = io.BytesIO()
    vendors = np.array([run.cache.breasts[index].image.vendor for index in indices])
    np.savez(content, before=before, after=after, vendor=vendors)
    atomic.write(run.folder.path / FEATURES_FILE, content.getvalue())
