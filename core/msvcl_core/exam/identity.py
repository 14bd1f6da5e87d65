"""Whose an image is, and whether two images agree on that."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date
from functools import lru_cache


@dataclass(frozen=True, kw_only=True)
class Identity:
    """Whose image it is, and who made it. Never log it."""

    name: str = ""  # DICOM form: Family^Given
    patient_id: str = ""
    issuer: str = ""
    birth_date: date | None = None
    accession: str = ""
    facility: str = ""
    address: str = ""
    technologist: str = ""
    unit: str = ""  # maker, model and station
    cassette: str = ""

    @property
    def display_name(self) -> str:
        family, *others = self.name.strip("=").split("=")[0].split("^")
        return ", ".join(filter(None, [family, " ".join(filter(None, others))]))

    @property
    def person(self) -> "Person":
        return Person(self.patient_id, self.issuer, self.birth_date, _words(self.name))

    def patient_key(self, study: str) -> str:
        """Without an ID, nothing says that two studies are one person's."""
        return f"{self.patient_id or self.name + study}|{self.issuer}|{self.birth_date or ''}"


ANONYMOUS = Identity()


@dataclass(frozen=True)
class Person:
    """The details that tell patients apart."""

    patient_id: str
    issuer: str
    birth_date: date | None
    name_words: tuple[str, ...]  # without case and accents

    def agrees_with(self, other: "Person") -> bool:
        """An issuer, birth date or last part of a name that one of them leaves out is no disagreement."""
        optional = ((self.issuer, other.issuer), (self.birth_date, other.birth_date))
        return (
            self.patient_id == other.patient_id
            and all(mine == theirs for mine, theirs in optional if mine and theirs)
            and all(mine == theirs for mine, theirs in zip(self.name_words, other.name_words, strict=False))
        )

    @property
    def detail_count(self) -> int:
        return bool(self.issuer) + bool(self.birth_date) + len(self.name_words)


@lru_cache(maxsize=256)
def _words(name: str) -> tuple[str, ...]:
    # Latin accents only: other scripts' combining marks tell names apart.
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.casefold()))
    return tuple(re.findall(r"[^\s^=,.-]+", plain))
