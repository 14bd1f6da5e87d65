"""Brings what a PACS has sent to the worklist: the latest first, and a few studies at a time."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from threading import Event

from msvcl_app.station.background import Mailbox
from msvcl_app.store.received import Received, received_folder
from msvcl_core.errors import UserError
from msvcl_core.exam.grouping import Exam
from msvcl_core.exam.image import ImageInfo

STUDIES_AT_ONCE = 25
LISTED_DAYS = 30  # a signed exam stays so long after it came. An unsigned one stays for good


class Arrivals:
    def __init__(
        self, received: Received, mailbox: Mailbox, deliver: Callable[[list[ImageInfo]], object]
    ) -> None:
        self._received, self._mailbox, self._deliver = received, mailbox, deliver
        self._waiting: dict[Path, None] = {}  # studies, the latest last
        self._number = 0
        self._reading = False
        self._closed = Event()

    def start(self) -> None:
        self.check()
        self._mailbox.in_background(
            partial(self._received.match_files, lambda: not self._closed.is_set()), must_finish=False
        )

    def check(self) -> None:
        if not (self._reading or self._closed.is_set()):
            self._reading = True
            self._mailbox.in_background(self._read_some, self._take, self._fail, must_finish=False)

    def retire(self, signed: Iterable[Exam]) -> None:
        """The next start leaves them out, if they are old."""
        oldest_ns, folder = time.time_ns() - LISTED_DAYS * 86_400 * 10**9, received_folder()
        old = [
            image
            for exam in signed
            if all(0 < image.written_ns < oldest_ns for image in exam.images)
            for image in (*exam.images, *exam.copies)
            if image.path.is_relative_to(folder)
        ]
        if old:
            self._mailbox.in_background(partial(self._received.retire, old), must_finish=False)

    def recall(self, exam: Exam, is_listed: Callable[[ImageInfo], bool]) -> None:
        """Brings back its patient's retired exams, since they are its priors."""

        def read() -> list[ImageInfo]:
            return self._images_in(self._received.retired_studies(exam.identity.patient_id))

        def take(images: list[ImageInfo]) -> None:
            if new := [image for image in images if not is_listed(image)]:
                self._deliver(new)

        if exam.identity.patient_id:
            self._mailbox.in_background(read, take, must_finish=False)

    def close(self) -> None:
        self._closed.set()

    def _read_some(self) -> list[ImageInfo]:
        """Off the window's thread. What has just come goes before an older backlog."""
        studies, self._number = self._received.studies_after(self._number)
        for study in studies:
            self._waiting.pop(study, None)
            self._waiting[study] = None
        latest = list(islice(reversed(self._waiting), STUDIES_AT_ONCE))
        images = self._images_in(latest)
        for study in latest:
            del self._waiting[study]
        return images

    def _images_in(self, studies: list[Path]) -> list[ImageInfo]:
        return [image for study in studies for image in self._received.images_in(study)]

    def _take(self, images: list[ImageInfo]) -> None:
        self._reading = False
        if images and not self._closed.is_set():
            self._deliver(images)
        if self._waiting:
            self.check()

    def _fail(self, error: UserError) -> None:
        self._reading = False
        raise error
