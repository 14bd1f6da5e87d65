"""Decides which pictures to decode, so that the next step and the next exam show at once."""

from msvcl_app.display.hanging import WITH_PRIOR, Hanger, Hanging
from msvcl_app.station.current import CurrentExam
from msvcl_app.station.decoded import DecodedPictures
from msvcl_app.station.events import Events
from msvcl_app.station.viewing import image_in
from msvcl_app.station.worklist import Worklist
from msvcl_app.store.database import ExamKey
from msvcl_core.exam.grouping import Exam


class Prefetcher:
    def __init__(
        self, current: CurrentExam, worklist: Worklist, pictures: DecodedPictures, events: Events
    ) -> None:
        self._current, self._worklist, self._pictures = current, worklist, pictures
        self._next: ExamKey | None = None
        for changed in (events.opened, events.hung):
            changed.connect(self._want_pictures)
        events.worklist.connect(self._follow_worklist)

    def _upcoming(self) -> Exam | None:
        rows = self._worklist.following(self._current.key) if self._current.key else []
        return rows[0].exam if rows else None

    def _follow_worklist(self) -> None:
        upcoming = self._upcoming()
        if (upcoming.key if upcoming else None) != self._next:
            self._want_pictures()

    def _want_pictures(self) -> None:
        """What hangs now, the rest of this exam and its prior, then the next exam's first screen."""
        upcoming = self._upcoming()
        self._next = upcoming.key if upcoming else None
        if (session := self._current.session) is None:
            self._pictures.want([])
            return
        view = session.view
        images = [image_in(pane) for pane in view.filled] + view.hanger.images(Hanging.OVERVIEW)
        images += [image for image in session.exam.readable if image.refusal is None]
        images += [image for hanging in WITH_PRIOR for image in view.hanger.images(hanging)]
        if upcoming:
            hanger = Hanger(upcoming)
            images += hanger.images(hanger.opening)
        keys = [(image, view.frame(image)) for image in images]
        slices = [(image, frame + by) for image, frame in keys[: len(view.filled)] for by in (1, -1, 2, -2)]
        self._pictures.want(keys + [(image, frame) for image, frame in slices if 0 <= frame < image.frames])
