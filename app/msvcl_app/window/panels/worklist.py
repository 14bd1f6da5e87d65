"""The worklist panel."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QEvent,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QRect,
    QSize,
    Qt,
)
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QLineEdit, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from msvcl_app.reading.analysis_state import AnalysisState, Summary
from msvcl_app.reading.marked import summary_words
from msvcl_app.reading.signed import ReadingState
from msvcl_app.reading.wording import READING_STATES, counted, low_band_caution
from msvcl_app.station.worklist import Row
from msvcl_app.station.workstation import Workstation
from msvcl_app.store.database import ExamKey
from msvcl_app.window.parts import STRETCH, TypingArea, button, column, label, row, tooltip
from msvcl_app.window.theme import colour, font, icon, px, state_icon
from msvcl_core.exam.findings import Band

Index = QModelIndex | QPersistentModelIndex
_UNSCORED = {
    AnalysisState.NOT_RUN: "not run",
    AnalysisState.RUNNING: "running",
    AnalysisState.FAILED: "no result",
    AnalysisState.PARTLY: "partly",
}


def _in_brief(summary: Summary) -> str:
    if summary.band is Band.LOW and summary.dense:
        return "low, dense"
    return summary.band or ("" if summary.score is None else f"{summary.score:.2f}")


def _in_full(summary: Summary) -> str:
    lines = [f"AI: {summary_words(summary)}"]
    if summary.score is not None:
        lines.append(f"Suspicion {summary.score:.2f}" + (f", {summary.band}" if summary.band else ""))
    return "\n".join([*lines, low_band_caution(summary.band, summary.dense)]).strip()


class Exams(QAbstractListModel):
    def __init__(self, station: Workstation) -> None:
        super().__init__()
        self._station = station
        self.rows: list[Row] = []

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        name, details, score, state = self.cells(index.row())
        if role == Qt.ItemDataRole.ToolTipRole:
            said = _in_full(self.rows[index.row()].summary) if state else "AI marks held back"
            return tooltip(f"{name}\n{details}\n{said}")
        return f"{name}, {details}, {score}" if role == Qt.ItemDataRole.DisplayRole else None

    def cells(self, number: int) -> tuple[str, str, str, AnalysisState | None]:
        """Name, date and state, suspicion, and the analysis's state unless it is held back."""
        entry, settings = self.rows[number], self._station.settings
        name, taken = (
            (f"Exam {number + 1}", "")
            if settings.hide_identity
            else (entry.patient.name, entry.patient.taken)
        )
        doubt = "Check identity" if entry.exam.disputed else "Corrected" if entry.exam.corrections else ""
        read = READING_STATES[entry.state]
        # What asks for attention comes first, since the row may be cut short.
        urgent = doubt or entry.state in (ReadingState.CHANGED, ReadingState.DAMAGED)
        details = " · ".join(filter(None, [doubt, read, taken] if urgent else [taken, read]))
        state = entry.summary.state
        if state in _UNSCORED:
            return name, details, _UNSCORED[state], state
        if settings.hold_back_marks and entry.state is not ReadingState.SIGNED:
            return name, details, "", None
        return name, details, _in_brief(entry.summary), state

    def refresh(self) -> bool:
        """True if the rows are other ones, or in another order."""
        rows = self._station.worklist.rows
        moved = len(rows) != len(self.rows) or any(
            new is not old for new, old in zip(rows, self.rows, strict=True)
        )
        if moved:
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()
        return moved


class RowPainter(QStyledItemDelegate):
    def __init__(self, exams: Exams, station: Workstation) -> None:
        super().__init__(exams)
        self._exams, self._station = exams, station

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(px(100), px(44))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry = self._exams.rows[index.row()]
        name, details, score, state = self._exams.cells(index.row())
        is_open = entry.exam.key == self._station.open_key
        pointed = option.state & (QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus)
        area = option.rect.adjusted(px(6), 1, -px(6), -1)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if is_open or pointed:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour("chosen" if is_open else "card"))
            painter.drawRoundedRect(area, 5, 5)
        area.adjust(px(8), px(4), -px(8), -px(4))
        symbols = [state_icon(state)] if state else []
        if state and entry.summary.marked.groups:
            symbols.append(icon("specks", "suggested"))
        for place, symbol in enumerate(symbols):
            symbol.paint(
                painter, QRect(area.right() - px(14 + 17 * place), area.top() + px(1), px(14), px(14))
            )
        flags, done = Qt.AlignmentFlag, entry.state is ReadingState.SIGNED
        painter.setFont(font(11))
        symbols_width = px(5 + 17 * len(symbols))
        score_width = painter.fontMetrics().horizontalAdvance(score) + px(6)
        for text, size, ink, where, taken_px in (
            (name, 13, "bright" if is_open else "quiet" if done else "text", flags.AlignTop, symbols_width),
            (details, 11, "quiet", flags.AlignBottom, score_width),
            (
                score,
                11,
                "suggested" if score == Band.HIGH else "quiet",
                flags.AlignBottom | flags.AlignRight,
                0,
            ),
        ):
            painter.setFont(font(size))
            painter.setPen(colour(ink))
            painter.drawText(
                area,
                where,
                painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, area.width() - taken_px),
            )


class WorklistPanel(TypingArea):
    def __init__(self, station: Workstation, go_to: Callable[[ExamKey], None]) -> None:
        super().__init__()
        self._station, self._go_to = station, go_to
        self.setObjectName("panel")
        self.setMinimumWidth(px(190))
        self.search = QLineEdit(placeholderText="Search name, ID or date", clearButtonEnabled=True)
        self.search.textChanged.connect(station.worklist.set_search)
        self.search.installEventFilter(self)
        self.count = label(role="small")
        self.order = button(
            "",
            lambda: setattr(station.settings, "sort_by_score", not station.settings.sort_by_score),
            "link",
            "Sort by age, or by the AI suspicion",
        )
        self.order.setFont(font(11))
        self.exams = Exams(station)
        self.list = QListView(uniformItemSizes=True)
        self.list.setObjectName("exams")
        self.list.setMouseTracking(True)
        self.list.setModel(self.exams)
        self.list.setItemDelegate(RowPainter(self.exams, station))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.clicked.connect(self._open)
        self.list.activated.connect(self._open)
        head = column(self.search, row(self.count, STRETCH, self.order), margin=(10, 0))
        self.setLayout(column(head, self.list, gap=4, margin=(0, 10)))
        station.events.worklist.connect(self.refresh)
        station.settings.events.hide_identity.connect(self.refresh)
        station.events.opened.connect(self._show_open_exam)

    def start_search(self) -> None:
        self._station.settings.show_worklist = True
        self.show()
        self.search.setFocus()
        self.search.selectAll()

    def refresh(self) -> None:
        station, scrolled = self._station, self.list.verticalScrollBar().value()
        if self.exams.refresh():
            self.list.doItemsLayout()
            self.list.verticalScrollBar().setValue(scrolled)
        shown, total = len(self.exams.rows), len(station.worklist.by_key)
        count = counted(total, "exam") if shown == total else f"{shown:,} of {total:,}"
        self.count.setText(f"{count}…" if station.intake.scanning else count)
        self.order.setText("By score" if station.worklist.by_score else "Oldest first")
        echo = QLineEdit.EchoMode.Password if station.settings.hide_identity else QLineEdit.EchoMode.Normal
        self.search.setEchoMode(echo)
        self.order.setEnabled(not station.settings.hold_back_marks)
        self.list.viewport().update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """From the search field, Enter opens the first match and Down goes into the list."""
        if event.type() is QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and self.exams.rows:
            if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
                self._open(self.exams.index(0))
                return True
            if event.key() == Qt.Key.Key_Down:
                self.list.setCurrentIndex(self.exams.index(0))
                self.list.setFocus()
                return True
        return False

    def _open(self, index: QModelIndex) -> None:
        self._go_to(self.exams.rows[index.row()].exam.key)

    def _show_open_exam(self) -> None:
        keys = [entry.exam.key for entry in self.exams.rows]
        if (key := self._station.open_key) in keys:
            self.list.setCurrentIndex(self.exams.index(keys.index(key)))
        self.list.viewport().update()
