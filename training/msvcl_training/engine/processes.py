"""Several processes under `torchrun`. With one process, each function does the obvious."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed
from torch.distributed.nn import functional as collective

from msvcl_core.analysis.device import choose_device
from msvcl_core.errors import UserError

Value = TypeVar("Value")

PATIENCE = timedelta(days=1)  # the others wait while the leader decodes a whole archive


@contextmanager
def joined(device_name: str | None) -> Iterator[torch.device]:
    """Joins the processes that `torchrun` started, if it did, and gives this one's device."""
    device = choose_device(device_name)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield device
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    distributed.init_process_group(distributed.get_default_backend_for_device(device), timeout=PATIENCE)
    try:
        yield device
    finally:
        distributed.destroy_process_group()


def count() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def is_leader() -> bool:
    return rank() == 0


def by_leader(work: Callable[[], Value]) -> Value:
    """The leader alone does the work. All wait for it, and get its result or its UserError."""
    if count() == 1:
        return work()
    outcome: list[Any] = [None]
    if is_leader():
        try:
            outcome[0] = work()
        except UserError as error:
            outcome[0] = error
    distributed.broadcast_object_list(outcome)
    if isinstance(outcome[0], UserError):
        raise outcome[0]
    value: Value = outcome[0]
    return value


def gathered(values: Tensor) -> Tensor:
    """Every process's rows, in rank order. Gradients flow back to the process that made each."""
    return torch.cat(collective.all_gather(values.contiguous())) if count() > 1 else values


def averaged(value: Tensor) -> Tensor:
    """The mean over processes, without gradients. As a divisor, it makes a loss that of the joint batch."""
    value = value.detach().float().clone()
    if count() > 1:
        distributed.all_reduce(value)
    return value / count()


def leader_first(work: Callable[[], Value]) -> Value:
    """All do the work, but the others only once the leader has filled its caches."""
    results: list[Value] = []
    by_leader(lambda: results.append(work()))
    return results[0] if results else work()
