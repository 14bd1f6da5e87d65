"""One lesion in the findings panel."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent, QPixmap
from PySide6.QtWidgets import QFrame, QLabel, QLayout, QPushButton

from msvcl_app.reading.calcifications import joined_words, speck_words
from msvcl_app.reading.lesion import Lesion, Mark, Verdict
from msvcl_app.reading.location import locate
from msvcl_app.reading.signed import ReadingState
from msvcl_app.reading.wording import CATEGORIES, SIDES, SUGGESTIONS, risk_words
from msvcl_app.window.commands import Commands
from msvcl_app.window.drawing import lesion_crop
from msvcl_app.window.parts import STRETCH, button, column, label, row, tooltip
from msvcl_app.window.theme import px
from msvcl_core.exam.findings import Birads, FindingKind

THUMBNAIL_PX = 56
_VERDICTS = {
    Verdict.FAINT: "Not a finding",
    Verdict.SUGGESTED: "AI suggestion",
    Verdict.CONFIRMED: "Confirmed",
    Verdict.REJECTED: "Rejected",
}


class Card(QFrame):
    """Built for one state of its lesion, and replaced when that changes."""

    def __init__(self, lesion: Lesion, commands: Commands) -> None:
        super().__init__()
        self.lesion, self._commands = lesion, commands
        self.thumbnails: dict[Mark, QLabel] = {}
        session = commands.session
        selected = lesion is session.selected
        self.setObjectName("card")
        self.setProperty("selected", selected)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

        where = locate(lesion, session.known_images, session.result)
        title = f"{lesion.number}   {SIDES[where.side]} {lesion.kind.words}, {where.size}"
        if lesion.verdict is Verdict.FAINT:
            name = "mark" if lesion.kind is FindingKind.MASS else lesion.kind.words
            title = f"{SIDES[where.side]} faint {name}, {where.size}"
        minor = lesion.verdict in (Verdict.REJECTED, Verdict.FAINT)
        heading = row(
            label(title, "quiet" if minor else "title", wrap=True),
            label(_VERDICTS[lesion.verdict], lesion.verdict),
        )
        heading.setStretch(0, 1)
        layout = column(heading, gap=7, margin=(9, 8))
        self.setLayout(layout)
        if minor and not selected:
            return
        place = [where.quadrant, where.depth, where.from_nipple]
        if len(lesion.marks) == 1:
            place.append("one view only")
        facts = label("\n".join(text.capitalize() for text in place if text), "small", wrap=True)
        facts.setAlignment(Qt.AlignmentFlag.AlignTop)
        pictures = row(*map(self._thumbnail, lesion.marks), facts, gap=5)
        pictures.setStretchFactor(facts, 1)
        layout.addLayout(pictures)
        self.fill_thumbnails()
        layout.addLayout(column(*self._ratings(selected), gap=2))
        if selected and any(mark.group for mark in lesion.marks):
            text = "Hide the rings" if session.specks_shown else "Ring the specks"
            layout.addLayout(row(self._command("findings.show_specks", text, "link"), STRETCH))
        if selected and session.reading.state is not ReadingState.SIGNED:
            layout.addLayout(self._buttons())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._commands.run(lambda: self._commands.session.select(self.lesion, go=True))

    def fill_thumbnails(self) -> None:
        """A stored result can be listed before its pictures are decoded."""
        ratio = self.devicePixelRatioF()
        for mark, thumbnail in self.thumbnails.items():
            image = self._commands.session.images.get(mark.image)
            if (
                image
                and thumbnail.pixmap().isNull()
                and (picture := self._commands.station.pictures.picture(image))
            ):
                pixmap = QPixmap.fromImage(lesion_crop(picture, mark, round(px(THUMBNAIL_PX) * ratio)))
                pixmap.setDevicePixelRatio(ratio)
                thumbnail.setPixmap(pixmap)
                thumbnail.setToolTip(tooltip(image.label))

    def _thumbnail(self, mark: Mark) -> QLabel:
        made = self.thumbnails[mark] = QLabel()
        made.setFixedSize(px(THUMBNAIL_PX + 2), px(THUMBNAIL_PX))
        return made

    def _ratings(self, in_detail: bool) -> list[QLabel]:
        lesion, commands = self.lesion, self._commands
        rating = lesion.shown_rating
        facts = [speck_words(lesion.marks), joined_words(lesion, commands.session.standing)]
        lines = [label(text.capitalize(), wrap=True)] if (text := ", ".join(filter(None, facts))) else []
        if lesion.category:
            lines.append(label(f"BI-RADS {lesion.category}, {CATEGORIES[lesion.category]}", wrap=True))
        if any(asked.marks == lesion.marks for asked in commands.editor.to_rate):
            lines.append(label("The model is rating it…", "quiet"))
        elif rating:
            lower = f", {SUGGESTIONS[rating.birads]}" if rating.birads is Birads.LOWER else ""
            lines.append(
                label(
                    f"AI suggests BI-RADS {rating.birads}{lower}",
                    "small" if lesion.category else "",
                    wrap=True,
                )
            )
        found = "Marked by the reader" if lesion.score is None else f"Mark confidence {lesion.score:.0%}"
        lines.append(label(found, "small"))
        manifest = commands.station.model.manifest_of(commands.session.result)
        if in_detail and rating and manifest and manifest.population:
            text = f"Malignancy {risk_words(rating)}, calibrated on {manifest.population}."
            if rating.birads is not Birads.LOWER:
                text = f"Category {rating.birads} means a {SUGGESTIONS[rating.birads]}. {text}"
            lines.append(label(text, "small", wrap=True))
        return lines

    def _buttons(self) -> QLayout:
        lesion = self.lesion
        onward = [self._command("findings.next", "Next")] if len(self._commands.session.listed) > 1 else []
        if lesion.verdict is Verdict.FAINT:
            return row(self._command("findings.accept", "Take up as a finding"), STRETCH, *onward, gap=4)
        first = []
        if lesion.verdict is not Verdict.CONFIRMED:
            first.append(self._command("findings.accept", "Accept", "primary"))
        if lesion.verdict is not Verdict.REJECTED:
            first.append(self._command("findings.reject", "Remove" if lesion.score is None else "Reject"))
        second = [
            self._command("findings.unlink", "Unlink")
            if len(lesion.marks) == 2
            else self._command("findings.link", "Link")
        ]
        if lesion.kind is FindingKind.MASS and lesion.rating is None:
            second.append(self._command("findings.rate", "AI rating"))
        return column(
            row(*first, self._menu("findings.categories", "BI-RADS…", "B"), gap=4),
            row(self._menu("findings.kinds", "Kind…", "Shift+B"), *second, STRETCH, *onward, gap=4),
            gap=4,
        )

    def _command(self, command_id: str, text: str, role: str = "") -> QPushButton:
        made = self._commands.button(command_id, text, role)
        made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        return made

    def _menu(self, list_id: str, text: str, key: str) -> QPushButton:
        menu = self._commands.lists[list_id]
        made = button(text, tip=f"{menu.title()}  ({key})")
        made.clicked.connect(lambda: menu.popup(made.mapToGlobal(made.rect().bottomLeft())))
        made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        return made
