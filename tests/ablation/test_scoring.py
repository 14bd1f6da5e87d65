"""From a cell's detections to its figures and examples."""

import numpy as np
import pytest
import torch

from msvcl_core.networks.detector import Detections
from msvcl_training.ablation import examples, scoring
from msvcl_training.data.loading import load_samples
from msvcl_training.engine.cache import PictureCache
from scored_cases import mark, result
from toy_grid import write_phantoms


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scoring")
    data = write_phantoms(folder / "data", {"soft": ("train",), "new": ("test",)})
    return PictureCache(load_samples([data]), folder / "cache", 1.0, torch.device("cpu"))


def test_the_detectors_boxes_are_scored_by_vendor(cache):
    def scored_image(breast):
        # On the new vendor a false box outranks each true one.
        logits = [2.0, 1.0] if breast.image.vendor == "soft" else [1.0, 2.0]
        boxes = np.vstack([breast.boxes_mm, breast.boxes_mm - 25])
        return scoring.ScoredImage(breast, Detections(boxes, np.array(logits)))

    scores = scoring.by_vendor([scored_image(breast) for breast in cache.breasts])
    figures = ("ap50", "sensitivity@0.5", "sensitivity@1")
    assert [scores["soft"]["detector"][name] for name in figures] == [1, 1, 1]
    assert [scores["new"]["detector"][name] for name in figures] == [0.5, 0, 1]


def test_a_shown_mark_on_a_mass_lies_on_it_in_the_example(cache):
    def scored_image(breast):
        box = breast.sample.masses[0].box
        return scoring.ScoredImage(breast, None, result(mark(box, 0.9), mark(box, 0.1), density="C"))

    results = examples.results_on(cache, [scored_image(breast) for breast in cache.breasts])["new"]
    pictures = examples.pictures_of(cache).by_vendor["new"]
    assert [picture.view for picture in pictures] == ["CC", "MLO"]
    for picture, found in zip(pictures, results, strict=True):
        assert [one.box for one in found.marks] == [pytest.approx(picture.masses[0][0], abs=0.06)]
