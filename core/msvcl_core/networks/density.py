"""Breast density, A to D, from the whole breast."""

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from msvcl_core.exam.findings import DensityCategory
from msvcl_core.networks.backbone import Backbone
from msvcl_core.networks.patches import FlatPictures, Footprints, Indices, Pictures
from msvcl_core.networks.settings import DensitySettings


class DensityNetwork(nn.Module):
    def __init__(self, settings: DensitySettings, drop_path: float = 0.0) -> None:
        super().__init__()
        self.settings = settings
        self.backbone = Backbone(settings.backbone, drop_path)
        channels = self.backbone.channels[-1]
        last = nn.Linear(channels, len(DensityCategory))
        nn.init.zeros_(last.weight)
        self.output = nn.Sequential(nn.LayerNorm(channels), nn.Dropout(drop_path), last)

    def forward(self, pictures: Tensor) -> Tensor:
        """N x 1 x S x S to N x 4 logits."""
        return self.predict(self.backbone(pictures), pictures)

    def predict(self, maps: list[Tensor], pictures: Tensor) -> Tensor:
        # Density is a share of the breast, so the air around it must not count.
        breast = functional.adaptive_avg_pool2d(
            (pictures > 0).float(), (maps[-1].shape[2], maps[-1].shape[3])
        )
        pooled = (maps[-1] * breast).sum((2, 3)) / breast.sum((2, 3)).clamp(min=1)
        logits: Tensor = self.output(pooled.to(maps[-1].dtype))
        return logits.float()

    def grade(self, pictures: Pictures, indices: Indices) -> Tensor:
        flat = pictures.at(self.settings.pixel_mm)
        logits: Tensor = self(flat.cut(whole_breasts(flat, indices), self.settings.size_px))
        return logits


def whole_breasts(flat: FlatPictures, indices: Indices) -> Footprints:
    sizes_mm = flat.sizes_mm[indices]
    return Footprints.upright(indices, sizes_mm / 2, np.max(sizes_mm, axis=1))
