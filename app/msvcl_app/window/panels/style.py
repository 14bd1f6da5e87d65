"""The style preview's bar."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QFrame

from msvcl_app.reading.wording import SYNTHETIC
from msvcl_app.station.preview import StylePreview
from msvcl_app.window.commands import Commands
from msvcl_app.window.parts import button, label, row, slider
from msvcl_app.window.theme import px
from msvcl_core.errors import UserError


class StyleBar(QFrame):
    """It shows while a style is chosen, so closing it always brings back the original."""

    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._commands = commands
        self.setObjectName("bar")
        self.target, self.second = self._chooser(), self._chooser()
        self._list_styles()
        commands.station.events.model.connect(self._list_styles)
        self.alpha = slider(
            100,
            lambda value: self._preview.set_alpha(value / 100),
            "From the original to the style  (, and .)",
        )
        self.mix = slider(
            100,
            lambda value: setattr(self._preview, "mix", value / 100),
            "From the first style to the second",
        )
        self._amount = label(role="quiet")
        self._amount.setFixedWidth(px(46))
        self.warning = label(SYNTHETIC, "alert")
        keeps_room = self.warning.sizePolicy()
        keeps_room.setRetainSizeWhenHidden(True)
        self.warning.setSizePolicy(keeps_room)
        self.hold = button("Hold for original", tip="Or hold O")
        self.hold.pressed.connect(lambda: setattr(self._preview, "holding_original", True))
        self.hold.released.connect(lambda: setattr(self._preview, "holding_original", False))
        parts = (
            label("Original", "quiet"),
            self.alpha,
            self._amount,
            self.target,
            self.mix,
            self.second,
            self.hold,
            self.warning,
        )
        self.setLayout(row(*parts, gap=10, margin=(12, 5)))
        self.hide()
        for changed in (commands.station.events.opened, commands.station.events.style):
            changed.connect(self.refresh)

    def toggle(self) -> None:
        if self._preview.styles:
            self._preview.choose()
        elif self._styles:
            own = {image.vendor for image in self._commands.session.exam.readable}  # would change nothing
            others = (style for style in (self.target.currentData(), *self._styles) if style not in own)
            self._preview.choose(next(others, self.target.currentData()))
        else:
            raise UserError("This model has no style generators.")

    def next_style(self, second: bool) -> None:
        chooser = self.second if second else self.target
        if not self._preview.styles:
            self.toggle()
        chooser.setCurrentIndex((chooser.currentIndex() + 1) % chooser.count())
        if self.second.currentData() == self.target.currentData():
            chooser.setCurrentIndex((chooser.currentIndex() + 1) % chooser.count())
        self._choose()

    def strengthen(self, by: float) -> None:
        if not self._preview.styles:
            self.toggle()
        self._preview.set_alpha(self._preview.alpha + by)

    def remix(self, by: float) -> None:
        self.mix.setValue(self.mix.value() + round(100 * by))

    def refresh(self) -> None:
        session = self._commands.station.session
        self.setVisible(bool(session and session.style.styles))
        if session and session.style.styles:
            preview = session.style
            for chooser, style in zip((self.target, self.second), (*preview.styles, ""), strict=False):
                chooser.setCurrentIndex(chooser.findData(style))
            for each, value in ((self.alpha, preview.alpha), (self.mix, preview.mix)):
                with QSignalBlocker(each):
                    each.setValue(round(100 * value))
            self._amount.setText(f"α {preview.alpha:.2f}")
            self.mix.setVisible(len(preview.styles) == 2)
            self.warning.setVisible(preview.synthetic)

    @property
    def _preview(self) -> StylePreview:
        return self._commands.session.style

    def _list_styles(self) -> None:
        manifest = self._commands.station.model.manifest
        self._styles = manifest.styles if manifest else {}
        for chooser, extra in ((self.target, {}), (self.second, {"": "No second style"})):
            chooser.clear()
            for style, title in (extra | self._styles).items():
                chooser.addItem(title, style)

    def _chooser(self) -> QComboBox:
        made = QComboBox()
        made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        made.activated.connect(lambda _: self._choose())
        return made

    def _choose(self) -> None:
        self._preview.choose(*filter(None, (self.target.currentData(), self.second.currentData())))
        self.refresh()  # choosing one style twice changes nothing, and the second chooser goes back
