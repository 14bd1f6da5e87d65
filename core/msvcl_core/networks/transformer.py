"""A vision transformer, such as DINOv2 (Oquab et al. 2023), as a feature extractor for square patches."""

from typing import Any

import timm
from torch import Tensor, nn

from msvcl_core.networks.backbone import as_input, centred
from msvcl_core.networks.settings import BackboneSettings


class Transformer(nn.Module):
    """N x 1 x S x S to one map of its tokens."""

    def __init__(
        self, settings: BackboneSettings, size_px: int, drop_path: float = 0.0, pretrained: bool = False
    ) -> None:
        super().__init__()
        # Public weights load only into the whole network.
        options: dict[str, Any] = {} if pretrained else {"depth": settings.blocks}
        body: Any = timm.create_model(
            settings.name,
            pretrained=pretrained,
            img_size=size_px,
            in_chans=1,
            num_classes=0,
            drop_path_rate=drop_path,
            **options,
        )
        self.body = body
        self.channels: list[int] = [body.num_features]
        for block in body.blocks:
            block.attn.fused_attn = False  # on so few tokens, a CPU's fused kernel is the slower one

    def freeze(self, blocks: int) -> None:
        """Its embeddings and its first blocks."""
        if blocks:
            self.body.requires_grad_(False)
            for part in (self.body.blocks[blocks:], self.body.norm):
                part.requires_grad_(True)

    def forward(self, patches: Tensor) -> list[Tensor]:
        maps: list[Tensor] = self.body.forward_intermediates(
            as_input(centred(patches), self), indices=1, norm=True, intermediates_only=True
        )
        return maps
