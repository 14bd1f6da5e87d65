"""The findings panel: what the analysis says of the exam, and a card for each lesion."""

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QLabel, QScrollArea, QWidget

from msvcl_app.reading.analysis_state import AnalysisState
from msvcl_app.reading.marked import can_search
from msvcl_app.reading.wording import counted
from msvcl_app.station import result_text
from msvcl_app.window.commands import Commands
from msvcl_app.window.message import MessageLabel
from msvcl_app.window.panels.card import Card
from msvcl_app.window.parts import STRETCH, button, column, empty, label, row, show_text, slider
from msvcl_app.window.theme import px, state_icon
from msvcl_core.analysis.manifest import OperatingPoint
from msvcl_core.errors import UserError

FAINT_TIP = "Weaker marks, most of them false. A click on the tissue shows the one there  (8)"


class Sensitivity(QWidget):
    """Steps through the thresholds whose false-mark rates were measured."""

    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._commands = commands
        self.slider = slider(0, self._choose, "Show fewer or more marks  (Alt+Down, Alt+Up)")
        self.rate = label(role="small", wrap=True)
        self.moved = button(
            "", self._reset, "link", "The setting holds for every exam. Go back to the default"
        )
        heading = row(label("Sensitivity", "quiet"), self.slider, gap=12)
        self.setLayout(column(heading, self.rate, self.moved, gap=2))

    def nudge(self, by: int) -> None:
        if not self._points():
            raise UserError("This result has no measured thresholds to choose from.")
        self.slider.setValue(self.slider.value() + by)

    def refresh(self) -> None:
        session, points = self._commands.session, self._points()
        self.setVisible(bool(points))
        if points and session.model and session.result:
            now = session.model.threshold
            index = min(range(len(points)), key=lambda each: abs(points[each].threshold - now))
            with QSignalBlocker(self.slider):
                self.slider.setRange(0, len(points) - 1)
                self.slider.setValue(index)
            figures = result_text.threshold_figures(points[index])
            self.rate.setText(
                f"{figures} Calcifications are not counted." if can_search(session.result) else figures
            )
            more = "Fewer" if now > session.result.model.threshold else "More"
            self.moved.setText(f"{more} marks than the default. Reset")
            self.moved.setVisible(session.threshold is not None)

    def _points(self) -> tuple[OperatingPoint, ...]:
        session = self._commands.session
        result = None if session.analysis_state() is AnalysisState.FAILED else session.shown_result
        manifest = self._commands.station.model.manifest_of(result) if result else None
        return manifest.operating_points if manifest else ()

    def _choose(self, index: int) -> None:
        self._set(self._points()[index].threshold)

    def _reset(self) -> None:
        self._set(None)

    def _set(self, threshold: float | None) -> None:
        session = self._commands.session
        if result := session.result:
            chosen = result.model.threshold if threshold is None else threshold
            session.events.attempt(lambda: session.set_threshold(result.model, chosen))


class FindingsPanel(QWidget):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._commands = commands
        self.cards: list[Card] = []
        self._symbol, self.headline = QLabel(), label(role="title", wrap=True)
        self.trouble = MessageLabel(commands.station.settings, "warning")
        self.density = label(role="quiet", wrap=True)
        self.suspicion, self.caution = label(wrap=True), label(role="quiet", wrap=True)
        self.shares = label(role="small", wrap=True)
        self.faint = button("", lambda: commands.run(commands.session.toggle_faint), "link", FAINT_TIP)
        self.provenance = label(role="small", wrap=True)
        self.reveal = commands.button("findings.show_marks", "Show the AI marks")
        self.retry = commands.button("findings.analyse_again", "Analyse again")
        self.sensitivity = Sensitivity(commands)
        self._list = column()
        holder = QWidget()
        holder.setLayout(column(self._list, STRETCH))
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setWidget(holder)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        top = row(self._symbol, self.headline)
        top.setStretch(1, 1)
        summary = column(
            *(top, self.trouble, self.suspicion, self.caution, self.shares, self.density),
            *(self.faint, self.reveal, self.retry),
            gap=4,
        )
        layout = column(summary, self._scroll, self.sensitivity, self.provenance, gap=8, margin=(12, 10))
        layout.setStretchFactor(self._scroll, 1)
        self.setLayout(layout)
        events = commands.station.events
        for changed in (events.opened, events.findings):
            changed.connect(self.refresh)
        events.conclusion.connect(self._show_caution)
        events.loaded.connect(self._fill_thumbnails)

    def refresh(self) -> None:
        empty(self._list)
        self.cards = []
        station = self._commands.station
        if (session := station.session) is None:
            return
        state = session.analysis_state()
        held_back = not session.revealed and state in (AnalysisState.MARKED, AnalysisState.UNMARKED)
        self._symbol.setVisible(not held_back)
        self._symbol.setPixmap(state_icon(state).pixmap(px(14)))
        self.headline.setText(result_text.headline(session))
        show_text(self.trouble, result_text.trouble(session, station.model.problem))
        manifest = station.model.manifest_of(session.result)
        show_text(self.suspicion, result_text.suspicion(session))
        show_text(self.shares, result_text.band_shares(session, manifest))
        self._show_caution()
        show_text(self.density, result_text.density(session))
        self.faint.setText(
            f"{'Hide' if session.faint_shown else 'Show'} {counted(len(session.faint), 'faint mark')}"
        )
        self.faint.setVisible(bool(session.faint))
        self.reveal.setVisible(not session.revealed and session.result is not None)
        self.retry.setVisible(result_text.worth_retrying(session))
        self.sensitivity.refresh()
        self.provenance.setText(result_text.provenance(session, manifest))
        self.cards = [Card(lesion, self._commands) for lesion in session.listed]
        for card in self.cards:
            self._list.addWidget(card)
            card.show()
            if card.lesion is session.selected:
                QTimer.singleShot(20, card, lambda shown=card: self._scroll.ensureWidgetVisible(shown, 0, 0))

    def _show_caution(self) -> None:
        if session := self._commands.station.session:
            show_text(self.caution, result_text.caution(session))

    def _fill_thumbnails(self) -> None:
        for card in self.cards:
            card.fill_thumbnails()
