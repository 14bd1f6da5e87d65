"""FCOS (Tian et al. 2019) for masses. One score stands for both class and centredness."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from timm.layers.norm import LayerNorm2d
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import box_iou, nms

from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.backbone import Backbone
from msvcl_core.networks.patches import Pictures, download
from msvcl_core.networks.settings import DetectorSettings

MAX_CANDIDATES = 12
NMS_IOU = 0.1  # masses seldom overlap
VOTE_IOU = 0.5


class Predictions(NamedTuple):
    """For the P places of all pyramid levels, in pixels of the input."""

    logits: Tensor  # N x P
    boxes: Tensor  # N x P x 4
    places: Tensor  # P x 2
    strides: Tensor  # P


class Detections(NamedTuple):
    boxes_mm: Floats  # K x 4, best first
    logits: Floats  # K


class Detector(nn.Module):
    def __init__(self, settings: DetectorSettings, drop_path: float = 0.0) -> None:
        super().__init__()
        self.settings = settings
        self.backbone = Backbone(settings.backbone, drop_path)
        width = settings.width
        self.laterals = nn.ModuleList(
            nn.Sequential(LayerNorm2d(channels), nn.Conv2d(channels, width, 1))
            for channels in self.backbone.channels
        )
        extra_levels = max(len(settings.strides) - len(self.laterals), 0)
        self.coarser = nn.ModuleList(nn.Conv2d(width, width, 3, 2, 1) for _ in range(extra_levels))
        # Normalised per place: statistics over the image would teach that every image has a mass.
        layers = [
            nn.Sequential(nn.Conv2d(width, width, 3, padding=1), LayerNorm2d(width), nn.ReLU())
            for _ in range(settings.tower_depth)
        ]
        self.tower = nn.Sequential(*layers)
        self.output = nn.Conv2d(width, 5, 3, padding=1)
        nn.init.normal_(self.output.weight, std=0.005)
        self.output.bias = nn.Parameter(torch.tensor([-5.0, 1, 1, 1, 1]))

    def forward(self, pictures: Tensor) -> Predictions:
        return self.predict(self.backbone(pictures))

    def predict(self, maps: list[Tensor]) -> Predictions:
        levels = [lateral(features) for lateral, features in zip(self.laterals, maps, strict=True)]
        for finer in reversed(range(len(levels) - 1)):
            levels[finer] = levels[finer] + functional.interpolate(levels[finer + 1], levels[finer].shape[2:])
        for coarser in self.coarser:
            levels.append(coarser(levels[-1]))
        outputs, places, strides = [], [], []
        for level, stride in zip(levels, self.settings.strides, strict=False):
            outputs.append(self.output(self.tower(level)).float().flatten(2).transpose(1, 2))
            rows, columns = (torch.arange(length, device=level.device) + 0.5 for length in level.shape[2:])
            places.append(torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1).view(-1, 2) * stride)
            strides.append(torch.full_like(places[-1][:, 0], stride))
        output, place, stride_px = torch.cat(outputs, 1), torch.cat(places), torch.cat(strides)
        reach = output[..., 1:].clamp(max=5).exp() * stride_px[:, None]
        boxes = torch.cat([place - reach[..., :2], place + reach[..., 2:]], -1)
        return Predictions(output[..., 0], boxes, place, stride_px)

    def find(
        self, pictures: Pictures, indices: Sequence[int], min_score: float | None = None
    ) -> list[Detections]:
        flat = pictures.at(self.settings.pixel_mm)
        least = self.settings.min_score if min_score is None else min_score
        found = []
        for batch in flat.batches(indices):
            logits, boxes, places, _ = (
                part.cpu() for part in self(flat.whole(batch, self.backbone.strides[-1]))
            )
            for index, image_logits, image_boxes in zip(batch, logits, boxes, strict=True):
                size_mm = flat.sizes_mm[index]
                within = (places * flat.pixel_mm < torch.from_numpy(size_mm)).all(1)
                kept = within & (image_logits.sigmoid() > least)
                boxes_px, best_logits = _merge(image_boxes[kept], image_logits[kept])
                boxes_mm = np.clip(download(boxes_px) * flat.pixel_mm, 0, np.tile(size_mm, 2))
                found.append(Detections(boxes_mm, download(best_logits)))
        return found


def _merge(boxes: Tensor, logits: Tensor) -> tuple[Tensor, Tensor]:
    """Keeps the best box of each cluster, and lets its neighbours vote on its edges."""
    best = nms(boxes, logits, NMS_IOU)[:MAX_CANDIDATES]
    votes = (box_iou(boxes[best], boxes) > VOTE_IOU) * logits.sigmoid() ** 2
    return votes @ boxes / votes.sum(1, keepdim=True), logits[best]
