"""The model that the workstation uses, and the worker that runs it."""

from pathlib import Path

from msvcl_app.worker.client import Worker
from msvcl_core.analysis.manifest import Manifest, read_manifest
from msvcl_core.errors import UserError
from msvcl_core.exam.findings import ExamResult


class ModelInUse:
    def __init__(self, folder: Path, device: str | None) -> None:
        self.folder, self.device = folder, device
        self.manifest: Manifest | None = None
        self.problem: str | None = None  # why the model cannot run at all
        try:
            self.manifest = read_manifest(folder)
        except UserError as error:
            self.problem = str(error)
        self.worker = Worker(folder, device)

    @property
    def version(self) -> str:
        return self.manifest.version if self.manifest else ""

    def change(self, folder: Path, worker: Worker | None) -> None:
        """`worker` may have loaded the new model already. What the old worker was doing is dropped."""
        self.manifest, self.folder, self.problem = read_manifest(folder), folder, None
        self.worker.close()
        self.worker = worker or Worker(folder, self.device)

    def manifest_of(self, result: ExamResult | None) -> Manifest | None:
        """None if a model that is no longer the active one made the result."""
        return None if result and result.model.version != self.version else self.manifest

    def close(self) -> None:
        self.manifest = None
        self.worker.close()
