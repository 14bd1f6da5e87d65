"""A run's folder: its plan, and for each stage a checkpoint or the finished weights."""

import time
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from pydantic import BaseModel

from msvcl_core.analysis.weights import Weights
from msvcl_core.errors import UserError
from msvcl_core.records import read_versioned
from msvcl_training.engine import atomic, processes
from msvcl_training.engine.errors import is_out_of_memory
from msvcl_training.engine.loop import Trainer
from msvcl_training.engine.progress import say
from msvcl_training.engine.task import Task
from msvcl_training.preset import Preset, Schedule

FORMAT = 2  # format 1 lacks settings that have defaults, so it is read as it is
PLAN_FILE, MODEL_FOLDER = "plan.json", "model"
TRAINING_SHARE = 0.75  # of a time budget; the rest is for calibration and the report
MIN_STEPS = 2


class Plan(BaseModel):
    format: int = FORMAT
    preset: Preset
    data: str  # a digest of the images and their labels
    parent: str | None  # its version
    steps: dict[str, int] = {}
    seconds: dict[str, float] = {}  # that each finished stage took, with the work leading up to it


class RunFolder:
    def __init__(self, path: Path, plan: Plan, stages: Sequence[str], device: torch.device) -> None:
        """`stages` are those that this command trains, in order. They share the time budget."""
        self.path, self.stages, self.device = path, stages, device
        self._plan_file = path / PLAN_FILE
        self._resuming = processes.by_leader(self._plan_file.exists)
        self.plan = processes.by_leader(lambda: self._agree(plan))
        self._since = time.monotonic()

    def announce(self, stage: str, step: int = 0) -> None:
        """Says, once, where a run that was cut short goes on."""
        if self._resuming:
            say(f"Resuming {stage} at step {step}")
        self._resuming = False

    def begun(self, stage: str) -> bool:
        return self._weights_file(stage).exists() or (self.path / "checkpoints" / f"{stage}.pt").exists()

    def finished(self, stage: str) -> Weights | None:
        file = self._weights_file(stage)
        return safetensors.torch.load(file.read_bytes()) if processes.by_leader(file.exists) else None

    def train(self, stage: str, make_task: Callable[[], Task[Any]]) -> Weights:
        if weights := self.finished(stage):
            return weights
        checkpoint = self.path / "checkpoints" / f"{stage}.pt"
        torch.manual_seed(self.plan.preset.seed)
        # A run that continues another on the same data must not draw the same batches again.
        seed = self.plan.preset.seed + zlib.crc32((self.plan.parent or "").encode())
        try:
            trainer = Trainer(stage, make_task(), self._schedule(stage), seed, self.device)
            if stage not in self.plan.steps:
                self._plan_steps(stage, trainer)
            if processes.by_leader(checkpoint.exists):
                trainer.resume(checkpoint)
            self.announce(stage, trainer.done)
            trained = trainer.train(
                self.plan.steps[stage], checkpoint, self.path / "losses" / f"{stage}.jsonl"
            )
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            raise UserError(
                f"Too little memory to train {stage}. Close other programs and run the same command again, "
                f"or add --set {stage}.batch={max(self._schedule(stage).batch // 2, 1)} to it."
            ) from error
        processes.by_leader(lambda: self._finish(stage, trained, checkpoint))
        return trained

    def _plan_steps(self, stage: str, trainer: Trainer) -> None:
        minutes, steps = self.plan.preset.minutes, trainer.full_steps
        step_seconds = trainer.seconds_per_step() if minutes else 0

        def decide() -> int:
            self.plan.steps[stage] = steps
            if minutes:
                spent = (
                    sum(self.plan.seconds.get(name, 0) for name in self.stages)
                    + time.monotonic()
                    - self._since
                )
                shares = [self._schedule(name).time_share for name in self.stages[self.stages.index(stage) :]]
                budget = 60 * minutes * TRAINING_SHARE
                # However long the preparation took, each stage trains for a while.
                seconds = (
                    max(budget - spent, budget * len(shares) / len(self.stages) / 4) * shares[0] / sum(shares)
                )
                self.plan.steps[stage] = min(steps, max(int(seconds / step_seconds), MIN_STEPS))
            self._save_plan(self.plan)
            return self.plan.steps[stage]

        self.plan.steps[stage] = processes.by_leader(decide)

    def _finish(self, stage: str, weights: Weights, checkpoint: Path) -> None:
        atomic.write(self._weights_file(stage), safetensors.torch.save(weights))
        self.plan.seconds[stage], self._since = round(time.monotonic() - self._since, 1), time.monotonic()
        self._save_plan(self.plan)
        checkpoint.unlink(missing_ok=True)

    def _agree(self, wanted: Plan) -> Plan:
        """Settings can change only for stages that have made no progress."""
        plan = wanted
        if self._plan_file.exists():
            saved = self._read_plan()
            begun = {stage for stage in saved.steps if self.begun(stage)}
            fixed = {"start", "seed", "architecture", *begun}
            before = saved.preset.model_dump()
            for stage in begun:
                if not self._weights_file(stage).exists():  # the way out when memory runs short
                    before[stage]["batch"] = getattr(wanted.preset, stage).batch
            changed = sorted(key for key in fixed if before[key] != wanted.preset.model_dump()[key])
            changed += [key for key in ("data", "parent") if getattr(saved, key) != getattr(wanted, key)]
            if changed and begun:
                raise UserError(
                    f"{self.path} holds a run that differs in its {', '.join(changed)}. Resume it with the "
                    "command that started it, or choose another --out."
                )
            steps = {stage: count for stage, count in saved.steps.items() if stage in begun}
            plan = wanted.model_copy(update={"steps": steps, "seconds": saved.seconds})
        self._save_plan(plan)
        return plan

    def _read_plan(self) -> Plan:
        return read_versioned(self._plan_file, Plan, FORMAT, "Choose another --out.")

    def _save_plan(self, plan: Plan) -> None:
        atomic.write(self._plan_file, plan.model_dump_json(indent=1).encode())

    def _schedule(self, stage: str) -> Schedule:
        schedule: Schedule = getattr(self.plan.preset, stage)
        return schedule

    def _weights_file(self, stage: str) -> Path:
        return self.path / "stages" / f"{stage}.safetensors"
