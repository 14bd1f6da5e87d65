"""A close look at one box: is it a mass, and how suspicious?"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from msvcl_core.exam.findings import Birads
from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.backbone import Backbone
from msvcl_core.networks.patches import Footprints, Indices, Pictures, upload
from msvcl_core.networks.settings import MassSettings
from msvcl_core.networks.transformer import Transformer

# Side targets that steady the training. They are not shown.
DESCRIPTORS = (
    *("round", "oval", "lobulated", "irregular", "architectural_distortion", "lymph_node"),
    *("circumscribed", "obscured", "microlobulated", "ill_defined", "spiculated"),
)
MIN_SIDE_MM = 10  # a smaller box gets this much tissue around it all the same


class MassOutputs(NamedTuple):
    """Logits, but for the features."""

    is_mass: Tensor  # N
    malignant: Tensor  # N
    birads: Tensor  # N x 5
    descriptors: Tensor  # N x len(DESCRIPTORS)
    features: Tensor  # N x F, the appearance for the matcher


class MassNetwork(nn.Module):
    def __init__(self, settings: MassSettings, drop_path: float = 0.0) -> None:
        super().__init__()
        self.settings = settings
        self.backbone: Backbone | Transformer = (
            Transformer(settings.backbone, settings.size_px, drop_path)
            if settings.backbone.blocks
            else Backbone(settings.backbone, drop_path)
        )
        self.feature_count = 2 * self.backbone.channels[-1]
        self.dropout = nn.Dropout(drop_path)
        self.output = nn.Linear(self.feature_count + 1, 2 + len(Birads) + len(DESCRIPTORS))
        nn.init.zeros_(self.output.weight)

    def forward(self, patches: Tensor, sides_mm: Tensor) -> MassOutputs:
        """`sides_mm` are the patches' sides: resizing would otherwise hide how large a mass is."""
        return self.predict(self.backbone(patches), sides_mm)

    def predict(self, maps: list[Tensor], sides_mm: Tensor) -> MassOutputs:
        last = maps[-1]
        rim = last.shape[-1] // 4
        middle = last[..., rim : last.shape[-2] - rim, rim : last.shape[-1] - rim]
        pooled = torch.stack([middle.mean((2, 3)), last.mean((2, 3))], 1)
        features = functional.layer_norm(pooled, pooled.shape[-1:]).flatten(1)
        size = 4 * torch.log(sides_mm / (16 * self.settings.context))[:, None]
        logits = self.output(torch.cat([self.dropout(features), size.to(features.dtype)], 1)).float()
        birads, descriptors = logits[:, 2:].split([len(Birads), len(DESCRIPTORS)], 1)
        return MassOutputs(logits[:, 0], logits[:, 1], birads, descriptors, features.float())

    def footprints(self, pictures: Indices, boxes_mm: Floats) -> Footprints:
        longer = np.maximum((boxes_mm[:, 2:] - boxes_mm[:, :2]).max(1), MIN_SIDE_MM)
        return Footprints.upright(
            pictures, (boxes_mm[:, :2] + boxes_mm[:, 2:]) / 2, longer * self.settings.context
        )

    def describe(self, pictures: Pictures, indices: Indices, boxes_mm: Floats) -> MassOutputs:
        """One box for each index."""
        flat, footprints = pictures.at(self.settings.pixel_mm), self.footprints(indices, boxes_mm)
        outputs: MassOutputs = self(
            flat.cut(footprints, self.settings.size_px), sides_of(footprints, flat.device)
        )
        return outputs


def sides_of(footprints: Footprints, device: torch.device) -> Tensor:
    return upload(np.sqrt(np.abs(np.linalg.det(footprints.axes_mm))), device)
