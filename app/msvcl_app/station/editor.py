"""The reader's changes to the open exam's lesions, with undo."""

from dataclasses import replace

from msvcl_app.display.placement import overlap
from msvcl_app.reading import edits
from msvcl_app.reading.lesions import free_numbers
from msvcl_app.reading.location import are_partners
from msvcl_app.reading.values import Category, Lesion, LesionKind, Mark, Reading, ReadingState, Verdict
from msvcl_app.station.session import Session
from msvcl_core.errors import UserError
from msvcl_core.exam.findings import Rating
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.image import ImageInfo

SMALLEST_MARK_PX = 2
Step = tuple[tuple[Lesion, ...], int | None]  # the reader's lesions, and the selection


class Editor:
    """Acts on the selected lesion. Shaping, rating or linking one also confirms it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.undone: list[Step] = []
        self.done: list[Step] = []
        self.to_rate: list[Lesion] = []

    def accept(self) -> None:
        self._put(self.selected())

    def reject(self) -> None:
        """The reader's own mark is removed. The model's stays on record as rejected."""
        lesion = self.selected()
        if lesion.verdict is Verdict.FAINT:
            raise UserError("A faint mark is no finding, so it needs no rejecting.")
        if lesion.score is None:
            self._commit(edits.remove(self._session.reading, lesion), None)
        else:
            self._put(lesion, Verdict.REJECTED)

    def draw(self, image: ImageInfo, box: Box, kind: LesionKind) -> None:
        self.require_editable()
        self._session.marks_hidden = False
        number = self._context().free_number
        self._put(Lesion(number=number, marks=(Mark(image.uid, self._inside(image, box)),), kind=kind))

    def resize(self, image: ImageInfo, box: Box) -> None:
        self._put(edits.resized(self.selected(), image.uid, self._inside(image, box), self._session.result))

    def set_category(self, category: Category | None) -> None:
        self._put(replace(self.selected(), category=category))

    def set_kind(self, kind: LesionKind) -> None:
        self._put(replace(self.selected(), kind=kind))

    def partners(self) -> list[tuple[Lesion, tuple[Mark, Mark]]]:
        """The lesions that the selected one could be linked to, and by which marks."""
        lesion, images = self.selected(), self._session.images
        return [
            (other, (mine, theirs))
            for other in self._session.lesions
            if other is not lesion and other.verdict is not Verdict.REJECTED
            for mine in lesion.marks
            for theirs in other.marks
            if {mine.image, theirs.image} <= images.keys()
            and are_partners(images[mine.image], images[theirs.image])
        ]

    def link(self, other: Lesion, ends: tuple[Mark, Mark]) -> None:
        session, lesion = self._session, self._no_faint()
        if (other, ends) not in self.partners():
            raise UserError("A link joins a CC mark and an MLO mark of one breast.")
        reading = edits.link(session.reading, lesion, other, ends, self._context())
        linked = next(each for each in reading.lesions if each.number == lesion.number)
        self._commit(edits.put(reading, replace(linked, reviewed=session.stamp())), lesion.number)

    def unlink(self) -> None:
        lesion = self._no_faint()
        self._commit(edits.unlink(self._session.reading, lesion, self._context()), lesion.number)

    def ask_rating(self) -> None:
        lesion = self.selected()
        if lesion.kind is not LesionKind.MASS:
            raise UserError("The model rates masses only.")
        if not all(mark.image in self._session.images for mark in lesion.marks):
            raise UserError("One of this finding's images is not open.")
        if lesion.verdict is not Verdict.CONFIRMED:  # the rating is of a mass that is surely there
            self.accept()
        self.to_rate.append(lesion)
        self._session.events.findings.emit()

    def take_rating(self, asked: Lesion, rating: Rating) -> None:
        """Dropped if the outline has changed, or the reading was signed, meanwhile."""
        session = self._session
        lesion = next((each for each in session.lesions if each.marks == asked.marks), None)
        if lesion and session.reading.state is not ReadingState.SIGNED:
            session.save(replace(edits.put(session.reading, replace(lesion, rating=rating)), marks_seen=True))
        session.refresh()

    def undo(self) -> None:
        self._restore(self.done, self.undone, "undo")

    def redo(self) -> None:
        self._restore(self.undone, self.done, "redo")

    def require_editable(self) -> None:
        self._session.require_original()
        if self._session.reading.state is ReadingState.SIGNED:
            raise UserError("This reading is signed. Start an addendum in the report to change it.")

    def selected(self) -> Lesion:
        self.require_editable()
        if self._session.selected is None:
            raise UserError("Select a finding first.")
        return self._session.selected

    def _no_faint(self) -> Lesion:
        if (lesion := self.selected()).verdict is Verdict.FAINT:
            raise UserError("Take this faint mark up as a finding first. A does so.")
        return lesion

    def _context(self) -> edits.Context:
        return edits.Context(self._session.result, next(free_numbers(self._session.lesions)))

    def _inside(self, image: ImageInfo, box: Box) -> Box:
        if self._session.images.get(image.uid) != image:
            raise UserError("A prior cannot be marked. Open it from the worklist.")
        if image.frames > 1:
            raise UserError("Slices of a tomosynthesis cannot be marked. Describe the finding in the report.")
        inside = overlap(box, Box(0, 0, image.columns, image.rows))
        if inside is None or min(inside.width, inside.height) < SMALLEST_MARK_PX:
            raise UserError("Drag a box across the finding, inside the image.")
        return inside

    def _put(self, lesion: Lesion, verdict: Verdict = Verdict.CONFIRMED) -> None:
        number = self._context().free_number if lesion.verdict is Verdict.FAINT else lesion.number
        reviewed = replace(lesion, number=number, verdict=verdict, reviewed=self._session.stamp())
        self._commit(edits.put(self._session.reading, reviewed), number)

    def _commit(self, reading: Reading, selected: int | None) -> None:
        before = self._step()
        self._apply(reading, selected)
        self.done.append(before)
        self.undone.clear()
        self._session.refresh()

    def _restore(self, source: list[Step], target: list[Step], verb: str) -> None:
        self.require_editable()
        if not source:
            raise UserError(f"There is nothing to {verb}.")
        now, (lesions, selected) = self._step(), source[-1]
        self._apply(replace(self._session.reading, lesions=lesions), selected)
        target.append(now)
        source.pop()
        self._session.refresh()

    def _step(self) -> Step:
        selected = self._session.selected
        return self._session.reading.lesions, selected.number if selected else None

    def _apply(self, reading: Reading, selected: int | None) -> None:
        self._session.save(self._session.with_model(reading))
        self._session.selected_number = selected
