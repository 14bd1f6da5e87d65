"""Keeps the worker busy with what matters most: the open exam, the reader's requests, then the worklist."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from msvcl_app.reading.lesions import weakest_score
from msvcl_app.reading.outcome import Outcome, Summary, summarise
from msvcl_app.station.editor import Editor
from msvcl_app.station.session import Session
from msvcl_app.station.viewing import image_in
from msvcl_app.worker.client import Worker
from msvcl_app.worker.requests import ModelUnusable, Request
from msvcl_core.analysis.manifest import Manifest, read_manifest
from msvcl_core.errors import UserError
from msvcl_core.exam.findings import ExamResult, Rating, Restyled
from msvcl_core.exam.grouping import Exam
from msvcl_core.sources import refused

if TYPE_CHECKING:
    from msvcl_app.station.workstation import Workstation


class Job(NamedTuple):
    requests: list[Request]
    done: Callable[[list[Any]], None]
    failed: Callable[[UserError], None]


class Analysis:
    """One job runs at a time, and the next is chosen only when it ends, so nothing stale is ever queued."""

    def __init__(self, station: "Workstation", folder: Path, device: str | None) -> None:
        self._station = station
        self.folder, self.device = folder, device
        self.manifest: Manifest | None = None
        self.problem: str | None = None  # why the model cannot run at all
        try:
            self.manifest = read_manifest(folder)
        except UserError as error:
            self.problem = str(error)
        self.worker = Worker(folder, device)
        self._thread = ThreadPoolExecutor(1, "analysis")
        self._busy = False

    def use(self, folder: Path, worker: Worker | None) -> Manifest:
        """Changes the model, which `worker` may have loaded already. A job that is under way is dropped."""
        self.manifest, self.folder, self.problem = read_manifest(folder), folder, None
        self.worker.close()
        self.worker = worker or Worker(folder, self.device)
        return self.manifest

    def attach(self, session: Session) -> None:
        """Gives a newly opened exam its stored result. A reading keeps the model that it was made with."""
        results, pinned = self._station.store.results, session.reading.model
        version = self.manifest.version if self.manifest else ""
        retired = (
            pinned and pinned.version != version and results.load(session.exam, pinned.version, moved=True)
        )
        result = retired or results.load(session.exam, version)
        session.take_result(result, running=result is None and self.problem is None)

    def manifest_of(self, result: ExamResult | None) -> Manifest | None:
        """None if a model that is no longer the active one made the result."""
        retired = result and self.manifest and result.model.version != self.manifest.version
        return None if retired else self.manifest

    def run_again(self, session: Session) -> None:
        if self.manifest is None:
            raise UserError(self.problem)
        self.problem = None
        session.style.forget_failures()
        session.take_result(session.result, running=True)

    def advance(self) -> None:
        if not self._busy and self.manifest and not self.problem and (job := self._next_job(self.manifest)):
            self._busy, worker, post = True, self.worker, self._station.mailbox.post
            future = self._thread.submit(lambda: [worker.ask(request) for request in job.requests])
            future.add_done_callback(lambda _: post(lambda: self._finish(job, future, worker)))
            self._station.worklist.arrange()

    def close(self) -> None:
        self.manifest = None
        self.worker.close()
        self._thread.shutdown()

    def _finish(self, job: Job, future: Future[list[Any]], worker: Worker) -> None:
        try:
            if worker is not self.worker:
                return
            try:
                answers = future.result()
            except UserError as error:
                self.problem = str(error) if isinstance(error, ModelUnusable) else None
                job.failed(error)
            else:
                job.done(answers)
        finally:
            self._busy = False
            if self.problem and (session := self._station.session) and session.running:
                session.take_result(session.result)
            self.advance()

    def _next_job(self, manifest: Manifest) -> Job | None:
        station, session = self._station, self._station.session
        if session and session.running:
            return self._analysing(session.exam, manifest)
        if (
            session
            and station.editor
            and (job := self._rating(session, station.editor) or self._restyling(session))
        ):
            return job
        if station.settings.analyse_in_background and not station.intake.scanning:
            exam = station.worklist.next_to_analyse(station.open_key)
            return self._analysing(exam, manifest) if exam else None
        return None

    def _analysing(self, exam: Exam, manifest: Manifest) -> Job:
        station = self._station

        def show(result: ExamResult) -> None:
            station.worklist.set_summary(exam, summarise(result))
            if station.session and station.session.exam == exam and station.session.running:
                station.session.take_result(result)

        def done(answers: list[ExamResult]) -> None:
            show(answers[0])
            station.store.results.save(exam, answers[0])

        def failed(error: UserError) -> None:
            """Not stored: the fault was not the exam's."""
            show(ExamResult(manifest.id, tuple(refused(image, error) for image in exam.readable), None))

        if row := station.worklist.by_key.get(exam.key):
            row.summary = Summary(Outcome.RUNNING)
        return Job([Request("analyse", (exam.readable, weakest_score(manifest)))], done, failed)

    def _rating(self, session: Session, editor: Editor) -> Job | None:
        if not editor.to_rate:
            return None
        lesion = editor.to_rate[0]

        def done(ratings: list[Rating | None]) -> None:
            editor.to_rate.remove(lesion)
            if None in ratings:
                session.refresh()
                raise UserError("This model is not calibrated, so it gives no ratings.")
            if editor is self._station.editor:
                editor.take_rating(lesion, max(filter(None, ratings), key=lambda rating: rating.malignancy))

        def failed(error: UserError) -> None:
            editor.to_rate.remove(lesion)
            session.refresh()
            raise error

        return Job(
            [Request("rate", (session.images[mark.image], mark.box)) for mark in lesion.marks], done, failed
        )

    def _restyling(self, session: Session) -> Job | None:
        missing = session.style.missing([image_in(pane) for pane in session.view.filled])
        if not missing:
            return None
        image, style = missing[0]

        def done(answers: list[Restyled]) -> None:
            session.style.keep(image, style, answers[0])

        request = Request("restyle", (session.style.as_taken(image, style), style))
        return Job([request], done, lambda e: session.style.keep(image, style, str(e)))
