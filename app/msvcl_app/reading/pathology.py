"""What pathology and follow-up showed, after a reading was signed."""

from dataclasses import dataclass, field
from enum import StrEnum

from msvcl_app.reading.lesion import LesionId
from msvcl_core.exam.image import Side

Subject = LesionId | Side


class Proof(StrEnum):
    BENIGN = "benign"
    MALIGNANT = "malignant"


@dataclass(frozen=True)
class Pathology:
    lesions: dict[LesionId, Proof] = field(default_factory=dict)
    breasts: dict[Side, Proof] = field(default_factory=dict)  # malignant: a cancer turned up there

    def with_proof(self, subject: Subject, proof: Proof | None) -> "Pathology":
        """None takes a proof back."""
        if isinstance(subject, Side):
            breasts = {**self.breasts, subject: proof}
            return Pathology(self.lesions, {side: each for side, each in breasts.items() if each})
        lesions = {**self.lesions, subject: proof}
        return Pathology({lesion: each for lesion, each in lesions.items() if each}, self.breasts)
