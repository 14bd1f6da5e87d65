"""Checks on images, alone and against each other. None of them decodes pixels."""

import hashlib
from dataclasses import replace
from pathlib import Path

from PIL import Image

from msvcl_core.errors import UnreadableImage
from msvcl_training.data.entries import Entry, grouped, is_file
from msvcl_training.data.problems import Place, Problems

UNKNOWN_VENDOR = "unknown"


def without_duplicates(entries: list[Entry], problems: Problems) -> list[Entry]:
    """DICOM files are the same by UID, PNG and JPEG files by content. The labelled copy is kept."""
    pictures = [entry for entry in entries if entry.is_picture]
    same_size = grouped(pictures, lambda entry: entry.image.path.stat().st_size).values()
    digests = {entry: _digest(entry.image.path) for group in same_size if len(group) > 1 for entry in group}
    dropped = set()
    for copies in grouped(entries, lambda entry: digests.get(entry) or _exposure(entry)).values():
        kept, *others = sorted(copies, key=lambda entry: (not entry.labelled, not entry.listed))
        for entry in others:
            dropped.add(entry)
            if entry.listed or entry.labelled:
                problems.error(
                    entry.place,
                    f"{entry.image.path.name} is a duplicate of the image at {kept.place}. Keep one.",
                )
            else:
                problems.note(entry.place, f"Left out. It is a duplicate of {kept.image.path}.")
    return [entry for entry in entries if entry not in dropped]


def _exposure(entry: Entry) -> object:
    """A careless anonymiser gives different images one UID."""
    header = entry.header
    return header.uid, header.side, header.view, header.kind, header.taken


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_image(entry: Entry, problems: Problems) -> bool:
    """Whether a model can learn from this image."""
    image, header = entry.image, entry.header
    entry.image = replace(image, vendor=image.vendor or UNKNOWN_VENDOR)
    if entry.bad_cells:
        return False
    if refusal := image.refusal:
        # Spacing is the table's to give, so someone who labelled the image can put it right.
        fixable = not image.unsuitable and (image.spacing is None or isinstance(refusal, UnreadableImage))
        if fixable and (entry.listed or entry.labelled):
            problems.error(entry.place, str(refusal))
        else:
            problems.note(entry.place, f"Left out. {refusal}")
        return False
    for name, table, stored in (("side", image.side, header.side), ("view", image.view, header.view)):
        if stored and table != stored:
            problems.note(
                entry.place, f"Its {name} is {table} here and {stored} in the file. {table} is used."
            )
    if entry.masses and entry.annotated is False:
        problems.note(entry.place, "It has boxes, but annotated is no. Write yes if every mass has its box.")
    if entry.landmarks and (fault := _mask_fault(entry.landmarks, (image.columns, image.rows))):
        problems.error(entry.place, f"The landmark mask {entry.landmarks} {fault}")
    return True


def _mask_fault(path: Path, size: tuple[int, int]) -> str | None:
    if not is_file(path):
        return "is missing. Correct the path, or empty the cell."
    try:
        with Image.open(path, formats=["PNG"]) as mask:
            if mask.size != size:
                return (
                    f"has {mask.width} × {mask.height} pixels. Make it {size[0]} × {size[1]}, as its image."
                )
            return None if mask.mode == "L" else "is not 8-bit grey. Save it so, with the values 0, 1 and 2."
    except (OSError, Image.DecompressionBombError):
        return "is not a readable PNG. Save it again."


def check_lesions(entries: list[Entry], problems: Problems) -> None:
    for breast in grouped(entries, lambda e: (e.image.patient, e.image.study, e.image.side)).values():
        proven = [entry for entry in breast if entry.image.side and entry.breast_malignant is not None]
        for entry in proven:
            if entry.breast_malignant != proven[0].breast_malignant:
                problems.error(
                    entry.place,
                    f"The same breast has another breast_pathology at {proven[0].place}. Correct one, "
                    "or give each visit its own study.",
                )
        first: dict[str, tuple[Place, bool]] = {}
        for place, mass in (label for entry in breast if entry.image.side for label in entry.masses):
            if mass.lesion and mass.malignant is not None:
                other, malignant = first.setdefault(mass.lesion, (place, mass.malignant))
                if malignant != mass.malignant:
                    problems.note(place, f"The same lesion has another pathology at {other}. Check both.")


def check_coverage(entries: list[Entry], problems: Problems) -> None:
    """Gaps that are legal, but that a site seldom means."""
    for table, rows in grouped(
        (e for e in entries if e.listed and not e.bad_cells), lambda e: e.place.file
    ).items():
        gaps = {
            "have no vendor, so they count as one style. Fill in domain.": sum(
                e.image.vendor == UNKNOWN_VENDOR for e in rows
            ),
            "have no view, so they are not paired. Fill in view.": sum(e.image.view is None for e in rows),
            "have no box, and annotated is empty, so they are not used as mass-free. Write yes or no.": sum(
                e.annotated is None and not e.masses and not e.read_as_negative for e in rows
            ),
            "are annotated and none has a box, so all count as mass-free. Is masses.csv beside the table?": (
                0 if any(e.masses for e in rows) else sum(bool(e.annotated) for e in rows)
            ),
        }
        for text, count in gaps.items():
            if count:
                problems.note(Place(table), f"{count} images {text}")
