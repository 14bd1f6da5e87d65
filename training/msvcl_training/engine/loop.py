"""The one training loop."""

import copy
import io
import json
import math
import time
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils._triton import has_triton

from msvcl_core.analysis.device import fast_precision
from msvcl_core.analysis.weights import Weights
from msvcl_core.errors import UserError
from msvcl_core.networks.backbone import Backbone
from msvcl_training.engine import atomic, processes
from msvcl_training.engine.depthwise import speed_up_depthwise
from msvcl_training.engine.memory import reuse_freed_memory
from msvcl_training.engine.optimiser import make_optimiser, set_rate
from msvcl_training.engine.progress import tracked
from msvcl_training.engine.task import Task
from msvcl_training.preset import Schedule

LOG_POINTS = 100
MAX_GRADIENT_NORM = 10.0
CHECKPOINT_SECONDS = (8, 240)
STARTED = time.monotonic()


class Trainer:
    """Each step's randomness follows from the seed and its number, so a resumed run is the same run."""

    def __init__(
        self, name: str, task: Task[Any], schedule: Schedule, seed: int, device: torch.device
    ) -> None:
        self.name, self.schedule, self.seed, self.device = name, schedule, seed, device
        if processes.count() > 1 and device.type == "cuda":
            task = nn.SyncBatchNorm.convert_sync_batchnorm(task)
        self.task = task.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        if device.type == "cpu":
            speed_up_depthwise(self.task)
            reuse_freed_memory()
        for part in self.task.modules():
            if schedule.compile and device.type == "cuda" and has_triton() and isinstance(part, Backbone):
                part.compile()
        self.module: nn.Module = self.task
        if processes.count() > 1:
            self.module = DistributedDataParallel(
                self.task, find_unused_parameters=True, broadcast_buffers=False
            )
        self.optimiser = make_optimiser(self.task, schedule)
        self.kept: Weights = copy.deepcopy(self.task.network.state_dict())
        self.done = 0
        self.log: list[dict[str, float]] = []

    @property
    def full_steps(self) -> int:
        return int(np.ceil(self.schedule.epochs * self.task.examples / self.schedule.batch))

    def seconds_per_step(self) -> float:
        """Times a few steps, and undoes them."""
        before = copy.deepcopy(self._state())
        times: list[float] = []
        while len(times) < 2 or processes.by_leader(lambda: len(times) < 12 and sum(times[1:]) < 0.5):
            started = time.perf_counter()
            float(sum(self.step(len(times), 100).values()))  # waits for the device
            times.append(time.perf_counter() - started)
        self._restore(before)
        return float(np.median(times[1:]))

    def resume(self, checkpoint: Path) -> None:
        self._restore(torch.load(checkpoint, map_location=self.device, weights_only=True))

    def train(self, steps: int, checkpoint: Path, log_file: Path) -> Weights:
        saved = time.monotonic()
        recent: list[dict[str, Tensor]] = []
        for step in tracked(range(self.done, steps), f"Training {self.name}", steps, self.done):
            recent.append(self.step(step, steps))
            self.done = step + 1
            # A kill costs at most a twelfth of the time so far, and never five minutes.
            due = time.monotonic() - saved > np.clip((time.monotonic() - STARTED) / 12, *CHECKPOINT_SECONDS)
            if due or self.done == steps or self.done % max(steps // LOG_POINTS, 1) == 0:
                self._record(recent, log_file)
                recent = []
            if due and processes.is_leader():
                self._save(checkpoint)
                saved = time.monotonic()
        return {name: value.cpu().contiguous() for name, value in self.kept.items()}

    def step(self, step: int, steps: int) -> dict[str, Tensor]:
        random = np.random.default_rng([self.seed, zlib.crc32(self.name.encode()), step, processes.rank()])
        torch.manual_seed(random.integers(2**62))
        set_rate(self.optimiser, step, steps)
        self.optimiser.zero_grad()
        with torch.no_grad():
            batch = self.task.draw(random, math.ceil(self.schedule.batch / processes.count()), step)
        with torch.autocast(self.device.type, torch.bfloat16, fast_precision(self.device) is torch.bfloat16):
            losses: dict[str, Tensor] = self.module(batch)
        torch.stack(list(losses.values())).sum().backward()
        nn.utils.clip_grad_norm_(self.task.parameters(), MAX_GRADIENT_NORM)
        self.optimiser.step()
        if self.schedule.average or step == steps - 1:
            self._average(step, steps)
        return {name: loss.detach() for name, loss in losses.items()}

    def _average(self, step: int, steps: int) -> None:
        now = self.task.network.state_dict()
        floats = [name for name, value in now.items() if value.is_floating_point()]
        weight = 1 / max(min(self.schedule.average * steps, (step + 1) / 3), 1)
        torch._foreach_lerp_([self.kept[name] for name in floats], [now[name] for name in floats], weight)

    def _record(self, recent: list[dict[str, Tensor]], log_file: Path) -> None:
        means = {name: float(torch.stack([one[name] for one in recent]).mean()) for name in recent[0]}
        if not all(map(math.isfinite, means.values())):
            raise UserError(
                f"The {self.name} loss diverged by step {self.done}. Start a new run with a lower rate, "
                f"such as --set {self.name}.rate={self.schedule.rate / 4:g}."
            )
        self.log.append({"step": self.done, **means})
        if processes.is_leader():
            with atomic.replacing(log_file, durable=False) as stream:
                stream.write("".join(json.dumps(line) + "\n" for line in self.log).encode())

    def _save(self, checkpoint: Path) -> None:
        content = io.BytesIO()  # torch would turn a full disk into an error of its own
        torch.save(self._state(), content)
        atomic.write(checkpoint, content.getvalue())

    def _state(self) -> dict[str, Any]:
        return {
            "task": self.task.state_dict(),
            "optimiser": self.optimiser.state_dict(),
            "kept": self.kept,
            "done": self.done,
            "log": self.log,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.task.load_state_dict(state["task"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.kept, self.done, self.log = state["kept"], state["done"], state["log"]
