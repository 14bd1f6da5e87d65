"""What `msvcl-train compare` found, of one model or of two."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QImage, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from msvcl_app.site.folders import pictures_folder
from msvcl_app.window.parts import column, label, row, show_rows, table
from msvcl_app.window.theme import colour, px
from msvcl_core.comparison import LONE_COLUMNS, LoneFind, ModelComparison

PICTURE_PX = 170
CONTEXT = 3  # the picture's side over the mass's


class ComparisonPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._shown: ModelComparison | None = None
        self.verdict, self.reason = label("", "hero"), label(wrap=True)
        self._models = label("", "quiet")
        self.figures = table({"": 270, "Old": 100, "New": 100, "Change": 100, "95% interval": 150})
        self.finds = table(dict(zip(LONE_COLUMNS, (105, 160, 65, 160, 90), strict=True)))
        self.finds.currentItemChanged.connect(lambda: self._show_mass())
        self.picture = label()
        self.picture.setFixedSize(px(PICTURE_PX), px(PICTURE_PX))
        self._lone = QWidget()
        self._lone.setFixedHeight(px(PICTURE_PX))
        self._lone.setLayout(row(self.finds, self.picture))
        self.setLayout(
            column(self.verdict, self.reason, self._models, self.figures, self._lone, margin=(0, 8))
        )

    def show_comparison(self, comparison: ModelComparison) -> None:
        if comparison == self._shown:
            return
        self._shown = comparison
        self.verdict.setText(comparison.verdict)
        self.reason.setText(comparison.reason)
        old, *new = comparison.models
        self._models.setText(f"Old: {old}     New: {new[0]}" if new else f"Model: {old}")
        self.figures.clear()
        self.figures.setColumnCount(1 + len(comparison.columns))
        self.figures.setHeaderLabels(["", *comparison.columns])
        for group in comparison.groups:
            title = QTreeWidgetItem(self.figures, [group.title])
            title.setFirstColumnSpanned(True)
            title.setForeground(0, colour("confirmed"))
            title.addChildren([QTreeWidgetItem([measure.name, *measure.cells]) for measure in group.measures])
        self.figures.expandAll()
        show_rows(self.finds, (find.cells for find in comparison.lone_finds))
        self.finds.setCurrentIndex(self.finds.model().index(0, 0))
        self._lone.setVisible(bool(comparison.lone_finds))

    def _show_mass(self) -> None:
        place = self.finds.currentIndex().row()
        finds = self._shown.lone_finds if self._shown else ()
        self.picture.setPixmap(_picture(finds[place]) if 0 <= place < len(finds) else QPixmap())


def _picture(find: LoneFind) -> QPixmap:
    """Empty if the exported image has been deleted."""
    whole = QImage(str(pictures_folder() / find.image))
    if whole.isNull():
        return QPixmap()
    x0, y0, x1, y1 = find.box
    side, size = CONTEXT * max(x1 - x0, y1 - y0, 1), px(PICTURE_PX)
    around = whole.copy((x0 + x1 - side) // 2, (y0 + y1 - side) // 2, side, side)
    picture = QPixmap.fromImage(around.scaled(size, size, mode=Qt.TransformationMode.SmoothTransformation))
    outline = QRect(0, 0, (x1 - x0) * size // side, (y1 - y0) * size // side)
    outline.moveCenter(picture.rect().center())
    with QPainter(picture) as painter:
        painter.setPen(QPen(colour("confirmed"), px(1)))
        painter.drawRect(outline)
    return picture
