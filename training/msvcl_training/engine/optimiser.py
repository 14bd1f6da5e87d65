"""Optimisers and their rate over time."""

import math
import re
from collections import defaultdict

import torch
from timm.optim.lars import Lars
from torch import nn

from msvcl_training.preset import Schedule

WARM_UP = 0.06  # the share of the steps


def make_optimiser(task: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    sorted_parameters = defaultdict(list)
    blocks = {name: _block_of(name) for name, _ in task.named_parameters()}
    last = max(filter(None, blocks.values()), default=0)
    for name, parameter in task.named_parameters():
        if parameter.requires_grad:
            rate = schedule.rate * (schedule.backbone_rate if "backbone." in name else 1)
            if (block := blocks[name]) is not None:
                rate *= schedule.layer_decay ** (last - block)
            # Biases and norms do not decay.
            sorted_parameters[rate, schedule.weight_decay * (parameter.ndim > 1)].append(parameter)
    groups = [
        {"params": parameters, "lr": rate, "peak": rate, "weight_decay": decay}
        for (rate, decay), parameters in sorted_parameters.items()
    ]
    if schedule.optimiser == "adamw":
        return torch.optim.AdamW(groups, betas=(schedule.momentum, 0.999), fused=True)
    if schedule.optimiser == "sgd":
        return torch.optim.SGD(groups, momentum=schedule.momentum)
    return Lars(groups, momentum=schedule.momentum)


def _block_of(parameter_name: str) -> int | None:
    """Its place among a transformer's blocks."""
    found = re.search(r"backbone\.body\.blocks\.(\d+)\.", parameter_name)
    return int(found[1]) if found else None


def set_rate(optimiser: torch.optim.Optimizer, step: int, steps: int) -> None:
    """A linear warm-up, then a cosine down to zero."""
    share = min((step + 1) / (WARM_UP * steps), 1) * (1 + math.cos(math.pi * step / steps)) / 2
    for group in optimiser.param_groups:
        group["lr"] = group["peak"] * share
