"""Who is who across tables and folders."""

from collections.abc import Callable
from dataclasses import replace

from msvcl_training.data.entries import Entry, grouped
from msvcl_training.data.problems import Problems


def identify_patients(entries: list[Entry], problems: Problems) -> None:
    """Gives every image a patient key that is unique across data sets.

    A table's names hold within its data set. DICOM headers tie one data set to another, and a table to
    the files that it does not list.
    """
    people = {entry: [entry] for entry in entries}
    ties: list[Callable[[Entry], str]] = [_named, lambda e: e.header.patient, lambda e: e.header.study]
    for tie in ties:
        for shared, group in grouped(entries, tie).items():
            if shared and not _anonymised(group):
                for entry in group:
                    _merge(people, group[0], entry)
    for group in filter(_anonymised, grouped(entries, lambda entry: entry.header.patient).values()):
        count = len({_named(entry) for entry in group if entry.named})
        problems.note(
            group[0].place,
            f"{count} patients of the table have this file's "
            "patient ID, and count as different people. If they are one, give them one name.",
        )
    for number, person in enumerate(grouped(entries, lambda entry: id(people[entry])).values()):
        names = [name for entry in person if (name := _named(entry))]
        for entry in person:
            if entry.listed and entry.is_picture and not names:
                problems.error(
                    entry.place, "It has no patient, so it cannot be split safely. Name one in the table."
                )
            entry.image = replace(entry.image, patient=min(names, default=f"{person[0].source}/#{number}"))


def _merge(people: dict[Entry, list[Entry]], one: Entry, other: Entry) -> None:
    smaller, larger = sorted((people[one], people[other]), key=len)
    if smaller is not larger:
        larger += smaller
        people.update(dict.fromkeys(smaller, larger))


def _named(entry: Entry) -> str:
    return entry.named and f"{entry.source}/{entry.named}"


def _anonymised(group: list[Entry]) -> bool:
    """One table has several patients for this header value, so an anonymiser gave it to everyone."""
    names = {(entry.source, entry.named) for entry in group if entry.named}
    return len(names) > len(dict(names))
