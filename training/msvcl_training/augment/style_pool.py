"""The paper's pool of styles: an image's M versions, and the blends of every two."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from torch import Tensor

from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.patches import Indices

ALPHAS = np.arange(1, 10) / 10


class Blends(NamedTuple):
    first: Indices  # styles, by their place
    second: Indices
    alpha: Floats

    def drawn(self, random: np.random.Generator, count: int) -> "Blends":
        chosen = random.integers(len(self.alpha), size=count)
        return Blends(self.first[chosen], self.second[chosen], self.alpha[chosen])


def style_pool(styles: int, blended: bool) -> Blends:
    """C(M, 2) * 9 + M styles, or without blending the M alone."""
    pool = [(style, style, 0.0) for style in range(styles)]
    if blended:
        pool += [(a, b, float(alpha)) for a, b in combinations(range(styles), 2) for alpha in ALPHAS]
    first, second, alpha = zip(*pool, strict=True)
    return Blends(np.array(first), np.array(second), np.array(alpha))


def blend(first: Tensor, second: Tensor, alpha: Tensor) -> Tensor:
    return first * (1 - alpha) + second * alpha
