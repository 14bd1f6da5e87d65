"""Keeps each patient in one split, and gives a split to those who have none."""

import hashlib

from msvcl_core.splits import Split, position_of, split_at
from msvcl_training.data.entries import Entry, grouped
from msvcl_training.data.problems import Problems

TEST_SHARE = 0.15


def assign_splits(entries: list[Entry], problems: Problems) -> None:
    patients = list(grouped(entries, lambda entry: entry.image.patient).values())
    free = []
    for images in patients:
        given = [entry for entry in images if entry.split]
        for entry in given:
            if entry.split != given[0].split:
                problems.error(
                    entry.place,
                    f"Its patient is in two splits: {entry.split} here, and {given[0].split} at "
                    f"{given[0].place}. Keep each patient in one.",
                )
        if not given:
            free.append(images)
        _put(images, given[0].split if given else split_at(_position(images), TEST_SHARE))
    _fill_empty_splits(patients, free)


def _position(images: list[Entry]) -> float:
    names = [entry.named for entry in images if entry.named]
    name = min(
        names or [entry.header.identity.patient_id.casefold() or entry.header.patient for entry in images]
    )
    return position_of(hashlib.sha256(name.encode()).digest())


def _fill_empty_splits(patients: list[list[Entry]], free: list[list[Entry]]) -> None:
    """By chance, a few patients can leave a split without labels. It then takes one from a richer split."""
    has_masses = any(entry.masses for images in patients for entry in images)

    def useful(images: list[Entry]) -> bool:
        return any(entry.masses if has_masses else entry.labelled for entry in images)

    for split, near in ((Split.TRAIN, 0.5), (Split.VAL, 0.0), (Split.TEST, 1.0)):
        held = [images[0].split for images in patients if useful(images)]
        spare = {other for other in Split if held.count(other) > 1}
        movable = [images for images in free if useful(images) and images[0].split in spare]
        if split not in held and movable:
            _put(
                min((abs(_position(images) - near), n, images) for n, images in enumerate(movable))[2], split
            )


def _put(images: list[Entry], split: Split | None) -> None:
    for entry in images:
        entry.split = split
