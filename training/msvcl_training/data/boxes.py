"""Puts each labelled box on its image, and checks that it can be true there."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from msvcl_core.errors import UserError
from msvcl_core.exam.geometry import Box
from msvcl_training.data.calcifications import read_group_table
from msvcl_training.data.coco import read_coco
from msvcl_training.data.entries import Entries, Entry, is_file, without_path
from msvcl_training.data.files import PICTURE_SUFFIXES, is_group_table
from msvcl_training.data.masses import BoxLabel, read_mass_table
from msvcl_training.data.problems import Place, Problems
from msvcl_training.samples import LabelledGroup, LabelledMass

OVERHANG_PX = 1.0  # rounding in an annotation tool
SAME_BOX_IOU = 0.95
SMALLEST_MM = 1.0
MOST_BOXES = 100  # on one image


def attach_boxes(files: Iterable[Path], entries: Entries, problems: Problems) -> None:
    by_stem: defaultdict[str, list[Entry]] = defaultdict(list)
    for known in entries.found():
        for stem in {known.image.path.stem.casefold(), known.image.path.name.casefold()}:
            by_stem[stem].append(known)
    for file in files:
        is_coco = file.suffix.lower() == ".json"
        read = read_group_table if is_group_table(file) else read_coco if is_coco else read_mass_table
        try:
            labels = read(file, problems)
        except UserError as error:
            problems.error(Place(file), without_path(error, file))
            continue
        for label in labels:
            # An annotation tool often keeps only the name, and that of a PNG made from the image.
            namesakes = by_stem[label.path.stem.casefold()] or by_stem[label.path.name.casefold()]
            if entry := _image_of(label, namesakes if is_coco or label.is_review else [], entries, problems):
                _attach(label, entry, problems)
        if is_group_table(file) and not any(label.is_review for label in labels):
            for entry in entries.found():
                entry.has_group_table |= entry.listed and entry.place.file.parent == file.parent
    reviewed = {one.source for one in entries.found() if any(group.verdict for _, group in one.places)}
    for entry in entries.found():
        entry.groups_reviewed = entry.source in reviewed


def _image_of(label: BoxLabel, namesakes: list[Entry], entries: Entries, problems: Problems) -> Entry | None:
    exists = is_file(label.path)
    key = label.path.resolve() if exists else label.path.absolute()
    if key in entries.by_path:
        return entries.by_path[key]
    folder = label.place.file.parent
    # A table beside the boxes chooses the images: it may be leaving some out for a test.
    if exists and label.path.suffix.lower() not in PICTURE_SUFFIXES and folder not in entries.table_folders:
        return entries.add_file(label.path, folder)
    if len(namesakes) == 1:
        return namesakes[0]
    if namesakes:
        problems.error(
            label.place, f"{len(namesakes)} images are named {label.path.stem}. Give its full path."
        )
    elif exists:
        problems.note(label.place, f"The box is left out, since no table lists {label.path}.")
    else:
        problems.error(
            label.place, f"The image {label.path} is missing. Correct the path, or delete the box."
        )
    return None


def _attach(label: BoxLabel, entry: Entry, problems: Problems) -> None:
    image, box = entry.image, label.finding.box
    width, height = label.drawn_on or (image.columns, image.rows)
    size = f"{image.columns} × {image.rows} pixels"
    fault: str | None
    if abs(width * image.rows / image.columns - height) > 0.01 * abs(height):
        fault = (
            f"was drawn on {width:g} × {height:g} pixels, but {image.path.name} has {size}. Export it again."
        )
    elif box.width <= 0 or box.height <= 0:
        fault = "has no area. Give two corners, with x0 below x1 and y0 below y1."
    elif max(-box.x0, -box.y0, box.x1 - width, box.y1 - height) > OVERHANG_PX:
        fault = f"lies outside {image.path.name}, which has {size}. Give it in stored pixels."
    else:
        across, down = image.columns / width, image.rows / height
        box = Box(
            max(box.x0 * across, 0),
            max(box.y0 * down, 0),
            min(box.x1 * across, image.columns),
            min(box.y1 * down, image.rows),
        )
        fault = _fault_on_image(box, label, entry)
    if fault:
        problems.error(label.place, f"The box ({', '.join(f'{v:g}' for v in label.finding.box)}) {fault}")
    elif isinstance(label.finding, LabelledGroup):
        entry.places.append((label.place, replace(label.finding, box=box)))
    elif label.verdict:
        entry.review.append((label.verdict, replace(label.finding, box=box)))
    else:
        entry.masses.append((label.place, replace(label.finding, box=box)))


def _fault_on_image(box: Box, label: BoxLabel, entry: Entry) -> str | None:
    spacing = entry.image.spacing
    what = "group" if isinstance(label.finding, LabelledGroup) else "mass"
    if min(box.width, box.height) < 1 or (spacing and spacing.longer_side_mm(box) < SMALLEST_MM):
        return f"is too small for a {what}. Give it in stored pixels, not in fractions of the image."
    if len(entry.masses) + len(entry.review) + len(entry.places) == MOST_BOXES:
        return f"is past the limit of {MOST_BOXES} on one image. Check its path."
    if label.is_review:
        return None
    for place, other in entry.places if isinstance(label.finding, LabelledGroup) else entry.masses:
        if box.iou(other.box) > SAME_BOX_IOU:
            return f"is a duplicate of {place}. Delete one."
    for place, other in entry.masses:
        if isinstance(label.finding, LabelledMass) and other.lesion and other.lesion == label.finding.lesion:
            return f"has the same lesion id as {place}, in the same image. Give each mass its own."
    return None
