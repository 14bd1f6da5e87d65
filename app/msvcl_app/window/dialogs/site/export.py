"""Exports the signed readings, and imports their outcomes."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from msvcl_app.reading.wording import counted
from msvcl_app.site.data_set import export, site_labels
from msvcl_app.site.pathology_table import import_outcomes
from msvcl_app.window.dialogs.working import Host, WorkingDialog
from msvcl_app.window.parts import STRETCH, column, label, row, show_text
from msvcl_app.window.theme import px
from msvcl_core.errors import UserError


class FileChoiceDialog(WorkingDialog):
    """Explains one job, and does it with a file or folder that the person chooses."""

    def __init__(self, host: Host, title: str, text: str, choose: str) -> None:
        super().__init__(host, title)
        self._choosing = self.action(choose, self.choose)
        self.fill(
            label(text, wrap=True), row(self._choosing, STRETCH), self.note, self.problem, column(STRETCH)
        )
        self.resize(px(560), px(280))

    def choose(self) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        self._choosing.setEnabled(not self.working)


class ExportDialog(FileChoiceDialog):
    def __init__(self, host: Host) -> None:
        text = (
            "Every signed reading becomes part of a data set, under pseudonyms. Headers stay here, and all "
            "that lies outside the breast is blanked. An image with text on the breast is left out. "
            "Handwriting and very faint text are not recognised, so look through scanned films."
        )
        super().__init__(host, "Export readings", text, "Choose an empty folder…")

    def choose(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Export readings to"):
            folder = Path(name)
            if any(folder.glob("[!.]*")):
                raise UserError(f"{folder} is not empty. Choose or create an empty folder.")
            self.in_background(
                "Exporting images…",
                lambda: export(site_labels(), folder, folder / "images", self.count_images),
                lambda exported: show_text(self.note, str(exported)),
            )


class ImportOutcomesDialog(FileChoiceDialog):
    def __init__(self, host: Host) -> None:
        text = (
            "A CSV table with the columns accession, outcome (benign or malignant), and finding (its number "
            "in the report). For the follow-up of a whole breast, give side in place of finding."
        )
        super().__init__(host, "Import outcomes", text, "Choose a table…")

    def choose(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "Import outcomes", filter="Tables (*.csv *.tsv *.txt)")
        if name:
            self.in_background(
                "Importing…",
                lambda: import_outcomes(Path(name)),
                lambda count: show_text(self.note, f"Imported {counted(count, 'outcome')}."),
            )
