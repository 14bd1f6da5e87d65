"""Which files hold one image, which of them counts, and what a correction changed.

A UID alone does not make a copy, since careless anonymisers give different images the same one.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from msvcl_core.exam.image import ImageInfo


class Difference(Enum):
    PATIENT = auto()  # name, ID, issuer or birth date
    STUDY = auto()  # accession number or time
    POSITION = auto()  # side, view or orientation
    SPACING = auto()
    PIXELS = auto()


@dataclass(frozen=True)
class Correction:
    old: ImageInfo
    new: ImageInfo

    @property
    def differences(self) -> tuple[Difference, ...]:
        return differences(self.old, self.new)


def differences(old: ImageInfo, new: ImageInfo) -> tuple[Difference, ...]:
    """As far as the listing tells. Only `Pixels.digest` proves that the pixels are the same."""
    found = {
        Difference.PATIENT: old.identity.person != new.identity.person,
        Difference.STUDY: (old.identity.accession, old.taken) != (new.identity.accession, new.taken),
        Difference.POSITION: (old.projection, old.orientation) != (new.projection, new.orientation),
        Difference.SPACING: old.spacing != new.spacing,
        Difference.PIXELS: _size(old) != _size(new)
        or (_comparable(old, new) and old.pixel_sample != new.pixel_sample),
    }
    return tuple(difference for difference, present in found.items() if present)


def successor(old: ImageInfo, images: Iterable[ImageInfo]) -> ImageInfo | None:
    """The one of an exam's images that `old` is now, whether moved, encoded anew or corrected."""
    related = [image for image in images if image.lineage == old.lineage]
    if unchanged := next((i for i in related if i.id == old.id and _is_copy(old, i)), None):
        return unchanged
    files = next(files for files in copy_sets([old, *related]) if any(file is old for file in files))
    return next((file for file in files if file is not old), None)


def copy_sets(images: Sequence[ImageInfo]) -> list[list[ImageInfo]]:
    """The files of each image, with the one that counts first: the newest that is whole."""
    by_lineage: dict[str, list[ImageInfo]] = defaultdict(list)
    for image in images:
        by_lineage[image.lineage].append(image)
    sets = [_lossless_first(files) for related in by_lineage.values() for files in _sets(related)]
    place = {image.path: number for number, image in enumerate(images)}
    return sorted(sets, key=lambda files: min(place[file.path] for file in files))


def _sets(related: list[ImageInfo]) -> list[list[ImageInfo]]:
    if len(related) == 1:
        return [related]
    sets: list[list[ImageInfo]] = []
    known: dict[object, list[list[ImageInfo]]] = defaultdict(list)  # spares comparing all with all
    for image in sorted(related, key=_precedence):
        patient = image.identity.patient_id if image.patient_from_header else ""
        clues = [(image.id, patient), image.pixel_sample or image.id]
        candidates = (
            sets if image.damage or image.cut_off else [files for clue in clues for files in known[clue]]
        )
        files = next((files for files in candidates if any(_is_copy(image, file) for file in files)), [])
        if not files:
            sets.append(files)
        files.append(image)
        for clue in clues:
            known[clue].append(files)
    if len(sets) == 2 and all(_is_recoded(one, other) for one in sets[0] for other in sets[1]):
        return [sorted(related, key=_precedence)]
    return sets


def _is_copy(one: ImageInfo, other: ImageInfo) -> bool:
    if one.damage or one.cut_off:  # that can take side and view away, but not change them
        alike = one.side in (None, other.side) and one.view in (None, other.view)
        return alike and one.identity.person.agrees_with(other.identity.person)
    if one.pixel_sample and one.pixel_sample == other.pixel_sample:
        return True
    if (one.id, one.study_key) != (other.id, other.study_key):
        return False
    if not one.patient_from_header:
        return True
    if one.identity.patient_id != other.identity.patient_id:
        return False
    # Other pixels under another name are another woman's, and no correction.
    return not _comparable(one, other) or one.identity.person.agrees_with(other.identity.person)


def _is_recoded(one: ImageInfo, other: ImageInfo) -> bool:
    """An archive that corrects a side often compresses too, so the stored pixels cannot be compared."""
    facts = [
        (i.study_key, i.identity.patient_id, i.kind, i.taken, i.instance_number, _size(i))
        for i in (one, other)
    ]
    return one.syntax != other.syntax and facts[0] == facts[1]


def _precedence(image: ImageInfo) -> tuple[bool, bool, int, int]:
    # Copying lengthens a name: "RCC (1)".
    return bool(image.damage), image.cut_off, -image.written_ns, len(image.path.name)


def _lossless_first(files: list[ImageInfo]) -> list[ImageInfo]:
    """A lossy copy that corrects nothing does not replace its original."""
    newest = files[0]
    if not newest.lossy:
        return files
    whole = (file for file in files if not (file.lossy or file.damage or file.cut_off))
    best = next((file for file in whole if set(differences(file, newest)) <= {Difference.PIXELS}), newest)
    return [best, *(file for file in files if file is not best)]


def _comparable(one: ImageInfo, other: ImageInfo) -> bool:
    sampled = all(image.pixel_sample and not image.cut_off for image in (one, other))
    return sampled and one.syntax == other.syntax


def _size(image: ImageInfo) -> tuple[int, int, int]:
    return image.rows, image.columns, image.frames
