"""The Site menu. Its windows load when first asked for, and reading goes on beside them."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from msvcl_app.window.commands import Commands
from msvcl_app.window.dialogs.working import Host, WorkingDialog


def add_site_menu(commands: Commands, parent: QWidget) -> None:
    station = commands.station
    host = Host(parent, station.mailbox, station.settings)

    def show(kind: type[WorkingDialog], *arguments: Any) -> None:
        """One that is open already comes to the front."""
        shown = (each for each in parent.findChildren(kind) if each.isVisible())
        dialog = next(shown, None) or kind(host, *arguments)
        dialog.show()
        dialog.raise_()

    def outcomes() -> None:
        from msvcl_app.window.dialogs.site.outcomes import OutcomesDialog

        OutcomesDialog(host, commands.session).open()  # modal, so that the exam cannot change

    def import_outcomes() -> None:
        from msvcl_app.window.dialogs.site.export import ImportOutcomesDialog

        show(ImportOutcomesDialog)

    def export() -> None:
        from msvcl_app.window.dialogs.site.export import ExportDialog

        show(ExportDialog)

    def training() -> None:
        from msvcl_app.window.dialogs.site.models import ModelsDialog
        from msvcl_app.window.dialogs.site.training import TrainingDialog

        def show_model(folder: Path) -> None:
            ModelsDialog(host, station, folder).show()

        show(TrainingDialog, station.model.device, show_model)

    def models() -> None:
        from msvcl_app.window.dialogs.site.models import ModelsDialog

        show(ModelsDialog, station)

    def acceptance() -> None:
        from msvcl_app.window.dialogs.site.acceptance import AcceptanceDialog

        show(AcceptanceDialog, station.model.device)

    def drift() -> None:
        from msvcl_app.window.dialogs.site.drift import DriftDialog

        show(DriftDialog)

    add = partial(commands.add, commands.add_menu("&Site"), needs_exam=False)
    add("site.outcomes", "&Pathology and follow-up…", outcomes, needs_exam=True)
    add("site.import_outcomes", "&Import outcomes…", import_outcomes)
    add("site.export", "&Export readings…", export)
    add("site.training", "&Training…", training)
    add("site.models", "&Models…", models)
    add("site.acceptance", "&Acceptance test…", acceptance)
    add("site.drift", "&Drift…", drift)
