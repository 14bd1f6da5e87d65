"""Received files. Their names are digests, so nothing that a sender writes becomes a path."""

import logging
import time
from collections import defaultdict
from dataclasses import dataclass, replace
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from msvcl_app.durable import write_durably
from msvcl_app.store.received import Received, received_folder
from msvcl_core.atomic import PARTIAL
from msvcl_core.dicom.file import salvage_dicom
from msvcl_core.dicom.header import describe
from msvcl_core.dicom.values import text
from msvcl_core.errors import UnreadableImage, UnsuitableImage, UserError
from msvcl_core.exam.grouping import group_exams
from msvcl_core.exam.image import ImageInfo, ImageKind
from msvcl_core.files import InputFile
from msvcl_core.sources import ListedFile, read_entry

if TYPE_CHECKING:
    from pynetdicom.events import Event

STORED, OUT_OF_RESOURCES, NOT_UNDERSTOOD = 0x0000, 0xA700, 0xC000
_ABANDONED_S = 3600

log = logging.getLogger(__name__)


def study_folder(study_uid: str) -> Path:
    return received_folder() / _digest(study_uid.encode(errors="replace"))


def received_in(folder: Path) -> list[ListedFile]:
    return [read_entry(file) for file in sorted(folder.glob("*.dcm"))]


@dataclass(frozen=True)
class Waiting:
    """A study with images that came after its last analysis. Each left a ticket, so a crash forgets none."""

    folder: Path
    tickets: list[Path]

    @property
    def quiet_seconds(self) -> float:
        return abs(time.time() - max(ticket.stat().st_mtime for ticket in self.tickets))

    def done(self) -> None:
        for ticket in self.tickets:
            ticket.unlink()


class Inbox:
    def __init__(self, received: Received) -> None:
        self._received = received
        self._tickets = received_folder() / "waiting"

    def keep(self, event: "Event", to_analyse: bool) -> int:
        """Answers a C-STORE. Success means that the file is whole, on the disk and on the worklist."""
        try:
            self._keep(event.encoded_dataset(), to_analyse)
        except UnreadableImage as error:
            log.warning("Refused a file. %s", error)
            return NOT_UNDERSTOOD
        except (OSError, UserError) as error:
            log.error("Could not keep a file: %s", error)
            return OUT_OF_RESOURCES
        return STORED

    def _keep(self, data: bytes, to_analyse: bool) -> None:
        from msvcl_core.dicom.stored import require_all_frames

        dicom = salvage_dicom(BytesIO(data))
        folder = study_folder(text(dicom.dataset, "StudyInstanceUID"))
        # Named by content: the same file again changes nothing, and another never replaces it.
        file = folder / f"{_digest(data)}.dcm"
        try:
            image = describe(dicom, InputFile(file, len(data), written_ns=0))
        except UnsuitableImage:
            image = None
        if not file.exists():
            write_durably(file, data)
        elif _was_replaced(file):  # the sender has taken a correction back
            file.touch()
        if image is None:
            return
        self._received.add([replace(image, written_ns=file.stat().st_mtime_ns)])
        if to_analyse:
            write_durably(self._tickets / f"{folder.name}.{uuid4().hex}.ticket", b"")
        # A damaged view is refused only now that it is listed, so that its exam's results tell of it.
        if image.damage:
            raise UnreadableImage(image.damage)
        if image.kind is not ImageKind.OTHER:
            require_all_frames(dicom)

    def waiting(self) -> list[Waiting]:
        """The longest waiting first."""
        tickets = defaultdict(list)
        for ticket in self._tickets.glob("*.ticket"):
            tickets[ticket.name.partition(".")[0]].append(ticket)
        studies = [Waiting(self._tickets.parent / name, each) for name, each in tickets.items()]
        return sorted(studies, key=lambda study: -study.quiet_seconds)

    def sweep(self) -> None:
        """Removes what a crash left half written. It was never acknowledged."""
        for file in self._tickets.parent.glob(f"*/*{PARTIAL}"):
            if time.time() - file.stat().st_mtime > _ABANDONED_S:
                file.unlink()


def _was_replaced(file: Path) -> bool:
    exams = group_exams(entry for entry in received_in(file.parent) if isinstance(entry, ImageInfo))
    return any(correction.old.path == file for exam in exams for correction in exam.corrections)


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]
