"""Remembers each exam's exports, so that a corrected one cites the last and a repeated one is no new one."""

from datetime import datetime
from hashlib import sha256
from pathlib import Path
from uuid import UUID, uuid4, uuid5

from msvcl_app.durable import Stored
from msvcl_app.export.statement import Statement
from msvcl_core.exam.image import ImageInfo, ImageKind
from msvcl_core.home import home
from msvcl_core.records import Record


class Edition(Record):
    seed: UUID  # of its UIDs
    made: datetime
    fingerprint: str
    reviewed: bool
    images: frozenset[str]  # digests of their UIDs
    replaces: int | None  # the index of an earlier edition

    def uid(self, of: str) -> str:
        """PS3.5 B.2."""
        return f"2.25.{uuid5(self.seed, of).int}"


class Ledger(Stored):
    editions: tuple[Edition, ...] = ()


def editions_for(statement: Statement) -> list[Edition]:
    """This export's edition, then those that it replaces.

    The model alone never replaces a reader, and a part of an exam never replaces the whole.
    """
    file = _file(statement.images[0])
    editions = Ledger.load(file).editions
    # A raw image drops out of an exam when its twin comes.
    images = frozenset(_digest(image.uid) for image in statement.images if image.kind is not ImageKind.RAW)
    replaceable = (
        n
        for n, each in enumerate(editions)
        if each.images <= images and (statement.reviewed or not each.reviewed)
    )
    last = max(replaceable, key=lambda n: (len(editions[n].images), n), default=None)
    fingerprint = _fingerprint(statement)
    if last is not None and editions[last].fingerprint == fingerprint:
        edition = editions[last]
    else:
        edition = Edition(
            seed=uuid4(),
            made=datetime.now(),
            fingerprint=fingerprint,
            reviewed=statement.reviewed,
            images=images,
            replaces=last,
        )
        Ledger(editions=(*editions, edition)).save(file)
    chain = [edition]
    while (earlier := chain[-1].replaces) is not None:
        chain.append(editions[earlier])
    return chain


def own_reports(image: ImageInfo) -> set[str]:
    """The UIDs of the CAD reports that this workstation made for an image's exam."""
    return {edition.uid("report") for edition in Ledger.load(_file(image)).editions}


def _file(image: ImageInfo) -> Path:
    return home() / "exports" / f"{_digest((image.patient, image.study))}.json"


def _fingerprint(statement: Statement) -> str:
    images = [(image.uid, image.identity) for image in statement.images]
    lesions = [(statement.sentence(lesion), lesion.marks, lesion.score) for lesion in statement.lesions]
    return _digest((images, statement.overview(), lesions))


def _digest(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:32]
