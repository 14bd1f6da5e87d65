"""Boxes in COCO JSON, as annotation tools export them."""

import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, FiniteFloat, ValidationError

from msvcl_core.errors import UserError
from msvcl_core.exam.geometry import Box
from msvcl_core.tables.cells import word
from msvcl_core.tables.paths import FileFinder
from msvcl_core.tables.sheet import SheetRow, read_text
from msvcl_training.data.masses import LABELS, BoxLabel, labelled_mass
from msvcl_training.data.problems import Place, Problems

_MASS = re.compile(r"mass|lesion|nodule|tumou?r|cancer|malignant|benign")
_NO_MASS = re.compile(r"calc|(no|non|not)(mass|lesion)")


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: FiniteFloat | None = None
    height: FiniteFloat | None = None


class _Category(BaseModel):
    id: int | str
    name: str


class _Annotation(BaseModel):
    model_config = ConfigDict(extra="allow")

    image_id: int | str
    category_id: int | str | None = None
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    attributes: dict[str, Any] = {}


class _Coco(BaseModel):
    images: list[_Image]
    annotations: list[Any]  # checked one by one, so that each problem has its number
    categories: list[_Category] = []


def read_coco(file: Path, problems: Problems) -> list[BoxLabel]:
    try:
        coco = _Coco.model_validate_json(read_text(file))
    except ValidationError as error:
        raise UserError(f"{file} is not COCO JSON ({_first(error)}). Export it again as COCO.") from error
    images = {str(image.id): image for image in coco.images}
    if len(images) < len(coco.images):
        raise UserError(f"{file} gives two images the same id. Export it again.")
    names = {str(category.id): category.name for category in coco.categories}
    files, labels = FileFinder(file.parent), []
    others: dict[str, int] = {}
    for number, raw in enumerate(coco.annotations, 1):
        place = Place(file, number, "annotation")
        try:
            annotation = _Annotation.model_validate(raw)
        except ValidationError as error:
            problems.error(
                place, f"{_first(error)}. It needs an image_id, and a bbox of x, y, width, height."
            )
            continue
        category = names.get(str(annotation.category_id), "mass")
        image = images.get(str(annotation.image_id))
        if image is None:
            problems.error(place, f"No image has the id {annotation.image_id!r}. Export the file again.")
        elif not _MASS.search(word(category)) or _NO_MASS.search(word(category)):
            others[category] = others.get(category, 0) + 1
        else:
            x, y, width, height = annotation.bbox
            row = _labels(number, annotation, category)
            mass = labelled_mass(Box(x, y, x + width, y + height), row)
            drawn_on = (image.width, image.height) if image.width and image.height else None
            labels.append(BoxLabel(place, files.find(image.file_name), mass, drawn_on))
            problems.error(place, *row.problems)
    # With no mass at all, the categories are misnamed, and every lesion would be taught as normal tissue.
    report = problems.note if labels else problems.error
    for category, count in others.items():
        report(
            Place(file), f'{count} boxes of {category!r} are left out. If they are masses, name it "mass".'
        )
    return labels


def _labels(number: int, annotation: _Annotation, category: str) -> SheetRow:
    """CVAT keeps a box's labels in `attributes`. Other tools put them beside it, or in the category."""
    given = {
        word(key): value for key, value in {**(annotation.model_extra or {}), **annotation.attributes}.items()
    }
    cells = {name: str(given[name]).strip() for name in LABELS if given.get(name) not in (None, "")}
    if pathology := {"benign", "malignant"}.intersection(re.split(r"[\s_,/()]+", category.casefold())):
        cells.setdefault("pathology", " or ".join(sorted(pathology)))
    return SheetRow(number, cells)


def _first(error: ValidationError) -> str:
    first = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
