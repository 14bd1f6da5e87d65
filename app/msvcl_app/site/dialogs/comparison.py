"""The two models side by side."""

from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from msvcl_app.pacs.dialogs.parts import table
from msvcl_app.site.dialogs.base import show_rows
from msvcl_app.window.parts import column, label
from msvcl_app.window.theme import colour, px
from msvcl_core.comparison import LONE_COLUMNS, Comparison


class ComparisonPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._shown: Comparison | None = None
        self.verdict, self.reason = label("", "hero"), label(wrap=True)
        self._models = label("", "quiet")
        self.figures = table({"": 270, "Old": 100, "New": 100, "Change": 100, "95% interval": 150})
        self.finds = table(dict(zip(LONE_COLUMNS, (120, 200, 80, 200, 100), strict=True)))
        self.finds.setFixedHeight(px(100))
        self.setLayout(
            column(self.verdict, self.reason, self._models, self.figures, self.finds, margin=(0, 8))
        )

    def show_comparison(self, comparison: Comparison) -> None:
        if comparison == self._shown:
            return
        self._shown = comparison
        self.verdict.setText(comparison.verdict)
        self.reason.setText(comparison.reason)
        self._models.setText(f"Old: {comparison.models[0]}     New: {comparison.models[-1]}")
        self.figures.clear()
        for group in comparison.groups:
            title = QTreeWidgetItem(self.figures, [group.title])
            title.setFirstColumnSpanned(True)
            title.setForeground(0, colour("confirmed"))
            title.addChildren([QTreeWidgetItem([measure.name, *measure.cells]) for measure in group.measures])
        self.figures.expandAll()
        show_rows(self.finds, (find.cells for find in comparison.lone_finds))
