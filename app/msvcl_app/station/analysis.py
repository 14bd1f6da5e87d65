"""Keeps the worker busy with what matters most: the open exam, the reader's requests, then the worklist."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

from msvcl_app.reading.analysis_state import AnalysisState, Summary, is_lasting, summarise
from msvcl_app.reading.suggestions import weakest_score
from msvcl_app.station.background import Mailbox
from msvcl_app.station.current import CurrentExam
from msvcl_app.station.editor import Editor
from msvcl_app.station.model import ModelInUse
from msvcl_app.station.session import Session
from msvcl_app.station.viewing import image_in
from msvcl_app.station.worklist import Worklist
from msvcl_app.store.results import Results
from msvcl_app.worker.client import Worker
from msvcl_app.worker.requests import ModelUnusable, Request
from msvcl_core.analysis.manifest import Manifest
from msvcl_core.errors import UserError
from msvcl_core.exam.findings import ExamResult, Rating, Restyled
from msvcl_core.exam.grouping import Exam
from msvcl_core.sources import refused


class WorkerCall(NamedTuple):
    requests: list[Request]
    done: Callable[[list[Any]], None]
    failed: Callable[[UserError], None]
    early: Callable[[ExamResult], bool] = lambda _: True  # runs on the analysis thread


class Analysis:
    """One call runs at a time, and the next is chosen only when it ends, so nothing stale is ever queued."""

    def __init__(
        self,
        model: ModelInUse,
        current: CurrentExam,
        worklist: Worklist,
        results: Results,
        mailbox: Mailbox,
        may_work_ahead: Callable[[], bool],
    ) -> None:
        self._model, self._current, self._worklist = model, current, worklist
        self._results, self._mailbox, self._may_work_ahead = results, mailbox, may_work_ahead
        self._thread = ThreadPoolExecutor(1, "analysis")
        self._busy = False

    def attach(self, session: Session) -> None:
        """Gives a newly opened exam its result.

        A signed reading keeps the one that it was signed with, and a draft that of a model no longer in use.
        """
        kept, version = session.draft.result, self._model.version
        final = kept and (session.reading.sealed or kept.model.version != version)
        if kept and final and is_lasting(kept, session.images.values()):
            session.take_result(kept)
            self._worklist.set_summary(session.exam, summarise(kept))
        else:
            stored = self._results.load(session.exam, version)
            session.take_result(stored or kept, running=stored is None and self._model.problem is None)

    def run_again(self, session: Session) -> None:
        if self._model.manifest is None:
            raise UserError(self._model.problem)
        self._model.problem = None
        session.style.forget_failures()
        session.take_result(session.result, running=True)

    def advance(self) -> None:
        manifest, worker = self._model.manifest, self._model.worker
        if not self._busy and manifest and not self._model.problem and (call := self._next_call(manifest)):
            self._busy = True
            future = self._thread.submit(
                lambda: [worker.ask(request, call.early) for request in call.requests]
            )
            future.add_done_callback(lambda _: self._mailbox.post(lambda: self._finish(call, future, worker)))
            self._worklist.arrange()

    def close(self) -> None:
        """Close the model first, or this waits for its worker's answer."""
        self._thread.shutdown()

    def _finish(self, call: WorkerCall, future: Future[list[Any]], worker: Worker) -> None:
        try:
            if worker is not self._model.worker:
                return
            try:
                answers = future.result()
            except UserError as error:
                self._model.problem = str(error) if isinstance(error, ModelUnusable) else None
                call.failed(error)
            else:
                call.done(answers)
        finally:
            self._busy = False
            if self._model.problem and (session := self._current.session) and session.running:
                session.take_result(session.result)
            self.advance()

    def _next_call(self, manifest: Manifest) -> WorkerCall | None:
        session, editor = self._current.session, self._current.editor
        if session and session.running:
            return self._analysing(session.exam, manifest)
        if session and editor and (call := self._rating(session, editor) or self._restyling(session)):
            return call
        exam = self._worklist.next_to_analyse(self._current.key) if self._may_work_ahead() else None
        return self._analysing(exam, manifest) if exam else None

    def _analysing(self, exam: Exam, manifest: Manifest) -> WorkerCall:
        def waiting() -> Session | None:
            session = self._current.session
            return session if session and session.exam == exam and session.running else None

        def early(masses: ExamResult) -> bool:
            """The open exam's masses never wait for a search in another exam to begin."""
            session = self._current.session
            if session and session.running and session.exam != exam:
                return False
            self._mailbox.post(lambda: show_early(masses))
            return True

        def show_early(masses: ExamResult) -> None:
            """A whole result that is on screen stays until the new one is whole too."""
            session = waiting() if masses.model.version == self._model.version else None
            if session and not (session.result and is_lasting(session.result, exam.readable)):
                session.take_result(masses, running=True)

        def show(result: ExamResult) -> None:
            self._worklist.set_summary(exam, summarise(result))
            if session := waiting():
                session.take_result(result)

        def done(answers: list[ExamResult | None]) -> None:
            if result := answers[0]:
                show(result)
                self._results.save(exam, result)
            else:  # it gave way, and takes its turn again
                self._worklist.set_summary(exam, self._results.summary(exam, manifest.version))

        def failed(error: UserError) -> None:
            """Not stored: the fault was not the exam's."""
            show(ExamResult(manifest.id, tuple(refused(image, error) for image in exam.readable), None))

        if row := self._worklist.by_key.get(exam.key):
            row.summary = Summary(AnalysisState.RUNNING)
        request = Request("analyse", (exam.readable, weakest_score(manifest)), masses_first=True)
        return WorkerCall([request], done, failed, early)

    def _rating(self, session: Session, editor: Editor) -> WorkerCall | None:
        if not editor.to_rate:
            return None
        lesion = editor.to_rate[0]

        def done(ratings: list[Rating | None]) -> None:
            editor.to_rate.remove(lesion)
            if None in ratings:
                session.refresh()
                raise UserError("This model is not calibrated, so it gives no ratings.")
            if editor is self._current.editor:
                editor.take_rating(lesion, max(filter(None, ratings), key=lambda rating: rating.malignancy))

        def failed(error: UserError) -> None:
            editor.to_rate.remove(lesion)
            session.refresh()
            raise error

        return WorkerCall(
            [Request("rate", (session.images[mark.image], mark.box)) for mark in lesion.marks], done, failed
        )

    def _restyling(self, session: Session) -> WorkerCall | None:
        missing = session.style.missing([image_in(pane) for pane in session.view.filled])
        if not missing:
            return None
        image, style = missing[0]

        def done(answers: list[Restyled]) -> None:
            session.style.keep(image, style, answers[0])

        request = Request("restyle", (session.style.as_taken(image, style), style))
        return WorkerCall([request], done, lambda e: session.style.keep(image, style, str(e)))
