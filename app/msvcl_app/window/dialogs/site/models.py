"""The list of models, with their cards."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QTextCursor, QTextDocument
from PySide6.QtWidgets import QFileDialog, QTextBrowser

from msvcl_app.privacy import discreet
from msvcl_app.site import library
from msvcl_app.site.runs import all_runs
from msvcl_app.station.workstation import Workstation
from msvcl_app.window.dialogs.working import Host, WorkingDialog
from msvcl_app.window.parts import STRETCH, confirm, row, show_rows, show_text, table
from msvcl_app.window.theme import px
from msvcl_app.worker.client import Worker
from msvcl_app.worker.requests import Request
from msvcl_core.analysis.manifest import CARD_FILE, read_manifest
from msvcl_core.errors import UserError
from msvcl_core.home import active_model

_FILES = f"MSVCL models (*{library.SUFFIX})"
_KEPT = "Readings that have begun keep the results that they were made with."


class ModelsDialog(WorkingDialog):
    def __init__(self, host: Host, station: Workstation, chosen: Path | None = None) -> None:
        super().__init__(host, "Models")
        self._station = station
        self._folders: list[Path] = []
        self.table = table({"Model": 130, "Version": 120, "Trained": 110, "Vendors": 300, "State": 90})
        self.table.setFixedHeight(px(150))
        self.card = QTextBrowser(openLinks=False)
        self._activating = self.action("Activate…", self._activate)
        self._rolling_back = self.action("Roll back…", self._roll_back)
        files = self.action("Import…", self._import), self.action("Export…", self._export)
        buttons = row(self._activating, self._rolling_back, STRETCH, *files)
        self.fill(self.table, buttons, self.note, self.problem, self.card)
        self.resize(px(820), px(640))
        self.attempt(lambda: self._list(chosen or active_model()))
        self.table.currentItemChanged.connect(lambda: self.refresh())

    @property
    def _chosen(self) -> Path:
        return self._folders[max(self.table.currentIndex().row(), 0)]

    def refresh(self) -> None:
        if not self._folders:
            return
        in_use = self._chosen == active_model() == self._station.model.folder
        self._activating.setEnabled(not (self.working or in_use))
        self._rolling_back.setEnabled(not self.working and library.previous() is not None)
        card, features = self._chosen / CARD_FILE, QTextDocument.MarkdownFeature
        try:
            read_manifest(self._chosen)
            text = card.read_text("utf-8", errors="replace") if card.is_file() else "This model has no card."
            self.card.document().setMarkdown(text, features.MarkdownDialectGitHub | features.MarkdownNoHTML)
            self.card.moveCursor(QTextCursor.MoveOperation.Start)
        except UserError as error:
            self.card.setPlainText(discreet(str(error), self.settings))

    def _list(self, chosen: Path) -> None:
        self._folders, active = library.installed(), active_model()
        show_rows(self.table, (_cells(folder, folder == active) for folder in self._folders))
        place = self._folders.index(chosen) if chosen in self._folders else 0
        self.table.setCurrentIndex(self.table.model().index(place, 0))

    def _activate(self) -> None:
        folder, device = self._chosen, self._station.model.device
        text = f"New exams will be analysed by {_title(folder)}. {_KEPT}\n\n{_evidence(folder)}"
        if confirm(self, "Activate", text, "&Activate"):
            self.in_background(
                "Testing the model…", lambda: _try_out(folder, device), partial(self._use, folder)
            )

    def _use(self, folder: Path, worker: Worker) -> None:
        library.activate(folder)
        self._switched(folder, worker)

    def _roll_back(self) -> None:
        folder = library.previous()
        if folder and confirm(
            self, "Roll back", f"{_title(folder)} will be active again. {_KEPT}", "&Roll back"
        ):
            self._switched(library.roll_back())

    def _switched(self, folder: Path, worker: Worker | None = None) -> None:
        self._station.use_model(folder, worker)
        self._list(folder)
        show_text(self.note, f"{_title(folder)} is active. A running msvcl serve takes it up when restarted.")

    def _import(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Import a model", filter=_FILES)[0]:
            self._list(library.add(Path(name)))
            show_text(self.note, "It is in the list. Importing does not activate it.")

    def _export(self) -> None:
        if name := QFileDialog.getSaveFileName(self, "Export the model", f"model{library.SUFFIX}", _FILES)[0]:
            library.pack(self._chosen, Path(name))
            show_text(self.note, f"It is in {name}.")


def _cells(folder: Path, active: bool) -> list[str]:
    state = "Active" if active else ""
    try:
        model = read_manifest(folder)
    except UserError:
        return ["Unreadable", "", "", "", state]
    trained = str(model.history[0].get("date", "")) if model.history else ""
    return [model.name, model.version, trained, ", ".join(model.trained_on), state]


def _title(folder: Path) -> str:
    model = read_manifest(folder)
    return f"{model.name} {model.version}"


def _evidence(folder: Path) -> str:
    for run in all_runs():
        if (comparison := run.comparing.result) and comparison.models[-1] == _title(folder):
            return f"Against {comparison.models[0]}: {comparison.verdict}. {comparison.reason}"
    return "There is no comparison of it on this site's cases."


def _try_out(folder: Path, device: str | None) -> Worker:
    """Checksums cannot show that the description fits the weights. Loading them does."""
    library.verified(folder)
    worker = Worker(folder, device)
    try:
        worker.ask(Request("analyse", ((), None)))
    except UserError:
        worker.close()
        raise
    return worker
