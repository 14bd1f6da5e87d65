"""The open exam: its result, its reading, and which lesions are listed, drawn and selected."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from msvcl_app.display.placement import holds
from msvcl_app.reading.analysis_state import AnalysisState, image_state, is_lasting, summarise
from msvcl_app.reading.draft import Draft
from msvcl_app.reading.identity import day
from msvcl_app.reading.lesion import ForeignMark, Lesion, LesionId, Stamp, Verdict
from msvcl_app.reading.location import PartnerBand, partner_band, result_for
from msvcl_app.reading.ruler import Ruler
from msvcl_app.reading.signed import Snapshot
from msvcl_app.reading.suggestions import faint_lesions, suggestions
from msvcl_app.settings import Settings
from msvcl_app.station.events import Events
from msvcl_app.station.open_reading import OpenReading
from msvcl_app.station.preview import StylePreview
from msvcl_app.station.viewing import Viewing
from msvcl_app.store.readings import Readings
from msvcl_core.errors import UserError
from msvcl_core.exam.findings import ExamResult, FindingKind, ModelId
from msvcl_core.exam.geometry import Point
from msvcl_core.exam.grouping import Exam
from msvcl_core.exam.image import ImageId, ImageInfo


class Session:
    def __init__(
        self, exam: Exam, view: Viewing, readings: Readings, settings: Settings, events: Events
    ) -> None:
        self.exam, self.view, self.settings, self.events = exam, view, settings, events
        self.images = {image.id: image for image in exam.readable}
        self.reading = OpenReading(exam, readings, self.refresh)
        # A signed exam opens as it was signed, wherever the slider stands for others.
        self._signed_with = self.reading.sealed.model if self.reading.sealed else None
        self.result: ExamResult | None = None
        self.running = False
        self.revealed = self.draft.marks_seen or not settings.hold_back_marks
        self.marks_hidden = False
        self.faint_shown = False
        self.specks_shown = False
        self.foreign: tuple[ForeignMark, ...] = ()
        self.style = StylePreview(events)
        self.rulers: list[Ruler] = []
        self.lesions: list[Lesion] = []
        self.faint: list[Lesion] = []
        self.selected_id: LesionId | None = None
        self.refresh()

    @property
    def draft(self) -> Draft:
        return self.reading.draft

    @property
    def shown_result(self) -> ExamResult | None:
        """The result, unless it is held back until the reader asks."""
        return self.result if self.revealed else None

    @property
    def threshold(self) -> float | None:
        """None is the model's own."""
        if self.result is None:
            return None
        model, signed = self.result.model, self._signed_with
        if signed and signed.version == model.version:
            return None if signed.threshold == model.threshold else signed.threshold
        return self.settings.thresholds.get(model.version)

    @property
    def model(self) -> ModelId | None:
        """The result's, at the threshold that the reader has chosen."""
        model = self.result.model if self.result else None
        return replace(model, threshold=self.threshold) if model and self.threshold is not None else model

    @property
    def selected(self) -> Lesion | None:
        return next((each for each in (*self.lesions, *self.faint) if each.id == self.selected_id), None)

    @property
    def listed(self) -> list[Lesion]:
        """The lesions, then the faint ones that the reader has asked for or clicked on."""
        return [*self.lesions, *(each for each in self.faint if self.faint_shown or each is self.selected)]

    @property
    def standing(self) -> list[Lesion]:
        return [lesion for lesion in self.lesions if lesion.verdict is not Verdict.REJECTED]

    @property
    def drawn(self) -> list[Lesion]:
        """A rejected lesion is drawn only while it is selected."""
        listed = [] if self.marks_hidden else self.listed
        return [each for each in listed if each.verdict is not Verdict.REJECTED or each is self.selected]

    @property
    def unseen(self) -> list[ImageInfo]:
        return [image for image in self.images.values() if image.id not in self.draft.seen]

    @property
    def missed(self) -> list[ImageInfo]:
        """What to warn of on leaving: not what is still loading, nor an exam that was only passed through."""
        hung = [pane.slot.image for pane in self.view.panes]
        reading = self.draft.seen and not self.reading.sealed
        return [image for image in self.unseen if image not in hung] if reading else []

    @property
    def known_images(self) -> dict[ImageId, ImageInfo]:
        """Also those that findings were marked on, and that are not open now."""
        return {image.id: image for image in self.draft.images}

    def snapshot(self) -> Snapshot:
        """The draft as it stands. It holds the model's marks even while they are held back."""
        return Snapshot.of(replace(self.draft, result=self.result), self.exam.readable, self.model)

    def names(self, images: Iterable[ImageInfo]) -> str:
        return ", ".join(map(self.exam.name_of, images))

    def analysis_state(self, image: ImageInfo | None = None) -> AnalysisState:
        """Of one image, or of the exam."""
        if self.running or self.result is None:
            return AnalysisState.RUNNING if self.running else AnalysisState.NOT_RUN
        if image is None:
            return summarise(self.result, self.threshold).state
        found = result_for(image.id, self.result)
        return image_state(found, self.threshold) if found else AnalysisState.NOT_RUN

    def refresh(self) -> None:
        untouched = suggestions(self.draft, self.shown_result, self.threshold)
        self.lesions = sorted([*self.draft.lesions, *untouched], key=lambda lesion: lesion.number)
        self.faint = faint_lesions(self.draft, self.shown_result, self.threshold)
        self.events.findings.emit()

    def take_result(self, result: ExamResult | None, running: bool = False) -> None:
        self.result, self.running = result, running
        self.refresh()

    def set_threshold(self, model: ModelId, threshold: float) -> None:
        """It holds for every exam that this model has analysed, and after a restart."""
        self._signed_with = None
        others = {
            version: each for version, each in self.settings.thresholds.items() if version != model.version
        }
        self.settings.thresholds = (
            others if threshold == model.threshold else others | {model.version: threshold}
        )
        self.refresh()

    def toggle_faint(self) -> None:
        if not self.revealed:
            raise UserError("The model's marks are held back. H shows them.")
        self.faint_shown = not self.faint_shown or self.marks_hidden
        self.marks_hidden = False
        if self.selected in self.faint:
            self.selected_id = None
        self.refresh()

    def toggle_specks(self) -> None:
        self.specks_shown = not self.specks_shown
        self.events.findings.emit()

    def faint_at(self, image: ImageInfo, at: Point) -> Lesion | None:
        """The strongest faint lesion on a stored pixel."""
        marks = ((each, each.mark_in(image.id)) for each in ([] if self.marks_hidden else self.faint))
        return next((lesion for lesion, mark in marks if mark and holds(mark.box, at)), None)

    def toggle_marks(self) -> None:
        self.marks_hidden = self.revealed and not self.marks_hidden
        self.revealed = True
        self.refresh()

    def show_foreign(self, marks: Iterable[ForeignMark]) -> None:
        self.foreign = tuple(marks)
        self.refresh()

    def select(self, lesion: Lesion | None, *, go: bool = False) -> None:
        """`go` also brings the views to the lesion, and calcifications to full resolution."""
        self.selected_id = lesion.id if lesion else None
        if go and lesion:
            self.marks_hidden = False
            if boxes := {
                self.images[mark.image]: mark.box for mark in lesion.marks if mark.image in self.images
            }:
                self.view.bring_into_view(
                    boxes,
                    lambda image: band.middle if (band := self.band(image)) else None,
                    in_full=lesion.kind is FindingKind.CALCIFICATIONS,
                )
        self.events.findings.emit()
        if lesion:
            self.events.selected.emit()

    def band(self, image: ImageInfo) -> PartnerBand | None:
        """Where to seek the selected lesion in an image that has no mark of it."""
        lesion = self.selected
        if lesion is None or lesion.verdict is Verdict.REJECTED or self.marks_hidden:
            return None
        return partner_band(lesion, image, self.images, self.result)

    def select_next(self, by: int) -> None:
        if not (listed := self.listed):
            raise UserError("The analysis is still running." if self.running else "No finding is listed.")
        here = listed.index(self.selected) if self.selected else -1 if by > 0 else 0
        self.select(listed[(here + by) % len(listed)], go=True)

    def measure(self, ruler: Ruler) -> None:
        self.require_original()
        self.rulers.append(ruler)
        self.events.hung.emit()

    def note_seen(self) -> None:
        """Records what is on screen now. A restyled picture does not count."""
        panes = [
            pane.slot for pane in self.view.panes if self.view.picture(pane) and not self.style.synthetic
        ]
        draft = replace(
            self.draft,
            seen=self.draft.seen | {slot.image.id for slot in panes if slot.image and not slot.prior},
            compared=self.draft.compared
            | {day(slot.image.taken) for slot in panes if slot.image and slot.prior},
            marks_seen=self.draft.marks_seen or (self.revealed and (self._analysed or bool(self.foreign))),
        )
        if draft != self.draft:
            self.reading.save(draft)
            self.events.conclusion.emit()

    def require_original(self) -> None:
        if self.style.synthetic:
            raise UserError("A synthetic style is showing. Set its strength to 0 to measure, edit or export.")

    def stamp(self) -> Stamp:
        return Stamp(self.settings.reader, datetime.now().astimezone().replace(microsecond=0))

    def with_result(self, draft: Draft) -> Draft:
        """Ties a draft to the result that it is being made with."""
        lasting = self.result and is_lasting(self.result, self.images.values())
        return replace(draft, result=self.result) if lasting else draft

    @property
    def _analysed(self) -> bool:
        """Also while the analysis still runs, if a result is on screen meanwhile."""
        return self.result is not None and summarise(self.result).state is not AnalysisState.FAILED
