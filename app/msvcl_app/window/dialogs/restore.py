"""Chooses a backup and restores it. The store must be closed meanwhile, so there is no main window."""

from pathlib import Path

from PySide6.QtWidgets import QListWidget

from msvcl_app.errorlog import explained
from msvcl_app.store.backups import RESTORING, backups, restore
from msvcl_app.window.dialogs.base import Dialog
from msvcl_app.window.parts import label, show_text
from msvcl_app.window.theme import px
from msvcl_core.errors import UserError


class RestoreDialog(Dialog):
    def __init__(self, store: Path, trouble: str = "") -> None:
        super().__init__(None, "Restore a backup")
        self._store, self._backups = store, backups(store)
        self.choices = QListWidget()
        self.choices.addItems([str(backup) for backup in self._backups])
        self.choices.setCurrentRow(0)
        self.problem = label(role="warning", wrap=True)
        show_text(self.problem, trouble)
        self.fill(self.problem, self.choices, label(RESTORING, wrap=True), agree="Restore")
        self.resize(px(500), px(380))

    def accept(self) -> None:
        try:
            restore(self._store, self._backups[self.choices.currentRow()])
        except (UserError, OSError) as error:
            show_text(self.problem, str(explained(error)))
        else:
            super().accept()
