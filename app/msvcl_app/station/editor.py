"""The reader's changes to the open exam's lesions, with undo."""

from dataclasses import replace

from msvcl_app.display.placement import overlap
from msvcl_app.reading import edits
from msvcl_app.reading.draft import Draft
from msvcl_app.reading.lesion import Category, Lesion, LesionId, Mark, Verdict, new_lesion_id
from msvcl_app.reading.location import are_partners
from msvcl_app.reading.suggestions import free_number
from msvcl_app.station.open_reading import UndoStep
from msvcl_app.station.session import Session
from msvcl_core.errors import UserError
from msvcl_core.exam.findings import FindingKind, Rating
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.image import ImageInfo

SMALLEST_MARK_PX = 2


class Editor:
    """Acts on the selected lesion. Shaping, rating or linking one also confirms it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.to_rate: list[Lesion] = []

    def accept(self) -> None:
        self._put(self.selected())

    def reject(self) -> None:
        """The reader's own mark is removed. The model's stays on record as rejected."""
        lesion = self.selected()
        if lesion.verdict is Verdict.FAINT:
            raise UserError("A faint mark is no finding, so it needs no rejecting.")
        if lesion.score is None:
            self._commit(edits.remove(self._session.draft, lesion), None)
        else:
            self._put(lesion, Verdict.REJECTED)

    def draw(self, image: ImageInfo, box: Box, kind: FindingKind) -> None:
        self.require_editable()
        self._session.marks_hidden = False
        self._put(
            Lesion(id=new_lesion_id(), number=0, marks=(Mark(image.id, self._inside(image, box)),), kind=kind)
        )

    def resize(self, image: ImageInfo, box: Box) -> None:
        self._put(edits.resized(self.selected(), image.id, self._inside(image, box), self._session.result))

    def set_category(self, category: Category | None) -> None:
        self._put(replace(self.selected(), category=category))

    def set_kind(self, kind: FindingKind) -> None:
        self._put(edits.of_kind(self.selected(), kind, self._session.result))

    def partners(self) -> list[tuple[Lesion, tuple[Mark, Mark]]]:
        """The lesions that the selected one could be linked to, and by which marks.

        Those of another kind count only where there is no other, so that linking can say what is amiss.
        """
        lesion, images = self.selected(), self._session.images
        found = [
            (other, (mine, theirs))
            for other in self._session.lesions
            if other is not lesion and other.verdict is not Verdict.REJECTED
            for mine in lesion.marks
            for theirs in other.marks
            if {mine.image, theirs.image} <= images.keys()
            and are_partners(images[mine.image], images[theirs.image])
        ]
        return [each for each in found if each[0].kind is lesion.kind] or found

    def link(self, other: Lesion, ends: tuple[Mark, Mark]) -> None:
        session, lesion = self._session, self._no_faint()
        if (other, ends) not in self.partners():
            raise UserError("A link joins a CC mark and an MLO mark of one breast.")
        linked = edits.link(session.draft, lesion, other, ends, self._context(), session.reading.pathology)
        self._commit(linked, next(each.id for each in linked.lesions if {*each.marks} == {*ends}))

    def unlink(self) -> None:
        lesion = self._no_faint()
        self._commit(edits.unlink(self._session.draft, lesion, self._context()), lesion.id)

    def ask_rating(self) -> None:
        lesion = self.selected()
        if lesion.kind is not FindingKind.MASS:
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
        lesion = next((each for each in session.draft.findings if each.marks == asked.marks), None)
        if lesion and not session.reading.sealed:
            rated = edits.put(session.draft, replace(lesion, rating=rating))
            session.reading.save(replace(rated, marks_seen=True))
        session.refresh()

    def undo(self) -> None:
        self._restore(self._session.reading.undo_steps, self._session.reading.redo_steps, "undo")

    def redo(self) -> None:
        self._restore(self._session.reading.redo_steps, self._session.reading.undo_steps, "redo")

    def require_editable(self) -> None:
        self._session.require_original()
        if self._session.reading.sealed:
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
        session = self._session
        number = free_number(session.draft, session.lesions)
        return edits.Context(session.result, session.stamp(), new_lesion_id(), number)

    def _inside(self, image: ImageInfo, box: Box) -> Box:
        if self._session.images.get(image.id) != image:
            raise UserError("A prior cannot be marked. Open it from the worklist.")
        if image.frames > 1:
            raise UserError("Slices of a tomosynthesis cannot be marked. Describe the finding in the report.")
        inside = overlap(box, Box(0, 0, image.columns, image.rows))
        if inside is None or min(inside.width, inside.height) < SMALLEST_MARK_PX:
            raise UserError("Drag a box across the finding, inside the image.")
        return inside

    def _put(self, lesion: Lesion, verdict: Verdict = Verdict.CONFIRMED) -> None:
        context = self._context()
        number = lesion.number or context.free_number
        reviewed = replace(lesion, number=number, verdict=verdict, reviewed=context.stamp)
        self._commit(edits.put(self._session.draft, reviewed), lesion.id)

    def _commit(self, draft: Draft, selected: LesionId | None) -> None:
        """The suggestions on screen keep their numbers, whatever the edit frees."""
        session = self._session
        before = session.draft, session.selected_id
        numbers = {each.id: each.number for each in session.lesions if each not in session.draft.lesions}
        self._apply(replace(draft, suggestion_numbers=numbers), selected)
        session.reading.undo_steps.append(before)
        session.reading.redo_steps.clear()
        session.refresh()

    def _restore(self, source: list[UndoStep], target: list[UndoStep], verb: str) -> None:
        self.require_editable()
        if not source:
            raise UserError(f"There is nothing to {verb}.")
        session, (then, selected) = self._session, source[-1]
        now = session.draft, session.selected_id
        restored = replace(session.draft, lesions=then.lesions, suggestion_numbers=then.suggestion_numbers)
        self._apply(restored, selected)
        target.append(now)
        source.pop()
        session.refresh()

    def _apply(self, draft: Draft, selected: LesionId | None) -> None:
        self._session.reading.save(self._session.with_result(draft))
        self._session.selected_id = selected
