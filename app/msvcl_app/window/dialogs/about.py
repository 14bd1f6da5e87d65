"""The About box, and the cheat sheet."""

from collections.abc import Iterator
from importlib.metadata import version

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence, QTextBlockFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QGridLayout, QMenu, QScrollArea, QTextBrowser, QWidget

from msvcl_app.privacy import discreet
from msvcl_app.reading.wording import INTENDED_USE
from msvcl_app.settings import Settings
from msvcl_app.station.model import ModelInUse
from msvcl_app.window.commands import Commands
from msvcl_app.window.dialogs.base import Dialog
from msvcl_app.window.parts import label
from msvcl_app.window.theme import font, px
from msvcl_core.analysis.manifest import CARD_FILE

COLUMNS = 4
_MOUSE = [
    ("Pan", "Drag"),
    ("Window and level", "Right drag"),
    ("Zoom, or next slice", "Wheel"),
    ("Single view and back", "Double click"),
    ("Resize the selected mark", "Drag a corner"),
    ("Move the selected mark", "Drag an edge"),
    ("Original during a preview", "Hold O"),
]


class AboutDialog(Dialog):
    def __init__(self, parent: QWidget, model: ModelInUse, settings: Settings) -> None:
        super().__init__(parent, "About MSVCL")
        manifest, card = model.manifest, model.folder / CARD_FILE
        name = f"{manifest.name} {manifest.version}" if manifest else discreet(model.problem or "", settings)
        device = model.worker.device or "chosen when the first exam is analysed"
        self.facts = label(f"Model: {name}\nDevice: {device}\nLicence: Apache-2.0", "quiet", wrap=True)
        self.card = QTextBrowser(openLinks=False)
        text = card.read_text(encoding="utf-8") if card.is_file() else "This model has no card."
        features = QTextDocument.MarkdownFeature
        self.card.document().setMarkdown(text, features.MarkdownDialectGitHub | features.MarkdownNoHTML)
        _space_paragraphs(self.card)
        self.fill(
            label(f"MSVCL {version('msvcl')}", "hero"), label(INTENDED_USE, wrap=True), self.facts, self.card
        )
        self.resize(px(760), px(620))


class KeysDialog(Dialog):
    def __init__(self, parent: QWidget, commands: Commands) -> None:
        super().__init__(parent, "Keys and mouse")
        sections = {menu.title().replace("&", ""): list(_keys(menu)) for menu in commands.menus}
        sections["Mouse"] = _MOUSE
        lines = [line for title, keys in sections.items() if keys for line in [(title, ""), *keys]]
        grid, per_column = QGridLayout(), -(-len(lines) // COLUMNS)
        grid.setVerticalSpacing(px(4))
        for index, (text, key) in enumerate(lines):
            place, line = divmod(index, per_column)
            name, keys = label(text, "quiet" if key else "title"), label(key)
            for each in (name, keys):
                each.setFont(font(12, bold=not key))
            keys.setContentsMargins(0, 0, px(18), 0)
            grid.addWidget(name, line, 2 * place)
            grid.addWidget(keys, line, 2 * place + 1, Qt.AlignmentFlag.AlignRight)
        sheet, scroll = QWidget(), QScrollArea(widgetResizable=True)
        sheet.setLayout(grid)
        scroll.setWidget(sheet)
        self.fill(scroll)
        self.resize(sheet.sizeHint().width() + px(50), sheet.sizeHint().height() + px(90))


def _space_paragraphs(page: QTextBrowser) -> None:
    cursor, spaced = QTextCursor(page.document()), QTextBlockFormat()
    spaced.setTopMargin(px(7))
    cursor.select(QTextCursor.SelectionType.Document)
    cursor.mergeBlockFormat(spaced)
    page.moveCursor(QTextCursor.MoveOperation.Start)


def _keys(menu: QMenu) -> Iterator[tuple[str, str]]:
    for action in menu.findChildren(QAction):
        if key := action.shortcut().toString(QKeySequence.SequenceFormat.NativeText):
            yield action.text().replace("&", "").rstrip("…"), key
