"""Grayscale Softcopy Presentation States (PS3.3 A.33.1), for a PACS that ignores the CAD report."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from pydicom import Dataset

from msvcl_app.export import words
from msvcl_app.export.study import Study, by_series
from msvcl_app.reading.attachments import Overview
from msvcl_app.reading.lesion import Verdict
from msvcl_app.reading.location import result_for
from msvcl_app.reading.marked import unsearched_words
from msvcl_app.reading.signed import Snapshot
from msvcl_core.dicom import classes
from msvcl_core.dicom.content import dataset, flat, reference
from msvcl_core.dicom.header import PRODUCT
from msvcl_core.exam.geometry import Point
from msvcl_core.exam.image import ImageId, ImageInfo, Orientation

_LAYERS = {
    "SUGGESTED": "Suggested by the model only",
    "CONFIRMED": "Confirmed by the reader",
    "NOTES": "Notes",
}
# A presentation state turns clockwise, then flips left to right.
_ROTATION_AND_FLIP = {
    Orientation(False, False, False): (0, "N"),
    Orientation(False, True, False): (0, "Y"),
    Orientation(False, True, True): (180, "N"),
    Orientation(False, False, True): (180, "Y"),
    Orientation(True, True, False): (90, "N"),
    Orientation(True, False, False): (90, "Y"),
    Orientation(True, False, True): (270, "N"),
    Orientation(True, True, True): (270, "Y"),
}


def presentation_states(
    snapshot: Snapshot, study: Study, overviews: Mapping[ImageId, Overview]
) -> list[Dataset]:
    """Usually one. It overrides its images' class, turn, polarity and rescale, so they must share those."""
    groups: dict[object, dict[ImageInfo, Overview]] = defaultdict(dict)
    for image_id, overview in overviews.items():
        image, header = snapshot.by_id[image_id], study.headers[image_id]
        if header.grey and image.frames == 1:
            groups[image.sop_class, overview.turn, overview.inverse, header.modality][image] = overview
    return [_state(snapshot, study, group, number) for number, group in enumerate(groups.values(), 1)]


def _state(snapshot: Snapshot, study: Study, views: dict[ImageInfo, Overview], number: int) -> Dataset:
    state = study.new_object("marks", classes.PRESENTATION_STATE, "PR", number)
    sources = [study.source(image.id) for image in views]
    first, shared = next(iter(views.items()))

    def for_each_image(items_of: Callable[[ImageInfo], list[Dataset]]) -> list[Dataset]:
        pairs = [(item, image) for image in views for item in items_of(image)]
        for item, image in pairs:
            item.ReferencedImageSequence = [reference(study.source(image.id))]
        return [item for item, _ in pairs]

    rotation, flip = _ROTATION_AND_FLIP[shared.turn]
    old = study.replaced
    state.update(Dataset.from_json(study.headers[first.id].modality))
    state.update(
        dataset(
            BodyPartExamined="BREAST",
            Laterality="",  # one state covers both breasts
            ContentLabel=f"{PRODUCT}_RESEARCH",
            ContentDescription=(
                f"Research. Replaces the marks of {old.made:%Y-%m-%d %H:%M:%S}"
                if old
                else "Research software, not for diagnosis"
            ),
            ContentCreatorName="",
            PresentationCreationDate=state.SeriesDate,
            PresentationCreationTime=state.SeriesTime,
            ReferencedSeriesSequence=by_series(sources, "ReferencedImageSequence"),
            DisplayedAreaSelectionSequence=for_each_image(lambda image: [_area(image, shared.turn)]),
            SoftcopyVOILUTSequence=for_each_image(lambda image: [Dataset.from_json(views[image].voi)]),
            GraphicAnnotationSequence=for_each_image(lambda image: _annotations(snapshot, image)),
            GraphicLayerSequence=[
                dataset(GraphicLayer=name, GraphicLayerOrder=order, GraphicLayerDescription=description)
                for order, (name, description) in enumerate(_LAYERS.items(), 1)
            ],
            ImageRotation=rotation,
            ImageHorizontalFlip=flip,
            PresentationLUTShape="INVERSE" if shared.inverse else "IDENTITY",
        )
    )
    return state


def _annotations(snapshot: Snapshot, image: ImageInfo) -> list[Dataset]:
    marked = [(lesion, mark) for lesion in snapshot.standing if (mark := lesion.mark_in(image.id))]
    found = result_for(image.id, snapshot.result)
    said = [words.image_note(snapshot, image), unsearched_words(found) if found else ""]
    state = "".join(f"{each.capitalize()}. " for each in said if each)
    note = _text(f"{state}Research software, not for diagnosis.", Point(0.02, 0.96), "DISPLAY")
    annotations = [dataset(GraphicLayer="NOTES", TextObjectSequence=[note])]
    for lesion, mark in marked:
        line = dataset(
            GraphicAnnotationUnits="PIXEL",
            GraphicDimensions=2,
            NumberOfGraphicPoints=len(mark.outline),
            GraphicData=flat(mark.outline),
            GraphicType="POLYLINE",
            GraphicFilled="N",
        )
        annotations.append(
            dataset(
                GraphicLayer="CONFIRMED" if lesion.verdict is Verdict.CONFIRMED else "SUGGESTED",
                GraphicObjectSequence=[line],
                TextObjectSequence=[_text(words.caption(lesion), Point(mark.box.x1, mark.box.y1), "PIXEL")],
            )
        )
    return annotations


def _text(value: str, at: Point, units: str) -> Dataset:
    return dataset(
        UnformattedTextValue=value,
        AnchorPointAnnotationUnits=units,
        AnchorPoint=flat([at]),
        AnchorPointVisibility="N",
    )


def _area(image: ImageInfo, turn: Orientation) -> Dataset:
    """C.10.4: the stored pixels, counted from 1, that land top left and bottom right after the turn."""
    backwards = (turn.flip_y, turn.flip_x) if turn.transpose else (turn.flip_x, turn.flip_y)
    ends = [
        (size, 1) if back else (1, size)
        for size, back in zip((image.columns, image.rows), backwards, strict=True)
    ]
    spacing = image.spacing
    square = spacing is None or spacing.row_mm == spacing.col_mm
    return dataset(
        DisplayedAreaTopLeftHandCorner=[first for first, _ in ends],
        DisplayedAreaBottomRightHandCorner=[last for _, last in ends],
        PresentationSizeMode="SCALE TO FIT",
        PresentationPixelAspectRatio=(
            [1, 1] if square or not spacing else [max(1, round(1e4 * spacing.row_mm / spacing.col_mm)), 10000]
        ),
    )
