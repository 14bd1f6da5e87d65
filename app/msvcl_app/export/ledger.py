"""Remembers each exam's exports, so that a corrected one cites the last and a repeated one is no new one."""

from datetime import datetime
from hashlib import sha256
from pathlib import Path
from uuid import UUID, uuid4, uuid5

from msvcl_app.durable import Stored
from msvcl_app.export import words
from msvcl_app.reading.signed import SignedReading, Snapshot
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


def editions_for(snapshot: Snapshot) -> list[Edition]:
    """This export's edition, then those that it replaces.

    The model alone never replaces a reader, and a part of an exam never replaces the whole.
    """
    editions = _editions(snapshot.images[0])
    # A raw image drops out of an exam when its twin comes.
    images = frozenset(_digest(image.lineage) for image in snapshot.images if image.kind is not ImageKind.RAW)
    replaceable = [
        n
        for n, each in enumerate(editions)
        if each.images <= images and (snapshot.reviewed or not each.reviewed)
    ]
    last = max(replaceable, key=lambda n: (len(editions[n].images), n), default=None)
    fingerprint = _fingerprint(snapshot)
    # What the model alone has said since does not make a reader's export another one.
    alike = [editions[n] for n in replaceable if editions[n].reviewed == snapshot.reviewed]
    latest = max(reversed(alike), key=lambda each: len(each.images), default=None)
    if latest and latest.fingerprint == fingerprint:
        edition = latest
    else:
        edition = Edition(
            seed=uuid4(),
            made=datetime.now(),
            fingerprint=fingerprint,
            reviewed=snapshot.reviewed,
            images=images,
            replaces=last,
        )
        Ledger(editions=(*editions, edition)).save(
            _file(snapshot.images[0].study, snapshot.images[0].identity.patient_id)
        )
    chain = [edition]
    while (earlier := chain[-1].replaces) is not None:
        chain.append(editions[earlier])
    return chain


def own_reports(image: ImageInfo) -> set[str]:
    """The UIDs of the CAD reports that this workstation made for an image's exam."""
    return {edition.uid("report") for edition in _editions(image)}


def _editions(image: ImageInfo) -> tuple[Edition, ...]:
    """By study and ID, which a corrected name or birth date leaves alone. 0.1.0 filed them by all details."""
    own = Ledger.load(_file(image.study, image.identity.patient_id))
    return own.editions or Ledger.load(_file(image.patient, image.study)).editions


def _file(*key: str) -> Path:
    return home() / "exports" / f"{_digest(key)}.json"


def _fingerprint(snapshot: Snapshot) -> str:
    images = [(image.id, image.projection, image.identity) for image in snapshot.images]
    lesions = [(words.sentence(snapshot, lesion), lesion.marks, lesion.score) for lesion in snapshot.lesions]
    pixels = snapshot.pixel_digests if isinstance(snapshot, SignedReading) else None
    return _digest((images, words.overview(snapshot), lesions, pixels))


def _digest(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:32]
