"""The report panel: the reader's conclusion before signing, and the signed text after."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QPlainTextEdit, QWidget

from msvcl_app.reading.lesion import Category
from msvcl_app.reading.signed import ReadingState
from msvcl_app.reading.wording import CATEGORIES, DENSITIES, RECOMMENDATIONS
from msvcl_app.station import signing
from msvcl_app.station.exporting import key_pictures_of
from msvcl_app.station.session import Session
from msvcl_app.window.commands import Commands
from msvcl_app.window.parts import STRETCH, Choice, TypingArea, button, column, label, row
from msvcl_app.window.pdf import write_pdf
from msvcl_app.window.waiting import wait_for
from msvcl_core.exam.findings import DensityCategory


class ReportPanel(TypingArea):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._commands = commands
        self.assessment = Choice({each: text for each, text in CATEGORIES.items() if len(each) == 1})
        self.density = Choice({each.value: text for each, text in DENSITIES.items()}, moves_on=False)
        self.recommendation = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.recommendation.addItems(list(dict.fromkeys(RECOMMENDATIONS.values())))
        self.recommendation.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.findings = QPlainTextEdit(tabChangesFocus=True)
        self.reason = QLineEdit(placeholderText="Reason for the addendum")
        self.reader = QLineEdit(commands.station.settings.reader, placeholderText="Your name")
        self.signed = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self._assessed, self._suggested = label(role="small"), label(role="small")
        self.stale = label("The findings have changed since this text was edited.", role="warning", wrap=True)
        self.redraft = button(
            "Draft again", self._acting(lambda session: signing.reword(session, None)), "link"
        )
        self.discard = button(
            "Discard", self._acting(signing.discard_addendum), tip="Go back to what was signed"
        )
        self.sign, self.amend = (
            commands.button("report.sign", "Sign", "primary"),
            commands.button("report.addendum", "Addendum"),
        )
        self.onward = commands.button("file.next_exam", "Next", "primary")
        self._form = QWidget()
        self._form.setLayout(
            column(
                row(label("Assessment", "quiet"), STRETCH, self._assessed),
                self.assessment,
                row(label("Density", "quiet"), STRETCH, self._suggested),
                self.density,
                label("Recommendation", "quiet"),
                self.recommendation,
                row(label("Findings", "quiet"), STRETCH, self.redraft),
                self.findings,
                self.stale,
                self.reason,
                self.reader,
                gap=5,
            )
        )
        exports = commands.button("report.copy", "Copy"), commands.button("report.pdf", "PDF…")
        buttons = row(*exports, STRETCH, self.discard, self.amend, self.onward, self.sign, gap=4)
        self.setLayout(column(self._form, self.signed, buttons, gap=8, margin=(12, 10)))
        self._connect()

    def _connect(self) -> None:
        run, events = self._commands.run, self._commands.station.events

        def change(**fields: object) -> None:
            session = self._commands.session
            run(lambda: signing.conclude(session, replace(session.draft.conclusion, **fields)))  # type: ignore[arg-type]

        self.assessment.chosen.connect(
            lambda text: run(lambda: signing.assess(self._commands.session, Category(text)))
        )
        self.density.chosen.connect(lambda text: change(density=DensityCategory(text)))
        self.recommendation.currentTextChanged.connect(lambda text: change(recommendation=text))
        self.reason.textEdited.connect(lambda text: change(addendum=text))
        self.findings.textChanged.connect(
            self._acting(lambda s: signing.reword(s, self.findings.toPlainText()))
        )
        settings = self._commands.station.settings
        self.reader.textEdited.connect(lambda text: setattr(settings, "reader", text))
        settings.events.reader.connect(
            lambda name: _put(self.reader, self.reader.text(), name, self.reader.setText)
        )
        settings.events.hide_identity.connect(self.refresh)
        for changed in (events.opened, events.findings, events.conclusion, events.style):
            changed.connect(self.refresh)
        events.opened.connect(lambda: self.findings.document().clearUndoRedoStacks())

    def refresh(self) -> None:
        if (session := self._commands.station.session) is None:
            return
        reading, conclusion = session.reading, session.draft.conclusion
        signed = reading.state is ReadingState.SIGNED
        for widget, visible in (
            (self._form, not signed),
            (self.sign, not signed),
            (self.signed, signed),
            (self.amend, signed),
            (self.onward, signed),
            (self.reason, reading.draft.amending),
            (self.discard, reading.draft.amending),
            (self.redraft, conclusion.text is not None),
        ):
            widget.setVisible(visible)
        self.assessment.show_choice(conclusion.assessment)
        self.density.show_choice(conclusion.density)
        self._assessed.setText(CATEGORIES[conclusion.assessment] if conclusion.assessment else "")
        suggested = session.shown_result.density if session.shown_result else None
        self._suggested.setText(f"AI suggests {suggested.category}" if suggested else "")
        self.stale.setVisible(signing.text_is_stale(session))
        text = signing.drafted_findings(session) if conclusion.text is None else conclusion.text
        _put(self.findings, self.findings.toPlainText(), text, self.findings.setPlainText)
        _put(self.reason, self.reason.text(), conclusion.addendum, self.reason.setText)
        _put(
            self.recommendation,
            self.recommendation.currentText(),
            conclusion.recommendation,
            self.recommendation.setEditText,
        )
        _put(
            self.signed,
            self.signed.toPlainText(),
            signing.report_text(session) if signed else "",
            self.signed.setPlainText,
        )

    def take_focus(self) -> None:
        reading = self._commands.session.reading
        first = (
            self.signed
            if reading.state is ReadingState.SIGNED
            else self.reason
            if reading.draft.amending
            else self.assessment
        )
        first.setFocus(Qt.FocusReason.TabFocusReason)

    def copy(self) -> None:
        session = self._commands.session
        session.require_original()
        QGuiApplication.clipboard().setText(signing.report_text(session))
        session.events.notice.emit("The report is on the clipboard.")

    def save_pdf(self) -> None:
        session = self._commands.session
        session.require_original()
        dialog = QFileDialog(self, "Save the report", "report.pdf", "PDF (*.pdf)")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("pdf")
        if dialog.exec():
            wait = partial(wait_for, self.window(), self._commands.station.mailbox, "Saving the report")
            write_pdf(
                signing.report_text(session), key_pictures_of(session, wait), Path(dialog.selectedFiles()[0])
            )
            session.events.notice.emit("The report is saved.")
        dialog.deleteLater()

    def _acting(self, action: Callable[[Session], None]) -> Callable[[], None]:
        return lambda: self._commands.run(lambda: action(self._commands.session))


def _put(field: QWidget, now: str, text: str, write: Callable[[str], None]) -> None:
    """Leaves the cursor alone while the reader types, and is not taken for their edit."""
    if now != text:
        with QSignalBlocker(field):
            write(text)
