"""Which image hangs where."""

from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum

from msvcl_core.exam.grouping import Exam
from msvcl_core.exam.image import ImageInfo, Side, View

R, L, CC, MLO = Side.RIGHT, Side.LEFT, View.CC, View.MLO


class Hanging(StrEnum):
    """In the order in which one key steps through them."""

    OVERVIEW = "Overview"
    CC = "CC pair"
    MLO = "MLO pair"
    RIGHT = "Right breast"
    LEFT = "Left breast"
    PRIOR_CC = "CC with prior"
    PRIOR_MLO = "MLO with prior"
    SINGLE = "Single view"


BREASTS = {R: Hanging.RIGHT, L: Hanging.LEFT}
WITH_PRIOR = (Hanging.PRIOR_CC, Hanging.PRIOR_MLO)

# Rows of positions. With a prior, it takes the upper row.
_GRIDS = {
    Hanging.OVERVIEW: [[(R, CC), (L, CC)], [(R, MLO), (L, MLO)]],
    Hanging.CC: [[(R, CC), (L, CC)]],
    Hanging.MLO: [[(R, MLO), (L, MLO)]],
    Hanging.RIGHT: [[(R, CC), (R, MLO)]],
    Hanging.LEFT: [[(L, CC), (L, MLO)]],
    Hanging.PRIOR_CC: [[(R, CC), (L, CC)]] * 2,
    Hanging.PRIOR_MLO: [[(R, MLO), (L, MLO)]] * 2,
}


@dataclass(frozen=True)
class Slot:
    side: Side | None
    view: View | None
    image: ImageInfo | None  # None leaves a labelled gap
    repeat: tuple[int, int] = (1, 1)  # which of how many
    prior: bool = False


class Hanger:
    """Fills slots from an exam and its chosen prior, and remembers which repeat is in front."""

    def __init__(self, exam: Exam) -> None:
        self.exam = exam
        self.prior: Exam | None = None
        self.single = exam.readable[0]
        self._turns: dict[tuple[bool, Side | None, View | None], int] = defaultdict(int)

    @property
    def opening(self) -> Hanging:
        return Hanging.SINGLE if len(self.exam.readable) == 1 else self.offered()[0]

    def slots(self, hanging: Hanging) -> list[list[Slot]]:
        if hanging is Hanging.SINGLE:
            image = self.single
            repeats = self._repeats(image.side, image.view, prior=False)
            repeat = (repeats.index(image) + 1, len(repeats)) if image in repeats else (1, 1)
            return [[Slot(image.side, image.view, image, repeat)]]
        return [
            [self._slot(side, view, prior=hanging in WITH_PRIOR and row == 0) for side, view in positions]
            for row, positions in enumerate(_GRIDS[hanging])
        ]

    def images(self, hanging: Hanging) -> list[ImageInfo]:
        return [slot.image for row in self.slots(hanging) for slot in row if slot.image]

    def offered(self) -> list[Hanging]:
        """The hangings that would show something."""
        return [each for each in Hanging if self.images(each) and (self.prior or each not in WITH_PRIOR)]

    def next_repeat(self, slot: Slot) -> ImageInfo | None:
        if slot.repeat[1] == 1:
            return slot.image
        self._turns[slot.prior, slot.side, slot.view] = slot.repeat[0]
        image = self._slot(slot.side, slot.view, slot.prior).image
        if image and not slot.prior:
            self.single = image
        return image

    def bring_to_front(self, image: ImageInfo) -> bool:
        """False for an extra view, which hangs only on its own."""
        self.single = image
        repeats = self._repeats(image.side, image.view, prior=False)
        if image in repeats:
            self._turns[False, image.side, image.view] = repeats.index(image)
        return image in repeats

    def _slot(self, side: Side | None, view: View | None, prior: bool) -> Slot:
        repeats = self._repeats(side, view, prior)
        if not repeats:
            return Slot(side, view, None, prior=prior)
        index = self._turns[prior, side, view] % len(repeats)
        return Slot(side, view, repeats[index], (index + 1, len(repeats)), prior)

    def _repeats(self, side: Side | None, view: View | None, prior: bool) -> tuple[ImageInfo, ...]:
        exam = self.prior if prior else self.exam
        return exam.at(side, view) if exam and side and view and view is not View.OTHER else ()
