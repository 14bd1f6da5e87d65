"""Pathology and follow-up of the open exam."""

from PySide6.QtWidgets import QComboBox, QFormLayout

from msvcl_app.reading.identity import Patient
from msvcl_app.reading.values import ReadingState
from msvcl_app.reading.wording import SIDES
from msvcl_app.site.outcomes import ExamOutcome, Proof, load_outcomes, save_outcomes
from msvcl_app.station.session import Session
from msvcl_app.window.dialogs.working import Host, WorkingDialog
from msvcl_app.window.parts import label
from msvcl_core.errors import UserError
from msvcl_core.exam.image import Side

_PROOFS = (None, Proof.BENIGN, Proof.MALIGNANT)


class OutcomesDialog(WorkingDialog):
    def __init__(self, host: Host, session: Session) -> None:
        if session.reading.state is not ReadingState.SIGNED:
            raise UserError("Sign the reading first. Pathology and follow-up belong to a signed reading.")
        known = load_outcomes().of(session.exam.key)
        super().__init__(host, "Pathology and follow-up")
        self._key, self._form = session.exam.key, QFormLayout()
        self.findings = {
            lesion: self._choice(
                f"Finding {lesion.number}: {lesion.kind}, "
                + " and ".join(image.label for uid, image in session.images.items() if lesion.mark_in(uid)),
                ["No pathology", "Benign", "Malignant"],
                known.of(lesion),
            )
            for lesion in session.reading.confirmed
        }
        self.breasts = {
            side: self._choice(
                f"{SIDES[side]} breast",
                ["No follow-up", "No cancer at follow-up", "Cancer found later"],
                known.breasts.get(side),
            )
            for side in Side
        }
        patient = Patient.of(session.exam.images[0], session.settings.hide_identity)
        self.fill(label("\n".join(patient.heading), "title"), self._form, self.problem, agree="Save")

    def accept(self) -> None:
        self.attempt(self._save)

    def _choice(self, title: str, options: list[str], now: Proof | None) -> QComboBox:
        made = QComboBox()
        made.addItems(options)
        made.setCurrentIndex(_PROOFS.index(now))
        self._form.addRow(label(title), made)
        return made

    def _save(self) -> None:
        outcome = ExamOutcome()
        for lesion, choice in self.findings.items():
            outcome = outcome.with_finding(lesion, _PROOFS[choice.currentIndex()])
        for side, choice in self.breasts.items():
            outcome = outcome.with_breast(side, _PROOFS[choice.currentIndex()])
        save_outcomes({self._key: outcome})
        super().accept()
