"""A vendor classifier that learns from real patches only, and then judges restyled ones."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from msvcl_core.networks.backbone import as_input, conv_block
from msvcl_core.networks.filters import with_grain
from msvcl_core.networks.patches import FlatPictures, Footprints, Indices, upload
from msvcl_training.engine.cache import CachedBreast
from msvcl_training.engine.task import Losses, Task

SIZE_PX = 96
WIDTHS = (16, 32, 64, 64)
TRIES = 6


class Judge(nn.Module):
    def __init__(self, vendors: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv_block(2, WIDTHS[0]), *(conv_block(a, b, 2) for a, b in pairwise(WIDTHS))
        )
        self.output = nn.Linear(WIDTHS[-1], vendors)

    def forward(self, patches: Tensor) -> Tensor:
        logits: Tensor = self.output(self.body(as_input(with_grain(patches), self)).mean((2, 3)))
        return logits.float()


class JudgeTask(Task[tuple[Tensor, Tensor]]):
    def __init__(self, by_vendor: Mapping[str, Sequence[CachedBreast]], flat: FlatPictures) -> None:
        super().__init__()
        self.network: Judge = Judge(len(by_vendor))
        self.pictures = [[breast.index for breast in breasts] for breasts in by_vendor.values()]
        self.flat = flat
        self.examples = sum(map(len, self.pictures))

    def draw(self, random: np.random.Generator, size: int, step: int) -> tuple[Tensor, Tensor]:
        vendors = random.integers(len(self.pictures), size=size)
        indices = np.array([self.pictures[one][random.integers(len(self.pictures[one]))] for one in vendors])
        return patches_inside(self.flat, indices, random), upload(vendors, self.flat.device)

    def forward(self, batch: tuple[Tensor, Tensor]) -> Losses:
        return {"vendor": functional.cross_entropy(self.network(batch[0]), batch[1])}


def patches_inside(flat: FlatPictures, indices: Indices, random: np.random.Generator) -> Tensor:
    """One for each index, clear of the skin line wherever the breast is large enough."""
    tried, pixel_mm = np.repeat(indices, TRIES), flat.pixel_mm
    centres = (
        np.round(flat.sizes_mm[tried] * random.uniform(0.15, 0.8, (len(tried), 2)) / pixel_mm) * pixel_mm
    )
    with_margin = flat.cut(Footprints.upright(tried, centres, SIZE_PX * pixel_mm + 16), 8)
    best = (with_margin > 0).view(len(indices), TRIES, -1).sum(2).argmax(1).cpu().numpy()
    chosen = centres.reshape(-1, TRIES, 2)[np.arange(len(indices)), best]
    return flat.cut(Footprints.upright(indices, chosen, SIZE_PX * pixel_mm), SIZE_PX)
