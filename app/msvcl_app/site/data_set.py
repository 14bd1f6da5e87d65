"""Signed readings as a data set in the training format, under pseudonyms."""

import csv
import hashlib
import io
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msvcl_app.durable import write_durably
from msvcl_app.reading.wording import counted
from msvcl_app.site.labels import Labelled, LesionLabel, labels_of
from msvcl_app.site.pictures import upright_box, upright_spacing, write_picture
from msvcl_app.site.pseudonyms import Pseudonyms
from msvcl_app.site.signed_readings import damage_note, final_readings
from msvcl_core.errors import UnreadableImage, UnsuitableImage, UserError
from msvcl_core.exam.image import ImageInfo
from msvcl_core.sources import scan
from msvcl_core.tables.images import IMAGE_TABLE
from msvcl_core.threads import map_ahead

_IMAGE_COLUMNS = "path patient study side view domain row_mm col_mm density annotated split reading"
_MASS_COLUMNS = "path lesion x0 y0 x1 y1 birads pathology"
_GROUP_COLUMNS = "path x0 y0 x1 y1 pathology"


@dataclass(frozen=True)
class Exported:
    images: int
    masses: int
    groups: int
    left_out: Counter[str]  # by reason
    damage: str

    def __str__(self) -> str:
        outlines = (
            f"{counted(self.masses, 'mass outline')} and {counted(self.groups, 'outline')} of calcifications"
        )
        lines = [f"Exported {counted(self.images, 'image')}, with {outlines}."]
        lines += [f"{counted(count, 'image')} left out: {why}" for why, count in self.left_out.most_common(5)]
        return "\n".join(filter(None, [*lines, self.damage]))


def site_labels() -> list[Labelled]:
    """Of every signed reading but those of the demo's phantom. Latest first, so that it wins over a copy."""
    labelled = (one for signed, pathology in final_readings() for one in labels_of(signed, pathology))
    return [one for one in labelled if not one.image.phantom][::-1]


def with_unlabelled(labelled: Sequence[Labelled], folders: Sequence[Path]) -> Iterator[Labelled]:
    """They get pseudonyms and splits too: a test patient's other images must stay out of training."""
    yield from labelled
    seen = {_which(one.image) for one in labelled}
    for image in scan(folders):
        if isinstance(image, ImageInfo) and not (image.refusal or image.phantom or _which(image) in seen):
            seen.add(_which(image))
            yield Labelled(image)


def export(
    labelled: Iterable[Labelled], folder: Path, pictures: Path, progress: Callable[[int], object]
) -> Exported:
    """The tables go into `folder`, and last. A picture that an earlier export left is used again."""
    names, left_out = Pseudonyms(), Counter[str]()
    images: list[Sequence[object]] = []
    masses: list[Sequence[object]] = []
    groups: list[Sequence[object]] = []
    contents: set[bytes] = set()

    def write(one: Labelled) -> tuple[Labelled, Path | UserError]:
        file = pictures / f"{names.name(*_picture_facts(one))}.png"
        try:
            if not file.exists():
                write_picture(one.image, file, one.pixel_digest)
        except (UnreadableImage, UnsuitableImage) as error:
            return one, _picture_of_format_1(one, names, pictures) or error
        return one, file

    for done, (one, file) in enumerate(map_ahead(write, labelled, ahead=2), 1):
        progress(done)
        if isinstance(file, UserError):
            left_out[str(file)] += 1
            continue
        if (content := hashlib.sha256(file.read_bytes()).digest()) in contents:
            left_out["It is a copy of another image."] += 1  # training refuses those
            continue
        contents.add(content)
        image, spacing = one.image, upright_spacing(one.image)
        path, study = Path(os.path.relpath(file, folder)).as_posix(), names.name(image.patient, image.study)
        images.append(
            (
                *(path, names.patient(image), study, image.side, image.view, _plain(image.vendor)),
                *(f"{spacing.row_mm:.6f}", f"{spacing.col_mm:.6f}", one.density),
                *("yes" if one.annotated else "no", names.split(image), one.reading),
            )
        )
        for mass in one.masses:
            masses.append((path, f"{study}-{mass.lesion}", *_corners(image, mass), mass.category, mass.proof))
        groups += [(path, *_corners(image, group), group.proof) for group in one.calcifications]
    exported = Exported(len(images), len(masses), len(groups), left_out, damage_note())
    if not images:
        raise UserError(
            str(exported)
            if left_out or exported.damage
            else "No reading is signed yet, so there is nothing to export."
        )
    _write_table(folder / "masses.csv", _MASS_COLUMNS, masses)
    _write_table(folder / "calcifications.csv", _GROUP_COLUMNS, groups)
    _write_table(folder / IMAGE_TABLE, _IMAGE_COLUMNS, images)
    return exported


def _corners(image: ImageInfo, label: LesionLabel) -> list[str]:
    return [f"{edge:.1f}" for edge in upright_box(image, label.box)]


def _which(image: ImageInfo) -> tuple[str, str, str]:
    """A signed reading keeps the patient's details as they were, so her name may differ."""
    return image.identity.patient_id, image.study if image.sop_class else "", image.id


def _picture_facts(one: Labelled) -> tuple[object, ...]:
    """They name a picture's file, and differ whenever its pixels may."""
    image = one.image
    return image.patient, image.study, image.id, one.pixel_digest or image.pixel_sample, image.orientation


def _picture_of_format_1(one: Labelled, names: Pseudonyms, pictures: Path) -> Path | None:
    """What 0.1.0 exported may be the only copy left."""
    image = one.image
    file = pictures / f"{names.name(image.patient, image.study, image.uid, image.orientation)}.png"
    return file if one.reading and one.pixel_digest is None and file.exists() else None


def _plain(text: str) -> str:
    """So that no spreadsheet takes a header's text for a formula."""
    return re.sub(r"^\W+", "", text)


def _write_table(file: Path, columns: str, rows: list[Sequence[object]]) -> None:
    """Sorted by pseudonym, so that the order tells nothing of dates."""
    text = io.StringIO()
    csv.writer(text).writerows([columns.split(), *sorted(rows, key=lambda row: (str(row[1]), str(row[0])))])
    write_durably(file, text.getvalue().encode(errors="replace"))
