"""A Secondary Capture that any viewer can show: the marked views above the results in words."""

from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageDraw
from pydicom import Dataset

from msvcl_app.export import words
from msvcl_app.export.attaching import OVERVIEW_PX, thumbnail_of
from msvcl_app.export.picture import CONFIRMED, SUGGESTED, TEXT, Marking, font, with_text_below
from msvcl_app.export.study import Study
from msvcl_app.reading.attachments import Overview
from msvcl_app.reading.lesion import Verdict
from msvcl_app.reading.signed import Snapshot
from msvcl_core.dicom import classes
from msvcl_core.dicom.content import dataset, reference
from msvcl_core.exam.image import ImageId, ImageInfo, Side

_CELL = (500, OVERVIEW_PX)
_ACROSS, _MOST_VIEWS, _HEADING_PX = 4, 16, 34


def summary_capture(snapshot: Snapshot, study: Study, views: Mapping[ImageId, Overview]) -> Dataset:
    """It shows no name, so that removing identity from the header is enough."""
    findings = [words.sentence(snapshot, lesion) for lesion in snapshot.standing]
    overview = words.overview(snapshot)
    lines = [overview[0], *findings, *overview[1:], *study.correction]
    page = with_text_below(_sheet(snapshot, views), lines, 20)
    capture = study.new_object("summary", classes.SECONDARY_CAPTURE, "OT")
    capture.update(
        dataset(
            ImageType=["DERIVED", "SECONDARY"],
            ConversionType="WSD",
            ContentDate=capture.SeriesDate,
            ContentTime=capture.SeriesTime,
            BodyPartExamined="BREAST",
            ImageLaterality="B",
            PatientOrientation="",
            BurnedInAnnotation="YES" if snapshot.reviewed else "NO",  # a reader's name, or a date
            ImageComments=" ".join(lines)[:10000],
            SourceImageSequence=[reference(source) for source in study.sources],
        )
    )
    capture.set_pixel_data(np.asarray(page), "RGB", 8, generate_instance_uid=False)
    return capture


def _sheet(snapshot: Snapshot, views: Mapping[ImageId, Overview]) -> Image.Image:
    images = snapshot.images[:_MOST_VIEWS]
    width, height = _CELL[0], _CELL[1] + _HEADING_PX
    sheet = Image.new("RGB", (width * min(_ACROSS, max(2, len(images))), height * -(-len(images) // _ACROSS)))
    for index, image in enumerate(images):
        left, top = width * (index % _ACROSS), height * (index // _ACROSS)
        markings = _markings(snapshot, image)
        heading = "  ·  ".join(filter(None, [image.label[:24], words.image_note(snapshot, image)]))
        ImageDraw.Draw(sheet).text((left + width / 2, top + 6), heading, TEXT, font(20), "ma")
        if view := views.get(image.id):
            picture = thumbnail_of(image, view).marked(markings)
            picture.thumbnail(_CELL, Image.Resampling.LANCZOS)
            gap = width - picture.width if image.side is Side.RIGHT else 0  # chest walls touch
            sheet.paste(picture, (left + gap, top + _HEADING_PX))
    return sheet


def _markings(snapshot: Snapshot, image: ImageInfo) -> list[Marking]:
    return [
        Marking(mark, words.caption(lesion), CONFIRMED if lesion.verdict is Verdict.CONFIRMED else SUGGESTED)
        for lesion in snapshot.standing
        if (mark := lesion.mark_in(image.id))
    ]
