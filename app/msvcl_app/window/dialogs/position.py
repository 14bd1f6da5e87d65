"""Asks the reader which side and view an image shows."""

from PySide6.QtWidgets import QWidget

from msvcl_app.station.workstation import Workstation
from msvcl_app.window.dialogs.base import Dialog
from msvcl_app.window.parts import Choice, label
from msvcl_core.exam.image import ImageInfo, Side, View

_SIDES = {"R": Side.RIGHT, "L": Side.LEFT}
_VIEWS = {"CC": View.CC, "MLO": View.MLO, "Other": View.OTHER}


class PositionDialog(Dialog):
    def __init__(self, parent: QWidget, station: Workstation, image: ImageInfo) -> None:
        super().__init__(parent, "Side and view")
        self._side, self._view = image.side, image.view
        self.side = Choice({"R": "Right breast", "L": "Left breast"})
        self.view = Choice({"CC": "Craniocaudal", "MLO": "Mediolateral oblique", "Other": "Another view"})
        self.side.chosen.connect(lambda text: self._choose(_SIDES[text], self._view))
        self.view.chosen.connect(lambda text: self._choose(self._side, _VIEWS[text]))
        why = image.conflict or "Which side and view does this image show?"
        note = label("The file is not changed. The exam is analysed again.", "quiet", wrap=True)
        self.fill(label(why, wrap=True), self.side, self.view, note, agree="Set")
        self._choose(self._side, self._view)

        def place() -> None:
            if self._side and self._view:
                station.place(image, self._side, self._view)

        self.accepted.connect(lambda: station.events.attempt(place))

    def _choose(self, side: Side | None, view: View | None) -> None:
        self._side, self._view = side, view
        self.side.show_choice(side)
        self.view.show_choice(next((text for text, each in _VIEWS.items() if each is view), None))
        self.main_button.setEnabled(bool(side and view))


def ask_position(parent: QWidget, station: Workstation, image: ImageInfo) -> None:
    PositionDialog(parent.window(), station, image).open()
