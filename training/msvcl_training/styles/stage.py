"""The styles of a run: its parent's generators, and new ones between the vendors that it has."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import safetensors.torch
import torch

from msvcl_core.analysis.device import fast_precision, make_fast
from msvcl_core.analysis.styles import Styles
from msvcl_core.analysis.weights import Weights, checksum, generator_name, with_weights
from msvcl_core.imaging import look
from msvcl_core.networks.generator import Generator
from msvcl_core.networks.patches import download
from msvcl_training.augment.restyled import RestyledPictures
from msvcl_training.augment.source import PatchSource
from msvcl_training.engine import processes
from msvcl_training.engine.cache import CachedBreast, by_vendor, digest
from msvcl_training.engine.progress import say
from msvcl_training.engine.run import Run
from msvcl_training.styles.cyclegan import StyleTask, directions_between

IMAGES_FOR_A_LOOK = 100


@dataclass(frozen=True)
class StyleSet:
    titles: dict[str, str]
    looks: dict[str, tuple[float, ...]]
    generators: dict[tuple[str, str], Weights]


def styled_vendors(run: Run) -> dict[str, list[CachedBreast]]:
    """The vendors with enough images for generators of their own."""
    vendors = by_vendor(run.training, lambda breast: breast)
    least = run.preset.styles.min_images
    return {vendor: vendors[vendor] for vendor in sorted(vendors) if len(vendors[vendor]) >= least}


def train_styles(run: Run) -> None:
    vendors = styled_vendors(run)
    if len(vendors) < 2:
        kept = "The parent's styles are used" if run.parent else "Training goes on without styles"
        say(f"Fewer than two vendors have {run.preset.styles.min_images} training images. {kept}.")
        return

    def make_task() -> StyleTask:
        task = StyleTask(vendors, PatchSource(run.cache), run.architecture.generator, run.preset.styles)
        inherited = _parents_styles(run).generators
        for direction, generator in zip(task.directions, task.network, strict=True):
            if direction in inherited:
                generator.load_state_dict(inherited[direction])
        return task

    run.folder.train("styles", make_task)


def known_styles(run: Run) -> StyleSet:
    styles, trained = _parents_styles(run), run.folder.finished("styles")
    if trained:
        vendors = styled_vendors(run)
        for place, direction in enumerate(directions_between(list(vendors))):
            own = {
                key.partition(".")[2]: value for key, value in trained.items() if key.startswith(f"{place}.")
            }
            styles.generators[direction] = own
        flat = run.cache.at(look.PIXEL_MM)
        for vendor, breasts in vendors.items():
            some = breasts[:: max(len(breasts) // IMAGES_FOR_A_LOOK, 1)]
            looks = [look.look_of(download(flat.picture(breast.index))) for breast in some]
            styles.looks[vendor] = tuple(np.mean(looks, axis=0).round(4).tolist())
            styles.titles[vendor] = run.preset.styles.titles.get(
                vendor, styles.titles.get(vendor, vendor.title())
            )
    return styles


def patch_source(run: Run, styles: StyleSet) -> PatchSource:
    """With the pool of styles, if there are any. This is where the generators run, once."""
    if not styles.generators:
        return PatchSource(run.cache)
    settings = run.architecture.generator

    @cache
    def generator(source: str, target: str) -> Generator:
        network = with_weights(lambda: Generator(settings), styles.generators[source, target])
        make_fast(
            network, run.device, fast_precision(run.device) if run.device.type == "cpu" else torch.float32
        )
        return network

    version = digest(checksum(safetensors.torch.save(weights)) for weights in styles.generators.values())
    ready = Styles(styles.looks, styles.generators, generator, settings.pixel_mm)
    return PatchSource(run.cache, processes.leader_first(lambda: RestyledPictures(run.cache, ready, version)))


def _parents_styles(run: Run) -> StyleSet:
    if run.parent is None:
        return StyleSet({}, {}, {})
    manifest = run.parent.manifest
    generators = {
        way: run.parent.weights(generator_name(place)) for place, way in enumerate(manifest.generators)
    }
    return StyleSet(dict(manifest.styles), dict(manifest.looks), generators)
