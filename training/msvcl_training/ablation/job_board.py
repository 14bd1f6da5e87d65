"""Shares jobs among any number of processes that see one folder. A lock dies with its process."""

import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from msvcl_core.errors import UserError
from msvcl_training.engine import atomic

WAIT_SECONDS = 0.5


@dataclass(frozen=True, eq=False)
class GridJob:
    name: str
    result: Path  # exists once the work is done
    run: Callable[[], None]
    needs: Sequence["GridJob"] = ()


class JobBoard:
    def __init__(self, folder: Path) -> None:
        self._locks, self._failures = folder / "locks", folder / "failures"

    def failures(self) -> dict[str, str]:
        files = sorted(self._failures.glob("*.txt"))
        return {file.stem: file.read_text(encoding="utf-8").splitlines()[-1] for file in files}

    def open(self) -> None:
        """Raises UserError if the folder cannot be written. Jobs that failed before are tried again."""
        atomic.write(self._locks / "opened", b"")
        for file in self._failures.glob("*.txt"):
            file.unlink(missing_ok=True)

    def work_on(self, jobs: Sequence[GridJob]) -> Iterator[tuple[GridJob, bool]]:
        """Always takes the first job that is ready and free. Yields each, with whether it succeeded."""
        while waiting := [ready for job in jobs for ready in self._ready(job)]:
            for job in waiting:
                try:
                    claim = FileLock(self._locks / f"{job.name}.lock").acquire(blocking=False)
                except Timeout:
                    continue
                with claim:
                    # Another process may have ended it since the list was made.
                    succeeded = self._attempt(job) if self._ready(job) else None
                if succeeded is not None:
                    yield job, succeeded
                break
            else:
                time.sleep(WAIT_SECONDS)

    def _ready(self, job: GridJob) -> list[GridJob]:
        """The job, or what must come before it. Nothing if it is done or cannot be."""
        if job.result.exists() or self._failed(job):
            return []
        missing = [need for need in job.needs if not need.result.exists()]
        return [ready for need in missing for ready in self._ready(need) or [need]] or [job]

    def _failed(self, job: GridJob) -> bool:
        return (self._failures / f"{job.name}.txt").exists() or any(map(self._failed, job.needs))

    def _attempt(self, job: GridJob) -> bool:
        try:
            job.run()
        except Exception as error:  # one cell that diverges must not cost a night of others
            atomic.write(self._failures / f"{job.name}.txt", _reason(error).encode(errors="replace"))
            return False
        return True


def _reason(error: Exception) -> str:
    """Its last line is for the user."""
    if any(isinstance(one, (torch.OutOfMemoryError, MemoryError)) for one in (error, error.__cause__)):
        return "Too little memory. Use fewer --workers, or smaller batches (--set) with another --out."
    return str(error) if isinstance(error, UserError) else traceback.format_exc().strip()
