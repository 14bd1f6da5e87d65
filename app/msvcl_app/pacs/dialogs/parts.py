"""Widgets that these dialogs share."""

from collections.abc import Mapping

from PySide6.QtWidgets import QCheckBox, QTreeWidget

from msvcl_app.window.theme import px


def table(widths: Mapping[str, int]) -> QTreeWidget:
    made = QTreeWidget()
    made.setRootIsDecorated(False)
    made.setHeaderLabels(list(widths))
    for index, width in enumerate(widths.values()):
        made.setColumnWidth(index, px(width))
    return made


def check_box(text: str, checked: bool) -> QCheckBox:
    made = QCheckBox(text)
    made.setChecked(checked)
    return made
