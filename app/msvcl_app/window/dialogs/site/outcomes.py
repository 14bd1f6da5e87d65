"""Pathology and follow-up of the open exam."""

from PySide6.QtWidgets import QComboBox, QFormLayout

from msvcl_app.reading.identity import Patient
from msvcl_app.reading.pathology import Proof, Subject
from msvcl_app.reading.wording import SIDES
from msvcl_app.station.session import Session
from msvcl_app.window.dialogs.working import Host, WorkingDialog
from msvcl_app.window.parts import label
from msvcl_core.errors import UserError
from msvcl_core.exam.image import Side

_PROOFS = (None, Proof.BENIGN, Proof.MALIGNANT)


class OutcomesDialog(WorkingDialog):
    def __init__(self, host: Host, session: Session) -> None:
        if (signed := session.reading.sealed) is None:
            raise UserError("Sign the reading first. Pathology and follow-up belong to a signed reading.")
        self._readings, self._reading = session.reading.store, signed.reading
        known = self._readings.pathology(signed.reading)
        super().__init__(host, "Pathology and follow-up")
        self._form = QFormLayout()
        self.findings = {
            lesion.id: self._choice(
                f"Finding {lesion.number}: {lesion.kind.words}, "
                + " and ".join(image.label for image in signed.images if lesion.mark_in(image.id)),
                ["No pathology", "Benign", "Malignant"],
                known.lesions.get(lesion.id),
            )
            for lesion in signed.findings
        }
        self.breasts = {
            side: self._choice(
                f"{SIDES[side]} breast",
                ["No follow-up", "No cancer at follow-up", "Cancer found later"],
                known.breasts.get(side),
            )
            for side in Side
        }
        patient = Patient.of(signed.images[0], session.settings.hide_identity)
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
        choices: list[tuple[Subject, QComboBox]] = [*self.findings.items(), *self.breasts.items()]
        self._readings.save_proofs(
            (self._reading, subject, _PROOFS[choice.currentIndex()]) for subject, choice in choices
        )
        super().accept()
