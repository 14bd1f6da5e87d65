"""The right-hand panel: whose exam it is, above the findings and the report."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QTabWidget

from msvcl_app.reading.identity import Patient
from msvcl_app.reading.wording import READING_STATES
from msvcl_app.window.commands import Commands
from msvcl_app.window.panels.findings import FindingsPanel
from msvcl_app.window.panels.report import ReportPanel
from msvcl_app.window.parts import column, label, row, show_text
from msvcl_app.window.theme import px


class SidePanel(QFrame):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._station = commands.station
        self.setObjectName("panel")
        self.setMinimumWidth(px(300))
        self.name, self.state = label(role="title", wrap=True), label(role="small")
        self.details = label(role="small", wrap=True)
        self.findings, self.report = FindingsPanel(commands), ReportPanel(commands)
        self.tabs = QTabWidget()
        self.tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.addTab(self.findings, "Findings")
        self.tabs.addTab(self.report, "Report")
        top = row(self.name, self.state)
        top.setStretch(0, 1)
        layout = column(column(top, self.details, gap=2, margin=(12, 0)), self.tabs, gap=2)
        layout.setContentsMargins(0, px(10), 0, 0)
        self.setLayout(layout)
        events = self._station.events
        for changed in (
            events.opened,
            events.findings,
            events.conclusion,
            self._station.settings.events.hide_identity,
        ):
            changed.connect(self.refresh)
        events.selected.connect(lambda: self.tabs.setCurrentWidget(self.findings))

    def refresh(self) -> None:
        if session := self._station.session:
            patient = Patient.of(session.exam.images[0], session.settings.hide_identity)
            self.name.setText(patient.name)
            self.state.setText(READING_STATES[session.reading.listed_state])
            facts = [patient.number, patient.born, patient.taken and f"Exam {patient.taken}"]
            show_text(self.details, " · ".join(filter(None, facts)))
