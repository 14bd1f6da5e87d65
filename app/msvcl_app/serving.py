"""`msvcl serve`: receives exams, analyses each once it is complete, and sends results where configured."""

import logging
import signal
import time
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from msvcl_app.errorlog import log_error
from msvcl_app.export.objects import encode_results
from msvcl_app.export.words import title
from msvcl_app.pacs.config import Network, load_network
from msvcl_app.pacs.inbox import Inbox, Waiting, received_in
from msvcl_app.pacs.listener import listening
from msvcl_app.pacs.outbox import Outbox
from msvcl_app.reading.analysis_state import summarise
from msvcl_app.reading.marked import summary_words
from msvcl_app.reading.signed import Snapshot
from msvcl_app.reading.suggestions import weakest_score
from msvcl_app.reading.wording import counted
from msvcl_app.store.backup_schedule import backing_up
from msvcl_app.store.store import Store, store_file
from msvcl_core.errors import UserError
from msvcl_core.exam.grouping import Exam, group_exams
from msvcl_core.exam.image import ImageInfo, ImageKind, Side, View

if TYPE_CHECKING:
    from msvcl_core.analysis.analyser import Analyser

POLL_S = 0.5
SETTLE_S = 3  # after the fourth view, for a repeat that follows at once
RETRY_S = 300

log = logging.getLogger(__name__)


def run_service(model: Path, device: str | None) -> None:
    """Until Ctrl-C or SIGTERM. Whatever is unfinished then is taken up at the next start."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logging.getLogger(__package__).addHandler(handler)
    logging.getLogger(__package__).setLevel(logging.INFO)
    stop = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    network, store, outbox = load_network(), Store(), Outbox()
    inbox = Inbox(store.received)
    with listening(network, inbox), outbox.sending(), backing_up(store_file(), log.error):
        from msvcl_core.analysis.analyser import Analyser

        service = Service(network, Analyser.open(model, device), store, outbox)
        inbox.sweep()
        address = network.listen and f"{network.listen.host}:{network.listen.port}"
        receivers = ", ".join(node.name for node in network.nodes if node.gets_results) or "no node"
        log.info("Listening on %s as %s. Results go to %s.", address, network.ae_title, receivers)
        while not stop.is_set():
            for study in inbox.waiting():
                if not stop.is_set():
                    service.consider(study)
            time.sleep(POLL_S)
    log.info("Stopped.")


class Service:
    def __init__(self, network: Network, analyser: "Analyser", store: Store, outbox: Outbox) -> None:
        self._network, self._analyser, self._store, self._outbox = network, analyser, store, outbox
        self._retry_at: dict[Path, float] = {}

    def consider(self, study: Waiting) -> None:
        """Analyses a study with all four views at once, and any other when no more has come for a while."""
        quiet, patience = study.quiet_seconds, self._network.quiet_seconds
        if quiet < min(SETTLE_S, patience) or time.monotonic() < self._retry_at.get(study.folder, 0):
            return
        try:
            exams = self._exams(study.folder)
            if quiet >= patience or all(map(_has_four_views, exams)):
                for exam in exams:
                    self._analyse(exam, study.folder.name[:8])
                study.done()
        except Exception as error:  # one exam must not stop the others
            self._retry_at[study.folder] = time.monotonic() + RETRY_S
            cause = error if isinstance(error, UserError | OSError) else f"Details are in {log_error(error)}."
            log.error("Exam %s will be tried again. %s", study.folder.name[:8], cause)

    def _exams(self, folder: Path) -> list[Exam]:
        exams = group_exams(entry for entry in received_in(folder) if isinstance(entry, ImageInfo))
        return [e.with_images(self._store.positions.applied(e.images)) for e in exams]

    def _analyse(self, exam: Exam, name: str) -> None:
        manifest = self._analyser.manifest
        result = self._store.results.load(exam, manifest.version)
        if result is None:
            result = self._analyser.analyse(exam.readable, weakest_score(manifest))
            self._store.results.save(exam, result)
        log.info(
            "Exam %s, %s: %s.",
            name,
            counted(len(exam.readable), "image"),
            summary_words(summarise(result)),
        )
        receivers = [node for node in self._network.nodes if node.gets_results]
        if receivers and any(image.kind is not ImageKind.OTHER for image in exam.images):
            snapshot = Snapshot.of_model(exam, result)
            try:
                files = encode_results(snapshot)
            except UserError as error:
                log.error("Exam %s gets no DICOM results. %s", name, error)
                return
            for node in receivers:
                self._outbox.add(node.name, title(snapshot), files)


def _has_four_views(exam: Exam) -> bool:
    slots = (exam.at(side, view) for side in Side for view in (View.CC, View.MLO))
    return all(any(image.refusal is None for image in slot) for slot in slots)
