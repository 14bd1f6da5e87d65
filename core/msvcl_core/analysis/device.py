"""Where the networks run, and the fast form in which they do."""

import torch
from torch import nn
from torch.fx.experimental.optimization import fuse

from msvcl_core.errors import UserError


def choose_device(name: str | None = None) -> torch.device:
    """The named device, else the GPU if there is one."""
    if name in (None, "auto"):
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        probe = torch.zeros(1, device=name)
        probe.item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UserError(f"The device '{name}' is not available here. Use cpu, or leave it out.") from error
    return probe.device


def fast_precision(device: torch.device) -> torch.dtype:
    """Half precision only where the hardware has it: emulated, it is slower than fp32."""
    if device.type == "cpu":
        return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.bfloat16
    return torch.float16


def make_fast(network: nn.Module, device: torch.device, precision: torch.dtype) -> None:
    """Readies a network for inference, in place."""
    network.eval().requires_grad_(False)
    _fold_batch_norms(network)
    network.to(device, precision, memory_format=torch.channels_last)  # type: ignore[call-overload]


def _fold_batch_norms(module: nn.Module) -> None:
    for name, child in module.named_children():
        if not any(type(part) is nn.BatchNorm2d for part in child.modules()):
            continue
        if isinstance(child, nn.Sequential) or name == "body":
            setattr(module, name, fuse(child, inplace=True))
        else:
            _fold_batch_norms(child)
