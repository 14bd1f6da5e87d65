"""How the open exam is on screen: hanging, zoom, pan and tone."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from msvcl_app.display.camera import Camera, Viewport
from msvcl_app.display.hanging import BREASTS, WITH_PRIOR, Hanger, Hanging
from msvcl_app.display.layout import Pane, Screen, lay_out
from msvcl_app.display.picture import Picture, drawn_spacing
from msvcl_app.display.placement import Placement
from msvcl_app.display.render import Tone
from msvcl_app.settings import Settings
from msvcl_app.station.decoded import DecodedPictures
from msvcl_app.station.events import Events
from msvcl_core.errors import UserError
from msvcl_core.exam.geometry import Box, Point
from msvcl_core.exam.grouping import Exam
from msvcl_core.exam.image import ImageInfo

LESION_CONTEXT_MM = 75.0  # the tissue that stays visible across a lesion that is brought into view
SEARCH_CONTEXT_MM = 100.0  # the same, while its partner is sought in the other view
MOST_DRAG = 2.0


class Viewing:
    def __init__(
        self, exam: Exam, screens: list[Screen], pictures: DecodedPictures, settings: Settings, events: Events
    ) -> None:
        self._pictures, self._settings, self._events = pictures, settings, events
        self.screens = screens
        self.hanger = Hanger(exam)
        self.hanging = self.hanger.opening
        self.inverted = False
        self.tile: tuple[int, str] | None = None  # its number and caption, in the full-resolution steps
        self._active = 0
        self._cameras: dict[Path, Camera] = {}
        self._tones: dict[Path, Tone] = {}
        self._frames: dict[Path, int] = {}
        self._lay_out()

    @property
    def filled(self) -> list[Pane]:
        return [pane for pane in self.panes if pane.slot.image]

    @property
    def active(self) -> Pane:
        """The pane that keys act on."""
        return self.filled[self._active % len(self.filled)]

    def viewport(self, pane: Pane) -> Viewport:
        return Viewport.of(pane, self._fit, self._cameras.get(image_in(pane).path, Camera()))

    def picture(self, pane: Pane) -> Picture | None:
        image = pane.slot.image
        return self._pictures.picture(image, self.frame(image)) if image else None

    def decoded(self, image: ImageInfo) -> Picture | None:
        """Its first frame, if that is at hand."""
        picture = self._pictures.picture(image)
        return picture if picture and picture.frame == 0 else None

    def problem(self, pane: Pane) -> str | None:
        image = pane.slot.image
        return self._pictures.problem(image, self.frame(image)) if image else None

    def placement(self, pane: Pane) -> Placement | None:
        picture = self.picture(pane)
        return self.viewport(pane).placement(picture) if picture else None

    def tone(self, image: ImageInfo) -> Tone:
        return replace(self._tones.get(image.path, Tone()), inverted=self.inverted)

    def frame(self, image: ImageInfo) -> int:
        return self._frames.get(image.path, 0)

    def hang(self, hanging: Hanging, single: ImageInfo | None = None) -> None:
        if hanging not in self.hanger.offered():
            lacking = hanging in WITH_PRIOR and not self.hanger.prior
            raise UserError("Choose a prior first." if lacking else f"This exam has no image for: {hanging}.")
        active = self.active.slot
        if single or (hanging is Hanging.SINGLE and not active.prior):
            self.hanger.bring_to_front(single or image_in(self.active))
        self.hanging, self.tile = hanging, None
        self._cameras.clear()
        self._lay_out()
        self._active = next((i for i, pane in enumerate(self.filled) if pane.slot.image == active.image), 0)
        self._events.hung.emit()

    def compare_with(self, prior: Exam) -> None:
        self.hanger.prior = prior
        self.hang(next((each for each in WITH_PRIOR if each in self.hanger.offered()), self.hanging))

    def set_screens(self, screens: list[Screen]) -> None:
        self.screens = screens
        self._lay_out()
        self._events.moved.emit()

    def activate(self, pane: Pane | None = None) -> None:
        """Without a pane, the next one."""
        index = self.filled.index(pane) if pane else self._active + 1
        if index != self._active:
            self._active = index
            self._events.hung.emit()

    def next_repeat(self) -> None:
        if self.active.slot.repeat[1] == 1:
            raise UserError("The active view has no repeat.")
        self.hanger.next_repeat(self.active.slot)
        self._lay_out()
        self._events.hung.emit()

    def scroll(self, slices: int) -> None:
        image = image_in(self.active)
        self._frames[image.path] = min(max(self.frame(image) + slices, 0), image.frames - 1)
        self._events.hung.emit()

    def pan(self, dx: float, dy: float) -> None:
        move = self.viewport(self.active).mirrored_move(dx, dy)
        self._move(lambda viewport: viewport.panned(move))

    def zoom(self, factor: float, about: Point | None = None) -> None:
        """Without a point, the chest wall stays put until the breast fills the pane."""
        active, placement = self.viewport(self.active), self.placement(self.active)
        at, smallest = active.mirrored(about or self.active.picture.centre), min(self._fit, active.scale)
        if about is None and placement:
            breast = placement.picture.breast_mm
            if breast.width * active.scale < self.active.picture.width:
                middle = active.mirrored(placement.from_mm(breast.centre))
                at = Point(
                    middle.x if self.active.centred else 0, at.y if active.camera.px_per_mm else middle.y
                )

        def zoomed(viewport: Viewport) -> Camera:
            return (
                viewport.zoomed(viewport.scale * factor, at)
                if viewport.scale * factor > smallest * 1.001
                else Camera()
            )

        self._move(zoomed)

    def actual_pixels(self) -> None:
        self._zoom_to(self.full_resolution)

    def true_size(self) -> None:
        px_per_mm = self._settings.screen_px_per_mm
        if px_per_mm is None:
            raise UserError("Calibrate the screen first: Display > Calibrate true size.")
        if any(drawn_spacing(image) != image.spacing for image in map(image_in, self._followers())):
            raise UserError("The pixel spacing is unknown, so there is no true size.")
        self._zoom_to(lambda pane: px_per_mm / self.screens[pane.screen].device_ratio)

    def full_resolution(self, pane: Pane) -> float:
        """The scale at which a pixel of the image is a pixel of the device."""
        spacing = drawn_spacing(image_in(pane))
        return 1 / min(spacing.row_mm, spacing.col_mm) / self.screens[pane.screen].device_ratio

    def look(self, pane: Pane, camera: Camera) -> None:
        self._cameras[image_in(pane).path] = camera
        self._events.moved.emit()

    def bring_into_view(
        self,
        boxes: dict[ImageInfo, Box],
        partner_at: Callable[[ImageInfo], Point | None],
        in_full: bool = False,
    ) -> None:
        """Hangs a lesion's breast, with the lesion, or the place to seek it, in the middle of each view.

        `in_full` leaves no pixel of an image unshown, even if the lesion then does not fit.
        """
        first = next(iter(boxes))
        paired = [self.hanger.bring_to_front(image) for image in boxes]
        self.hang(BREASTS[first.side] if all(paired) and first.side else Hanging.SINGLE, first)
        longest = max(drawn_spacing(image).longer_side_mm(box) for image, box in boxes.items())
        room = min(min(pane.picture.width, pane.picture.height) for pane in self.filled)
        context = LESION_CONTEXT_MM if len(boxes) == len(self.filled) else SEARCH_CONTEXT_MM
        scale = max(self._fit, room / (longest + context))
        if in_full:
            scale = max(scale, *map(self.full_resolution, self.filled))
        for pane in self.filled:
            image = image_in(pane)
            if picture := self.picture(pane):
                at = boxes[image].centre if image in boxes else partner_at(image)
                centre = (
                    Point(*picture.upright.points_to_model(at).tolist()) if at else picture.breast_mm.centre
                )
                self.look(pane, self.viewport(pane).centred_on(centre, scale))
        self.activate(next(pane for pane in self.filled if pane.slot.image == first))

    def drag_tone(self, brighter: float, harder: float) -> None:
        def bounded(value: float) -> float:
            return min(max(value, -MOST_DRAG), MOST_DRAG)

        self._retone(
            lambda t: replace(t, brighter=bounded(t.brighter + brighter), harder=bounded(t.harder + harder))
        )

    def choose_window(self, name: str) -> None:
        self._retone(lambda _: Tone(name))

    def toggle_invert(self) -> None:
        self.inverted = not self.inverted
        self._events.hung.emit()

    def reset(self) -> None:
        self._tones.clear()
        self.inverted = False
        self.hang(self.hanging)

    def _followers(self) -> list[Pane]:
        return self.filled if self._settings.linked else [self.active]

    def _zoom_to(self, scale_of: Callable[[Pane], float]) -> None:
        """From the fitted view, onto the middle of the breast. Otherwise about the middle of the pane."""

        def zoomed(viewport: Viewport) -> Camera:
            if viewport.camera.px_per_mm is None and (picture := self.picture(viewport.pane)):
                return viewport.centred_on(picture.breast_mm.centre, scale_of(viewport.pane))
            return viewport.zoomed(scale_of(viewport.pane), viewport.mirrored(viewport.pane.picture.centre))

        self._move(zoomed)

    def _move(self, move: Callable[[Viewport], Camera]) -> None:
        self._cameras.update({image_in(pane).path: move(self.viewport(pane)) for pane in self._followers()})
        self._events.moved.emit()

    def _retone(self, change: Callable[[Tone], Tone]) -> None:
        # Linked, a tone also holds for the images of later hangings.
        images = [*self.hanger.exam.readable, *map(image_in, self.filled)]
        paths = {image.path for image in (images if self._settings.linked else [image_in(self.active)])}
        self._tones.update({path: change(self._tones.get(path, Tone())) for path in paths})
        self._events.moved.emit()

    def _lay_out(self) -> None:
        self.panes, self._fit = lay_out(self.hanger.slots(self.hanging), self.screens)


def image_in(pane: Pane) -> ImageInfo:
    assert pane.slot.image
    return pane.slot.image
