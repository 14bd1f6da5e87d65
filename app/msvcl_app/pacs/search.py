"""Finds mammography studies on a node (C-FIND, Study Root)."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from pydicom import Dataset
from pynetdicom import build_context

from msvcl_app.pacs.calling import calling, status_of
from msvcl_app.pacs.config import Network, Node
from msvcl_core.dicom.classes import FIND
from msvcl_core.dicom.content import dataset
from msvcl_core.errors import UserError
from msvcl_core.exam.grouping import PatientMatch, match_patient
from msvcl_core.exam.identity import Identity

MOST_MATCHES = 500
_PENDING = (0xFF00, 0xFF01)
_CANCELLED = 0xFE00


@dataclass(frozen=True, kw_only=True)
class Query:
    name: str = ""  # the start of "Family" or of "Family, Given"
    patient_id: str = ""
    accession: str = ""
    since: date | None = None
    until: date | None = None


@dataclass(frozen=True)
class FoundStudy:
    uid: str
    identity: Identity
    day: date | None
    time: str
    description: str
    files: str

    @property
    def when(self) -> tuple[date, str]:
        return self.day or date.min, self.time


@dataclass(frozen=True)
class Found:
    studies: list[FoundStudy]  # newest first
    complete: bool  # False: the node has more than MOST_MATCHES


def search(network: Network, node: Node, query: Query) -> Found:
    identifier = _identifier(query)
    studies: dict[str, FoundStudy] = {}
    count = 0
    with calling(network, node, [build_context(FIND)]) as association:
        for response, match in association.send_c_find(identifier, FIND):
            status = status_of(response, node)
            if status not in (*_PENDING, 0, _CANCELLED):
                raise UserError(f"{node.name} refused the search (status {status:04X}). Try a narrower one.")
            if match is not None and (count := count + 1) <= MOST_MATCHES:
                study = _study(match)
                studies[study.uid] = study
            elif count > MOST_MATCHES:
                association.abort()  # many nodes ignore C-CANCEL
                break
    # DICOM has no escape for * and ?, so an ID that holds one would also match other people's.
    wanted = [
        study
        for study in studies.values()
        if study.uid
        and query.patient_id.strip().casefold() in ("", study.identity.patient_id.casefold())
        and query.accession.strip().casefold() in ("", study.identity.accession.casefold())
    ]
    return Found(sorted(wanted, key=lambda study: study.when, reverse=True), count <= MOST_MATCHES)


def priors_on(network: Network, node: Node, study: FoundStudy) -> list[FoundStudy]:
    """Newest first, and those that are surely the same person's before those that only share the ID."""
    if not (study.identity.patient_id and study.day):
        return []
    found = search(network, node, Query(patient_id=study.identity.patient_id, until=study.day)).studies
    matches = [
        (match_patient(study.identity, each.identity), each) for each in found if each.when < study.when
    ]
    return [
        each
        for wanted in (PatientMatch.SAME, PatientMatch.CONFLICT)
        for match, each in matches
        if match is wanted
    ]


def _identifier(query: Query) -> Dataset:
    typed = query.name + query.patient_id + query.accession
    if "\\" in typed or not typed.isprintable():
        raise UserError("A DICOM search cannot hold a backslash or a control character. Remove it.")
    name = "^".join(f"{part.strip()}*" for part in query.name.replace("^", ",").split(",") if part.strip())
    days = "-".join(f"{day:%Y%m%d}" if day else "" for day in (query.since, query.until))
    return dataset(
        **({} if typed.isascii() else {"SpecificCharacterSet": "ISO_IR 192"}),
        QueryRetrieveLevel="STUDY",
        ModalitiesInStudy="MG",
        PatientName=name,
        PatientID=query.patient_id.strip(),
        AccessionNumber=query.accession.strip(),
        StudyDate="" if days == "-" else days,
        **dict.fromkeys(("IssuerOfPatientID", "PatientBirthDate", "StudyInstanceUID", "StudyTime"), ""),
        **dict.fromkeys(("StudyDescription", "NumberOfStudyRelatedInstances"), ""),
    )


def _study(match: Dataset) -> FoundStudy:
    def text(key: str) -> str:
        return str(match.get(key) or "").strip()

    identity = Identity(
        name=text("PatientName").rstrip("^"),
        patient_id=text("PatientID"),
        issuer=text("IssuerOfPatientID"),
        birth_date=_day(text("PatientBirthDate")),
        accession=text("AccessionNumber"),
    )
    return FoundStudy(
        text("StudyInstanceUID"),
        identity,
        _day(text("StudyDate")),
        text("StudyTime"),
        text("StudyDescription"),
        text("NumberOfStudyRelatedInstances"),
    )


def _day(text: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(text)
    return None
