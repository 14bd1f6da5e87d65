"""The open exam's reading: what is stored of it, laid over the files that are open now."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace

from msvcl_app.reading.attachments import Attachments
from msvcl_app.reading.changes import Changes, carried_over
from msvcl_app.reading.draft import Conclusion, Draft
from msvcl_app.reading.lesion import LesionId
from msvcl_app.reading.pathology import Pathology
from msvcl_app.reading.signed import Reading, ReadingState, SignedReading, as_signed
from msvcl_app.store.readings import ChangedElsewhere, Readings
from msvcl_core.errors import UserError
from msvcl_core.exam.grouping import Exam
from msvcl_core.exam.image import ImageId

UndoStep = tuple[Draft, LesionId | None]  # with the selection


class OpenReading:
    def __init__(self, exam: Exam, store: Readings, reloaded: Callable[[], object]) -> None:
        self._exam, self.store, self._reloaded = exam, store, reloaded
        self._repainted: Collection[ImageId] = ()
        self._take(store.load(exam))
        self.others = store.others(exam)
        if self.sealed:
            with suppress(UserError):  # a full disk must not keep an exam shut
                store.note_files(self.sealed, self.changes)

    @property
    def id(self) -> str:
        return self._stored.id

    @property
    def signed(self) -> tuple[SignedReading, ...]:
        return self._stored.signed

    @property
    def pathology(self) -> Pathology:
        return self.store.pathology(self.id)

    @property
    def state(self) -> ReadingState:
        return self._stored.state

    @property
    def sealed(self) -> SignedReading | None:
        """The last signature, unless an addendum is open."""
        return self.signed[-1] if self.state is ReadingState.SIGNED else None

    @property
    def outdated(self) -> bool:
        return self.sealed is not None and self.changes.outdate_a_signature

    @property
    def listed_state(self) -> ReadingState:
        return ReadingState.CHANGED if self.outdated else self.state

    def note_repainted(self, images: Collection[ImageId]) -> None:
        """Signed images whose pixels have turned out to differ."""
        self._repainted = images
        self._take(self._stored)

    def save(self, draft: Draft) -> None:
        """The store comes first, so the screen never shows an edit that was not kept."""
        if not self.sealed:
            self._write(replace(self._stored, draft=draft))
        elif draft.marks_seen and not self._stored.draft.marks_seen:  # an addendum will not be unaided
            self._write(replace(self._stored, draft=replace(self._stored.draft, marks_seen=True)))
        self.draft = draft

    def conclude(self, conclusion: Conclusion) -> None:
        """Typed text is on screen already. If it cannot be stored now it stays, and is what gets signed."""
        self.draft = replace(self.draft, conclusion=conclusion)
        self.save(self.draft)

    def store_typed_text(self) -> None:
        """Tries again what `conclude` could not store."""
        if self.draft.conclusion != self._stored.draft.conclusion:
            self.save(self.draft)

    def sign(self, signed: SignedReading, attachments: Attachments) -> None:
        every = (*self.signed, signed)
        self._write(replace(self._stored, draft=as_signed(every), signed=every), attachments)
        self._repainted = ()
        self._take(self._stored)

    def start_addendum(self) -> None:
        draft = carried_over(self._stored.draft, self.changes, follow_positions=True)
        draft = replace(
            draft,
            amending=True,
            conclusion=replace(draft.conclusion, addendum=""),
            seen=draft.seen | self.draft.seen,
            compared=self.draft.compared,
        )
        self._write(replace(self._stored, draft=draft))
        self._take(self._stored)

    def discard_addendum(self) -> None:
        draft = replace(as_signed(self.signed), marks_seen=self.draft.marks_seen)
        self._write(replace(self._stored, draft=draft))
        self._take(self._stored)

    def _take(self, stored: Reading) -> None:
        """No undo leads back from here: what came before is signed, discarded or another window's."""
        self._stored = stored
        signed = stored.state is ReadingState.SIGNED
        self.changes = Changes.between(stored.draft.images, self._exam, self._repainted if signed else ())
        self.draft = carried_over(stored.draft, self.changes, follow_positions=not signed)
        self.undo_steps: list[UndoStep] = []
        self.redo_steps: list[UndoStep] = []

    def _write(self, reading: Reading, attachments: Attachments | None = None) -> None:
        try:
            self._stored = self.store.save(self._exam, reading, attachments)
        except ChangedElsewhere:
            self._take(self.store.load(self._exam))
            self._reloaded()
            raise
