"""A `msvcl-train` command in a process of its own, which outlives the window that started it."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from threading import Thread

import psutil

from msvcl_app.durable import Stored, make_folder
from msvcl_core.comparison import COMPARISON_FILE, ModelComparison, read_comparison

SAME_START_SECONDS = 2  # the system's record of a start can shift as its clock is adjusted


class _Process(Stored):
    pid: int = 0
    started: float = 0  # since a pid is given out again
    stopped: bool = False  # by a person


class TrainerProcess:
    def __init__(self, folder: Path, name: str) -> None:
        self._record, self._log = folder / f"{name}.process.json", folder / f"{name}.log"

    @property
    def running(self) -> bool:
        return self._process() is not None

    @property
    def stopped(self) -> bool:
        return _Process.load(self._record).stopped

    @property
    def said(self) -> list[str]:
        text = self._log.read_text("utf-8", errors="replace") if self._log.exists() else ""
        return [line for line in text.splitlines() if line.strip()]

    def start(self, *arguments: str | Path, device: str | None) -> None:
        make_folder(self._log.parent)
        frozen = getattr(sys, "frozen", False)
        python = Path(sys.executable)
        program = [str(python.with_stem("msvcl-train"))] if frozen else [str(python), "-m", "msvcl_training"]
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NO_WINDOW | subprocess.BELOW_NORMAL_PRIORITY_CLASS
        with self._log.open("wb") as log:
            child = subprocess.Popen(
                [*program, *arguments, *(("--device", device) if device else ())],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self._log.parent,
                env=os.environ | {"PYTHONUTF8": "1", "PYINSTALLER_RESET_ENVIRONMENT": "1"},
                start_new_session=True,
                creationflags=flags,
            )
        process = psutil.Process(child.pid)
        _Process(pid=child.pid, started=process.create_time()).save(self._record)
        if sys.platform != "win32":  # reading comes first
            with suppress(psutil.Error):
                process.nice(max(process.nice(), 10))
        Thread(target=child.wait, daemon=True).start()

    def stop(self) -> None:
        """At once: a run keeps its checkpoints whole whenever it dies."""
        if process := self._process():
            _Process.load(self._record).model_copy(update={"stopped": True}).save(self._record)
            with suppress(psutil.NoSuchProcess):
                # On Windows, a virtual environment's Python runs the real one as its child.
                for each in (*process.children(), process):
                    with suppress(psutil.NoSuchProcess):
                        each.kill()

    def _process(self) -> psutil.Process | None:
        record = _Process.load(self._record)
        with suppress(psutil.Error):
            if record.pid and (process := psutil.Process(record.pid)).status() != psutil.STATUS_ZOMBIE:
                return process if abs(process.create_time() - record.started) < SAME_START_SECONDS else None
        return None


class ComparingProcess(TrainerProcess):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "comparing")
        self._folder = folder

    @property
    def result(self) -> ModelComparison | None:
        return read_comparison(self._folder)

    @property
    def failed(self) -> bool:
        ended = bool(self.said) and not (self.running or self.stopped)
        return ended and not (self._folder / COMPARISON_FILE).exists()

    def compare(self, *arguments: str | Path, device: str | None) -> None:
        (self._folder / COMPARISON_FILE).unlink(missing_ok=True)
        self.start("compare", *arguments, "--out", self._folder, device=device)
