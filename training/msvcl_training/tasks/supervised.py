"""What the tasks with a backbone share: a patch source, and a parent model to stay close to."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from msvcl_core.networks.density import DensityNetwork
from msvcl_core.networks.detector import Detector
from msvcl_core.networks.masses import MassNetwork
from msvcl_core.networks.patches import Footprints, upload
from msvcl_training.augment.source import PatchSource
from msvcl_training.engine.task import Losses, Task
from msvcl_training.preset import Schedule

Network = TypeVar("Network", Detector, MassNetwork, DensityNetwork)
Outputs = TypeVar("Outputs")
Labels = TypeVar("Labels")


class Choice(NamedTuple, Generic[Labels]):
    """Where to cut, and what will be there."""

    footprints: Footprints
    size_px: int
    labels: Labels
    implant: Callable[[Tensor, Footprints], Tensor] | None = None


class LabelledBatch(NamedTuple, Generic[Labels]):
    patches: Tensor
    restyled: Tensor  # N flags
    labels: Labels


class SupervisedTask(Task[LabelledBatch[Labels]], Generic[Network, Outputs, Labels]):
    def __init__(
        self, network: Network, source: PatchSource, schedule: Schedule, parent: Network | None
    ) -> None:
        super().__init__()
        self.network: Network = network
        network.backbone.freeze(schedule.frozen)
        self.source, self.schedule = source, schedule
        # In a list, so that it stays out of checkpoints and of training mode.
        self._teachers: list[Network] = []
        if parent is not None and schedule.distil:
            self._teachers.append(parent.to(source.device).eval())

    @abstractmethod
    def choose(self, random: np.random.Generator, size: int) -> Choice[Labels]: ...

    @abstractmethod
    def predict(self, network: Network, maps: list[Tensor], batch: LabelledBatch[Labels]) -> Outputs: ...

    @abstractmethod
    def losses(self, outputs: Outputs, labels: Labels) -> Losses: ...

    @abstractmethod
    def drift(self, outputs: Outputs, parents: Outputs, restyled: Tensor) -> Tensor:
        """How far the network has moved from its parent."""

    def draw(self, random: np.random.Generator, size: int, step: int) -> LabelledBatch[Labels]:
        footprints, size_px, labels, implant = self.choose(random, size)
        pixel_mm = self.network.settings.pixel_mm
        patches = self.source.cut(footprints, pixel_mm, size_px, self.schedule.augment, random, implant)
        return LabelledBatch(patches.greys, upload(patches.restyled, self.source.device), labels)

    def forward(self, batch: LabelledBatch[Labels]) -> Losses:
        outputs = self.predict(self.network, self.network.backbone(batch.patches), batch)
        losses = self.losses(outputs, batch.labels)
        for teacher in self._teachers:
            with torch.no_grad():
                parents = self.predict(teacher, teacher.backbone(batch.patches), batch)
            losses["distil"] = self.schedule.distil * self.drift(outputs, parents, batch.restyled)
        return losses


def binary_divergence(logits: Tensor, parent_logits: Tensor) -> Tensor:
    """Kullback-Leibler, element by element."""
    wanted = parent_logits.sigmoid()
    entropy = functional.binary_cross_entropy_with_logits(parent_logits, wanted, reduction="none")
    return functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none") - entropy


def class_divergence(logits: Tensor, parent_logits: Tensor) -> Tensor:
    """Kullback-Leibler, row by row."""
    return functional.kl_div(logits.log_softmax(1), parent_logits.softmax(1), reduction="none").sum(1)
