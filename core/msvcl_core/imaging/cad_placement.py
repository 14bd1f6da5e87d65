"""Another system's marks, on the images that hang."""

from collections.abc import Sequence
from dataclasses import replace

from msvcl_core.dicom.cad_marks import CadMark
from msvcl_core.exam.geometry import Point
from msvcl_core.exam.image import ImageInfo, Orientation, Spacing
from msvcl_core.imaging.transform import StoredToModel


def place_mark(mark: CadMark, images: Sequence[ImageInfo]) -> list[CadMark]:
    """The mark on its own image, and on those made from it that keep its locations.

    A report names images by UID alone, so where several share one it could mean the other breast.
    """
    marked = next((image for image in images if image.uid == mark.image), None)
    placed = [mark] if marked else []
    for image in images:
        for source in (source for source in image.sources if source.uid == mark.image):
            axes = source.axes or (marked.axes if marked else None)
            if source.locations_preserved == "YES":
                placed.append(replace(mark, image=image.uid))
            elif source.locations_preserved == "REORIENTED_ONLY" and axes:
                outline = _reoriented(mark.outline, axes, image)
                placed += [replace(mark, image=image.uid, outline=outline)] if outline else []
    return [each for each in placed if sum(image.uid == each.image for image in images) == 1]


def _reoriented(outline: tuple[Point, ...], axes: tuple[str, str], image: ImageInfo) -> tuple[Point, ...]:
    before, after = Orientation.to_hang(axes, image.side, image.view), image.orientation
    if before is None or after is None or image.side is None:
        return ()
    size = (image.columns, image.rows)
    source_size = size if before.transpose == after.transpose else size[::-1]
    upright = StoredToModel.of(*source_size, Spacing(1, 1), before, (0, 0)).points_to_model(outline)
    stored = StoredToModel.of(*size, Spacing(1, 1), after, (0, 0)).points_to_stored(upright)
    return tuple(Point(*point) for point in stored.tolist())
