"""The report as a PDF, with a key image of each confirmed finding in each of its views."""

from base64 import b64decode
from collections.abc import Callable, Sequence
from itertools import groupby, pairwise
from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QUrl
from PySide6.QtGui import (
    QFont,
    QImage,
    QPageSize,
    QPdfWriter,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextImageFormat,
)
from PySide6.QtWidgets import QApplication

from msvcl_app.reading.attachments import KeyPicture
from msvcl_app.window.theme import apply_theme, font
from msvcl_core.errors import UserError

KEY_PICTURE_POINTS = 200


def write_pdf(report: str, key_pictures: Sequence[KeyPicture], file: Path) -> None:
    document = QTextDocument()
    document.setDefaultFont(_type(10).font())
    cursor = QTextCursor(document)
    title, *lines = report.splitlines()
    cursor.insertText(title, _type(15, bold=True))
    for before, line in pairwise([title, *lines]):
        heading = line.isupper() and not before
        cursor.insertBlock()
        cursor.insertText(line or " ", _type(8.5 if heading else 10 if line else 5, heading))
    _add_key_pictures(key_pictures, document, cursor)

    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setTitle("Mammography report")
    writer.setCreator("MSVCL")
    document.print_(writer)
    try:
        file.write_bytes(buffer.data().data())
    except OSError as error:
        raise UserError(f"{file} cannot be written ({error.strerror}). Choose another folder.") from error


def offscreen_writer() -> Callable[[str, Sequence[KeyPicture], Path], None]:
    """`write_pdf`, for a command that has no window."""
    if QApplication.instance() is None:
        apply_theme(QApplication(["msvcl", "-platform", "offscreen"]))
    return write_pdf


def _add_key_pictures(pictures: Sequence[KeyPicture], document: QTextDocument, cursor: QTextCursor) -> None:
    for number, group in groupby(pictures, key=lambda picture: picture.finding):
        views, block = list(group), QTextBlockFormat()
        block.setTopMargin(12)
        block.setNonBreakableLines(True)
        cursor.insertBlock(block)
        # A line break, not a new block, keeps the caption with its pictures.
        cursor.insertText(f"Finding {number}: {', '.join(each.view for each in views)}\u2028", _type(9, True))
        for index, picture in enumerate(views):
            name, shape = f"key:{number}-{index}", QTextImageFormat()
            image = QImage.fromData(b64decode(picture.jpeg))
            document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
            shape.setName(name)
            shape.setWidth(KEY_PICTURE_POINTS)
            shape.setHeight(KEY_PICTURE_POINTS)
            cursor.insertImage(shape)
            cursor.insertText("  ", _type(9))


def _type(points: float, bold: bool = False) -> QTextCharFormat:
    made, face = QTextCharFormat(), QFont(font(bold=bold))
    face.setPointSizeF(points)
    face.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    face.setFeature(QFont.Tag("calt"), 0)  # alternate hyphens and brackets could not be copied or searched
    made.setFont(face)
    return made
