"""Who an exam belongs to, as the screen and the report say it. Teaching mode hides it all here."""

from dataclasses import dataclass
from datetime import date

from msvcl_core.exam.image import ImageInfo

HIDDEN = "Identity hidden"


@dataclass(frozen=True)
class Patient:
    name: str
    number: str = ""
    born: str = ""
    taken: str = ""
    accession: str = ""
    origin: tuple[str, ...] = ()  # facility, address, technologist, unit and cassette

    @classmethod
    def of(cls, image: ImageInfo, hidden: bool) -> "Patient":
        if hidden:
            return cls(HIDDEN)
        identity = image.identity
        # A PNG or JPEG has only the patient that its table gives, or else its own path.
        from_table = image.patient.upper() if not image.sop_class and image.patient != image.uid else ""
        return cls(
            identity.display_name or identity.patient_id or from_table or image.path.name,
            f"ID {identity.patient_id}" if identity.patient_id else "",
            f"Born {day(identity.birth_date)}" if identity.birth_date else "",
            day(image.taken),
            identity.accession,
            tuple(
                label + text
                for label, text in (
                    ("", identity.facility),
                    ("", identity.address),
                    ("Technologist ", identity.technologist),
                    ("", identity.unit),
                    ("Cassette ", identity.cassette),
                )
                if text
            ),
        )

    @property
    def heading(self) -> list[str]:
        exam = [self.taken and f"Exam of {self.taken}", self.accession and f"Accession {self.accession}"]
        lines = [" · ".join(filter(None, parts)) for parts in ([self.name, self.number, self.born], exam)]
        return list(filter(None, lines))


def day(when: date | None) -> str:
    return when.isoformat()[:10] if when else ""
