"""Grayscale Softcopy Presentation States (PS3.3 A.33.1), for a PACS that ignores the CAD report."""

from collections import defaultdict
from collections.abc import Callable, Mapping

import numpy as np
from pydicom import Dataset

from msvcl_app.export.cad_report import outline
from msvcl_app.export.picture import Thumbnail
from msvcl_app.export.statement import Statement, caption
from msvcl_app.export.study import Study, by_series
from msvcl_app.reading.values import Verdict
from msvcl_core.dicom import classes
from msvcl_core.dicom.content import dataset, flat, reference
from msvcl_core.dicom.header import PRODUCT
from msvcl_core.exam.geometry import Point
from msvcl_core.exam.image import ImageInfo, Orientation
from msvcl_core.pixels import GreyWindow, WindowShape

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


def presentation_states(statement: Statement, study: Study, views: Mapping[str, Thumbnail]) -> list[Dataset]:
    """Usually one. It overrides its images' class, turn, polarity and rescale, so they must share those."""
    groups: dict[object, list[Thumbnail]] = defaultdict(list)
    for uid, view in views.items():
        source = study.sources[uid]
        if source.get("SamplesPerPixel", 1) == 1 and view.image.frames == 1:
            groups[source.SOPClassUID, view.turn, view.inverse, str(_modality(source))].append(view)
    return [_state(statement, study, group, number) for number, group in enumerate(groups.values(), 1)]


def _state(statement: Statement, study: Study, views: list[Thumbnail], number: int) -> Dataset:
    state = study.new_object("marks", classes.PRESENTATION_STATE, "PR", number)
    sources = [study.sources[view.image.uid] for view in views]

    def for_each_image(items_of: Callable[[Thumbnail], list[Dataset]]) -> list[Dataset]:
        pairs = [
            (item, source) for view, source in zip(views, sources, strict=True) for item in items_of(view)
        ]
        for item, source in pairs:
            item.ReferencedImageSequence = [reference(source)]
        return [item for item, _ in pairs]

    rotation, flip = _ROTATION_AND_FLIP[views[0].turn]
    old = study.replaced
    state.update(_modality(sources[0]))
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
            DisplayedAreaSelectionSequence=for_each_image(lambda view: [_area(view)]),
            SoftcopyVOILUTSequence=for_each_image(lambda view: [_voi(view.window)]),
            GraphicAnnotationSequence=for_each_image(lambda view: _annotations(statement, view.image)),
            GraphicLayerSequence=[
                dataset(GraphicLayer=name, GraphicLayerOrder=order, GraphicLayerDescription=description)
                for order, (name, description) in enumerate(_LAYERS.items(), 1)
            ],
            ImageRotation=rotation,
            ImageHorizontalFlip=flip,
            PresentationLUTShape="INVERSE" if views[0].inverse else "IDENTITY",
        )
    )
    return state


def _annotations(statement: Statement, image: ImageInfo) -> list[Dataset]:
    marked = [(lesion, mark) for lesion in statement.drawn if (mark := lesion.mark_in(image.uid))]
    state = (
        "Could not be analysed. " if image.uid in statement.failures else "" if marked else "No mass marked. "
    )
    note = _text(f"{state}Research software, not for diagnosis.", Point(0.02, 0.96), "DISPLAY")
    annotations = [dataset(GraphicLayer="NOTES", TextObjectSequence=[note])]
    for lesion, mark in marked:
        line = dataset(
            GraphicAnnotationUnits="PIXEL",
            GraphicDimensions=2,
            NumberOfGraphicPoints=5,
            GraphicData=flat(outline(mark.box)),
            GraphicType="POLYLINE",
            GraphicFilled="N",
        )
        annotations.append(
            dataset(
                GraphicLayer="CONFIRMED" if lesion.verdict is Verdict.CONFIRMED else "SUGGESTED",
                GraphicObjectSequence=[line],
                TextObjectSequence=[_text(caption(lesion), Point(mark.box.x1, mark.box.y1), "PIXEL")],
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


def _area(view: Thumbnail) -> Dataset:
    """C.10.4: the stored pixels, counted from 1, that land top left and bottom right after the turn."""
    image, turn = view.image, view.turn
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


def _voi(window: GreyWindow) -> Dataset:
    if window.table is not None:
        first, table = round(window.centre - window.width / 2), Dataset()
        table.add_new("LUTDescriptor", "SS" if first < 0 else "US", [len(window.table) % 65536, first, 16])
        table.add_new("LUTData", "OW", np.rint(window.table * 65535).astype("<u2").tobytes())
        return dataset(VOILUTSequence=[table])
    if window.curve is WindowShape.SIGMOID:
        return dataset(
            WindowCenter=f"{window.centre:g}", WindowWidth=f"{window.width:g}", VOILUTFunction="SIGMOID"
        )
    return dataset(WindowCenter=f"{window.centre + 0.5:g}", WindowWidth=f"{window.width + 1:g}")


def _modality(source: Dataset) -> Dataset:
    if tables := [table for table in source.get("ModalityLUTSequence") or () if table.get("LUTData")]:
        return dataset(ModalityLUTSequence=tables[:1])
    slope, intercept = source.get("RescaleSlope") or 1, source.get("RescaleIntercept") or 0
    if (slope, intercept) == (1, 0):
        return Dataset()
    return dataset(
        RescaleSlope=slope, RescaleIntercept=intercept, RescaleType=source.get("RescaleType") or "US"
    )
