"""A timm network as a feature extractor for grey pictures."""

from typing import Any

import timm
import torch
from torch import Tensor, nn

from msvcl_core.errors import UserError
from msvcl_core.networks.settings import BackboneSettings


class Backbone(nn.Module):
    """N x 1 x H x W to one map for each stride from 8 up to the settings' last."""

    def __init__(self, settings: BackboneSettings, drop_path: float = 0.0, imagenet: bool = False) -> None:
        super().__init__()
        self.strides = [stride for stride in (8, 16, 32) if stride <= settings.stride]
        options: dict[str, Any] = {"depths": settings.depths} if settings.depths else {}
        self.body = timm.create_model(
            settings.name,
            pretrained=imagenet,
            features_only=True,
            in_chans=1,
            out_indices=(-3, -2, -1)[: len(self.strides)],
            drop_path_rate=drop_path,
            **options,
        )
        maps: Any = self.body.feature_info
        self.channels: list[int] = maps.channels()
        if maps.reduction() != self.strides:
            raise UserError(
                f"The backbone {settings.name} has strides of {maps.reduction()} where {self.strides} are "
                "needed, so boxes would land in the wrong place. Choose one that ends at a stride of 32."
            )

    def freeze(self, stages: int) -> None:
        """Its stem and its first stages, where most of a backward pass's time goes."""
        for name, part in self.body.named_children():
            if stages:
                part.requires_grad_(False)
                stages -= name.startswith(("stages", "layer"))

    def forward(self, pictures: Tensor) -> list[Tensor]:
        maps: list[Tensor] = self.body(as_input(centred(pictures), self))
        return maps

    def pooled(self, pictures: Tensor) -> Tensor:
        return self.forward(pictures)[-1].mean((2, 3))


def centred(pictures: Tensor) -> Tensor:
    """To about the range of the greys that ImageNet weights expect."""
    return (pictures - 0.45) / 0.25


def as_input(pictures: Tensor, network: nn.Module) -> Tensor:
    return pictures.to(next(network.parameters()).dtype, memory_format=torch.channels_last)


def conv_block(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()
    )
