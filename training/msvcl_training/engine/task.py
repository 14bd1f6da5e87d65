"""What the loop needs from whatever it trains."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

import numpy as np
from torch import Tensor, nn

from msvcl_training.engine import processes

Batch = TypeVar("Batch")
Losses = dict[str, Tensor]


class Task(nn.Module, ABC, Generic[Batch]):
    network: nn.Module  # the part whose weights are kept; other submodules only serve training
    examples: int  # in one epoch

    @abstractmethod
    def draw(self, random: np.random.Generator, size: int, step: int) -> Batch:
        """A random batch, on the device."""

    @abstractmethod
    def forward(self, batch: Batch) -> Losses:
        """Named losses, which the loop adds up."""


def weighted_mean(losses: Tensor, weights: Tensor) -> Tensor:
    """Over the batches of all processes. It is 0 where nothing has weight."""
    return (losses * weights).sum() / processes.averaged(weights.sum()).clamp(min=1e-3)
