"""A model folder's networks: one safetensors file each, so that opening a model runs no code from it."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

import safetensors.torch
import torch
from torch import Tensor, nn

from msvcl_core.analysis.device import make_fast
from msvcl_core.analysis.manifest import MANIFEST_FILE, Manifest
from msvcl_core.errors import UserError
from msvcl_core.networks.calcifications import GroupNetwork, SpeckNetwork
from msvcl_core.networks.density import DensityNetwork
from msvcl_core.networks.detector import Detector
from msvcl_core.networks.generator import Generator
from msvcl_core.networks.landmarks import LandmarkNetwork
from msvcl_core.networks.masses import MassNetwork
from msvcl_core.networks.matcher import Matcher
from msvcl_core.networks.settings import Architecture

Network = TypeVar("Network", bound=nn.Module)
Weights = dict[str, Tensor]

SCALE = ":scale"  # ends the name of the tensor that scales the rows of an 8-bit matrix
LEAST_FOR_INT8 = 100_000  # numbers in a matrix


@dataclass(frozen=True)
class Networks:
    detector: Detector
    masses: MassNetwork
    density: DensityNetwork
    landmarks: LandmarkNetwork
    matcher: Matcher

    def make_fast(self, device: torch.device, precision: torch.dtype) -> None:
        for network in (self.detector, self.masses, self.density):
            make_fast(network, device, precision)
        # Too small to gain from half precision.
        make_fast(self.landmarks, device, torch.float32)
        make_fast(self.matcher, device, torch.float32)


@dataclass(frozen=True)
class SearchNetworks:
    """Those that search for calcifications. Not every model has them."""

    specks: SpeckNetwork
    groups: GroupNetwork

    @classmethod
    def built(
        cls, weights_of: Callable[[str], Weights], device: torch.device, precision: torch.dtype
    ) -> Self:
        specks = with_weights(SpeckNetwork, weights_of("specks"))
        groups = with_weights(GroupNetwork, weights_of("groups"))
        make_fast(specks, device, precision)
        make_fast(groups, device, precision)
        return cls(specks, groups)


def weights_file(name: str) -> str:
    return f"{name}.safetensors"


def generator_name(place: int) -> str:
    """Vendors' names are users' text, so they stay out of file names."""
    return f"generator-{place + 1}"


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def read_weights(folder: Path, manifest: Manifest, name: str) -> Weights:
    file = folder / weights_file(name)
    content = file.read_bytes() if file.is_file() else b""
    if checksum(content) != manifest.checksums.get(file.name):
        raise UserError(f"{file} is missing or damaged: its checksum differs. Copy the model again.")
    return unpacked(safetensors.torch.load(content))


def packed(weights: Weights, int8: bool = False) -> Weights:
    """As they are stored: in half precision, and with `int8` large matrices in 8 bits."""
    stored: Weights = {}
    for name, value in weights.items():
        if int8 and value.ndim == 2 and value.numel() >= LEAST_FOR_INT8:
            scale = value.float().abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
            stored |= {name: (value / scale).round().to(torch.int8), name + SCALE: scale}
        else:
            stored[name] = value.half() if value.is_floating_point() else value
    return stored


def unpacked(stored: Weights) -> Weights:
    return {
        name: value * stored[name + SCALE] if name + SCALE in stored else value
        for name, value in stored.items()
        if not name.endswith(SCALE)
    }


def with_weights(build: Callable[[], Network], weights: Weights) -> Network:
    with torch.device("meta"):  # skips the random initialisation
        network = build()
    full = {
        name: value.to(dtype=torch.float32 if value.is_floating_point() else None, copy=True)
        for name, value in weights.items()
    }
    network.load_state_dict(full, assign=True)
    return network.eval()


def load_networks(folder: Path, manifest: Manifest) -> Networks:
    try:
        return build_networks(manifest.architecture, lambda name: read_weights(folder, manifest, name))
    except (RuntimeError, TypeError, ValueError, FileNotFoundError) as error:
        raise UserError(
            f"{folder / MANIFEST_FILE} does not describe the weights beside it. Copy the model again."
        ) from error


def build_networks(settings: Architecture, weights_of: Callable[[str], Weights]) -> Networks:
    def load(name: str, build: Callable[[], Network]) -> Network:
        return with_weights(build, weights_of(name))

    masses = load("masses", lambda: MassNetwork(settings.masses))
    return Networks(
        detector=load("detector", lambda: Detector(settings.detector)),
        masses=masses,
        density=load("density", lambda: DensityNetwork(settings.density)),
        landmarks=load("landmarks", LandmarkNetwork),
        matcher=load("matcher", lambda: Matcher(masses.feature_count)),
    )


def load_generator(folder: Path, manifest: Manifest, source: str, target: str) -> Generator:
    name = generator_name(manifest.generators.index((source, target)))
    return with_weights(
        lambda: Generator(manifest.architecture.generator), read_weights(folder, manifest, name)
    )
