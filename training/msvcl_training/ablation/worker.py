"""One process of a grid. All do the same, and take their jobs from the folder."""

import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from datetime import timedelta
from pathlib import Path

import torch

from msvcl_core.analysis.device import choose_device
from msvcl_core.errors import UserError
from msvcl_training.ablation import examples, records
from msvcl_training.ablation.budget import Estimate
from msvcl_training.ablation.grid_jobs import DONE, cell_job, decoding_jobs, resampling_jobs
from msvcl_training.ablation.holdout import Holdout
from msvcl_training.ablation.job_board import GridJob, JobBoard
from msvcl_training.ablation.planning import make_plan, require_data, saved_plan
from msvcl_training.ablation.records import EXAMPLES_FILE, PLAN_FILE, GridPlan
from msvcl_training.ablation.request import GridRequest
from msvcl_training.ablation.resources import LANDMARKS, STYLES, GridResources
from msvcl_training.pretrain.stage import imagenet_weights


class GridWorker:
    def __init__(self, request: GridRequest, holdout: Holdout, number: int) -> None:
        self.request, self.holdout, self.number = request, holdout, number
        self.board, self.console = JobBoard(request.out), sys.stdout
        self.device, self.devices = choose_device(request.device), 1
        if self.device.type == "cuda" and ":" not in (request.device or ""):
            self.devices = min(torch.cuda.device_count(), request.workers)
            self.device = torch.device("cuda", number % self.devices)
            torch.cuda.set_device(self.device)
        torch.set_num_threads(max(torch.get_num_threads() // request.workers, 1))

    def run(self) -> None:
        with self._own_log():
            resources = self._prepared()
            plan = self._planned(resources)
            if self.number == 0:
                self._tell_estimate(resources, plan)
            if self.request.plan_only:
                return
            jobs = [cell_job(resources, cell, plan) for cell in self.request.cells]
            for job, succeeded in self._work_on(jobs):
                done = sum(one.result.exists() for one in jobs)
                self._tell(f"{job.name} {'done' if succeeded else 'FAILED'} ({done} of {len(jobs)} cells)")

    def _prepared(self) -> GridResources:
        request, holdout = self.request, self.holdout
        architecture = request.preset.architecture
        assert architecture is not None
        if (request.out / PLAN_FILE).exists():
            saved_plan(request, holdout)  # fails now, not after the decoding
        if any(cell.recipe.start.weights == "imagenet" for cell in request.cells):
            imagenet_weights(architecture.detector.backbone.name)  # and not once for each cell
        self._require(decoding_jobs(request.out, holdout, architecture, self.device))
        resources = GridResources(request.out, holdout, request.preset, architecture, self.device)
        require_data(request, resources)
        self._require(resampling_jobs(resources))
        return resources

    def _planned(self, resources: GridResources) -> GridPlan:
        request, on_gpu = self.request, self.device.type == "cuda"
        device_name = torch.cuda.get_device_name(self.device) if on_gpu else self.device.type

        def saving(name: str, make: Callable[[], records.GridRecord]) -> GridJob:
            return GridJob(
                Path(name).stem, request.out / name, lambda: records.write(request.out / name, make())
            )

        self._require(
            [
                saving(
                    PLAN_FILE, lambda: make_plan(request, self.holdout, resources, device_name, self.devices)
                ),
                saving(EXAMPLES_FILE, lambda: examples.pictures_of(resources.scored)),
            ]
        )
        plan = saved_plan(request, self.holdout)
        resources.steps = plan.steps
        return plan

    def _require(self, jobs: Sequence[GridJob]) -> None:
        for _ in self._work_on(jobs):
            pass
        for job in jobs:
            if not job.result.exists():
                raise UserError(self.board.failures().get(job.name, f"{job.name} was not finished."))

    def _work_on(self, jobs: Sequence[GridJob]) -> Iterator[tuple[GridJob, bool]]:
        for job, succeeded in self.board.work_on(jobs):
            yield job, succeeded
            torch.cuda.empty_cache()  # for the other workers on this GPU
            # A broken device ends this worker here, and not every job in turn.
            torch.zeros(1, device=self.device).item()
            if (parent := multiprocessing.parent_process()) and self.number and not parent.is_alive():
                return

    def _tell_estimate(self, resources: GridResources, plan: GridPlan) -> None:
        cells = self.request.cells
        left = [cell for cell in cells if not records.cell_file(resources.out, cell).exists()]
        shared = (STYLES, LANDMARKS, *(cell.start_name for cell in left))
        done = [name for name in shared if (resources.path(name) / DONE).exists()]
        estimate = Estimate(plan.preset, plan.timing, plan.images)
        seconds = estimate.seconds(left, plan.steps, done) / self.devices
        self._tell(
            "Steps of each stage: " + ", ".join(f"{name} {count}" for name, count in plan.steps.items())
        )
        if len(left) < len(cells):
            self._tell(f"Resuming with {len(cells) - len(left)} of {len(cells)} cells done")
        self._tell(
            f"Estimated time for {len(left)} cells on {plan.device}: {timedelta(seconds=round(seconds))}"
        )
        if plan.preset.minutes and seconds > 60 * plan.preset.minutes * 1.01:
            self._tell("That is more than --minutes allows. Choose fewer methods, label fractions or seeds.")

    def _tell(self, text: str) -> None:
        print(
            f"[{timedelta(seconds=round(time.time() - self.request.started))}] {text}",
            file=self.console,
            flush=True,
        )

    @contextmanager
    def _own_log(self) -> Iterator[None]:
        """The progress bars of several workers would write over each other."""
        if self.request.workers == 1:
            yield
            return
        file = self.request.out / f"worker-{self.number + 1}.log"
        with file.open("a", encoding="utf-8") as log, redirect_stdout(log):
            yield
