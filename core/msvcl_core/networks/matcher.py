"""Embeds a mark so that the CC and MLO marks of one mass lie close together."""

import torch
from torch import Tensor, nn

APPEARANCE_SIZE = 8
CUE_COUNT = 4


class Matcher(nn.Module):
    def __init__(self, feature_count: int) -> None:
        super().__init__()
        self.appearance = nn.Linear(feature_count, APPEARANCE_SIZE, bias=False)
        self.cue_weights = nn.Parameter(torch.tensor([2.5, 0.5, 4.0, 2.5]))
        # A breast is not pressed alike in both views, so an MLO's cues are shifted towards a CC's.
        self.mlo_shift = nn.Linear(CUE_COUNT, CUE_COUNT)
        nn.init.normal_(self.appearance.weight, std=0.1 / feature_count**0.5)
        nn.init.zeros_(self.mlo_shift.weight)
        nn.init.zeros_(self.mlo_shift.bias)

    def forward(self, features: Tensor, cues_mm: Tensor, is_mlo: Tensor) -> Tensor:
        """N x F features, N x 4 of `Landmarks.cues` and N flags to N x 12."""
        to_nipple, to_wall, size, depth = cues_mm.unbind(1)
        cues = torch.stack(
            [to_nipple / 10 - 6, to_wall / 10 - 4, 2 * torch.log(size / 16), depth / 10 - 5], 1
        )
        cues = cues + is_mlo[:, None] * 0.1 * self.mlo_shift(cues)
        return torch.cat([self.appearance(features), cues * self.cue_weights], 1)
