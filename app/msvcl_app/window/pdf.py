"""The report as a PDF, with a key image of each confirmed finding in each of its views."""

from functools import cache
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QUrl
from PySide6.QtGui import (
    QFont,
    QPageSize,
    QPdfWriter,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextImageFormat,
)

from msvcl_app.display.picture import load_picture
from msvcl_app.station.session import Session
from msvcl_app.station.signing import report_text
from msvcl_app.window.drawing import lesion_crop
from msvcl_app.window.theme import font
from msvcl_core.errors import UserError

KEY_IMAGE_PX, KEY_IMAGE_POINTS = 600, 200


def write_pdf(session: Session, file: Path) -> None:
    session.require_original()
    document = QTextDocument()
    document.setDefaultFont(_type(10).font())
    cursor = QTextCursor(document)
    title, *lines = report_text(session).splitlines()
    cursor.insertText(title, _type(15, bold=True))
    for before, line in pairwise([title, *lines]):
        heading = line.isupper() and not before
        cursor.insertBlock()
        cursor.insertText(line or " ", _type(8.5 if heading else 10 if line else 5, heading))
    _add_key_images(session, document, cursor)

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


def _add_key_images(session: Session, document: QTextDocument, cursor: QTextCursor) -> None:
    load = cache(load_picture)
    for lesion in session.reading.confirmed:
        marks = [(mark, session.images[mark.image]) for mark in lesion.marks if mark.image in session.images]
        block = QTextBlockFormat()
        block.setTopMargin(12)
        block.setNonBreakableLines(True)
        cursor.insertBlock(block)
        # A line break, not a new block, keeps the caption with its pictures.
        cursor.insertText(
            f"Finding {lesion.number}: {', '.join(image.label for _, image in marks)}\u2028", _type(9, True)
        )
        for index, (mark, image) in enumerate(marks):
            name, shape = f"key:{lesion.number}-{index}", QTextImageFormat()
            crop = lesion_crop(load(image), mark.box, KEY_IMAGE_PX, outline=True)
            document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), crop)
            shape.setName(name)
            shape.setWidth(KEY_IMAGE_POINTS)
            shape.setHeight(KEY_IMAGE_POINTS)
            cursor.insertImage(shape)
            cursor.insertText("  ", _type(9))


def _type(points: float, bold: bool = False) -> QTextCharFormat:
    made, face = QTextCharFormat(), QFont(font(bold=bold))
    face.setPointSizeF(points)
    face.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    face.setFeature(QFont.Tag("calt"), 0)  # alternate hyphens and brackets could not be copied or searched
    made.setFont(face)
    return made
