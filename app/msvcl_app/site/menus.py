"""The window's Site menu. Its windows load when first asked for, and reading goes on beside them."""

from functools import partial

from PySide6.QtWidgets import QDialog

from msvcl_app.window.main import MainWindow

_ENTRIES = {
    "&Pathology and follow-up…": "outcomes",
    "&Import outcomes…": "import",
    "&Export readings…": "export",
    "&Training…": "training",
    "&Models…": "models",
    "&Acceptance test…": "acceptance",
    "&Drift…": "drift",
}


def add_site_menu(window: MainWindow) -> None:
    menu = window.commands.menu("&Site")
    for text, name in _ENTRIES.items():
        window.commands.add(menu, text, partial(_show, window, name), needs_exam=name == "outcomes")
    window.commands.refresh()


def _show(window: MainWindow, name: str) -> None:
    from msvcl_app.site.dialogs import acceptance, drift, export, models, outcomes, training

    if name == "outcomes":
        outcomes.OutcomesDialog(window).open()  # modal, so that the exam behind it cannot change
        return
    kind = {
        "import": export.ImportOutcomesDialog,
        "export": export.ExportDialog,
        "training": training.TrainingDialog,
        "models": models.ModelsDialog,
        "acceptance": acceptance.AcceptanceDialog,
        "drift": drift.DriftDialog,
    }[name]
    shown = (each for each in window.findChildren(QDialog) if type(each) is kind and each.isVisible())
    dialog = next(shown, None) or kind(window)
    dialog.show()
    dialog.raise_()
