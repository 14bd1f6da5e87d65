"""A copy of a network that trails it, and a memory of that copy's outputs."""

import copy
from typing import Self

import torch
from torch import Tensor, nn

EMPTY = -1


class Trailing(nn.Module):
    """A running mean of a network's weights. It gets no gradients."""

    def __init__(self, network: nn.Module, momentum: float) -> None:
        super().__init__()
        self.copy, self.momentum = copy.deepcopy(network).requires_grad_(False).eval(), momentum

    def train(self, mode: bool = True) -> Self:
        # One process's batch statistics would tell which keys came with a query, so running ones are used.
        return super().train(False)

    @torch.no_grad()
    def follow(self, network: nn.Module, step: int) -> None:
        """At first the plain mean of all steps: in a short run the copy would otherwise never move."""
        weight = max(1 - self.momentum, 1 / (step + 1))
        torch._foreach_lerp_(_floats(self.copy), _floats(network), weight)

    @torch.no_grad()
    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.copy(inputs)
        return outputs


class Memory(nn.Module):
    """The latest keys, newest first, each with a row of tags. Unfilled rows are tagged EMPTY."""

    keys: Tensor
    tags: Tensor

    def __init__(self, size: int, width: int, tags: int) -> None:
        super().__init__()
        self.register_buffer("keys", torch.zeros(size, width))
        self.register_buffer("tags", torch.full((size, tags), EMPTY))

    def remember(self, keys: Tensor, tags: Tensor) -> None:
        self.keys = torch.cat([keys, self.keys])[: len(self.keys)]
        self.tags = torch.cat([tags, self.tags])[: len(self.tags)]


def _floats(network: nn.Module) -> list[Tensor]:
    return [value for value in (*network.parameters(), *network.buffers()) if value.is_floating_point()]
