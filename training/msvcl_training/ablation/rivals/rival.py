"""What the rivals share."""

from typing import Any, TypeAlias

from torch import Tensor

from msvcl_training.engine.task import Batch, Losses, Task
from msvcl_training.tasks.supervised import LabelledBatch, SupervisedTask

AnyTask: TypeAlias = SupervisedTask[Any, Any, Any]


class Rival(Task[Batch]):
    def __init__(self, task: AnyTask) -> None:
        super().__init__()
        self.task, self.network, self.examples = task, task.network, task.examples

    def task_losses(self, maps: list[Tensor], batch: LabelledBatch[Any]) -> Losses:
        """The wrapped task's own, from the backbone's maps."""
        return self.task.losses(self.task.predict(self.network, maps, batch), batch.labels)
