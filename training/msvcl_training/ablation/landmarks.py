"""Landmarks depend on no method, so each image's are found once for the whole grid."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from msvcl_core.analysis.device import make_fast
from msvcl_core.analysis.weights import Weights, with_weights
from msvcl_core.imaging.landmarks import Landmarks
from msvcl_core.networks.landmarks import LandmarkNetwork
from msvcl_core.networks.patches import Pictures
from msvcl_training.engine import atomic
from msvcl_training.engine.cache import PictureCache

FILE = "located.npz"


class KnownLandmarks(LandmarkNetwork):
    """Stands in for the network, with the answers that it gave."""

    def __init__(self, caches: Sequence[PictureCache], folder: Path) -> None:
        super().__init__()
        with np.load(folder / FILE) as stored:
            self._points: dict[Pictures, np.ndarray] = dict(zip(caches, stored.values(), strict=True))

    def locate(self, pictures: Pictures, indices: Sequence[int]) -> list[Landmarks]:
        return [Landmarks(points[0], points[1:]) for points in self._points[pictures][list(indices)]]


def locate_all(weights: Weights, caches: Sequence[PictureCache], folder: Path) -> None:
    network = with_weights(LandmarkNetwork, weights)
    make_fast(network, caches[0].device, torch.float32)
    with torch.inference_mode():
        located = [network.locate(cache, range(len(cache.breasts))) for cache in caches]
    with atomic.replacing(folder / FILE) as stream:
        np.savez(stream, *(np.array([[one.nipple, *one.wall] for one in some]) for some in located))
