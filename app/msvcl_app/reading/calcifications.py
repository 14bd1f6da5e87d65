"""What is said of a group of calcifications, and of the mass that it lies in.

The two stay lesions of their own, so that a verdict on the mass never hides the group.
"""

from collections.abc import Iterable, Sequence

from msvcl_app.reading.lesion import Lesion, Mark
from msvcl_core.exam.findings import FindingKind


def host_of(group: Lesion, among: Iterable[Lesion]) -> Lesion | None:
    """The mass that holds a group in every view that marks both."""

    def holds(mass: Lesion) -> bool:
        shared = [(mark, own) for mark in mass.marks if (own := group.mark_in(mark.image))]
        return bool(shared) and all(mark.box.holds(own.box.centre) for mark, own in shared)

    masses = (each for each in among if each.kind is FindingKind.MASS)
    return next(filter(holds, masses), None) if group.kind is FindingKind.CALCIFICATIONS else None


def joined_words(lesion: Lesion, among: Sequence[Lesion]) -> str:
    """Empty unless it lies in a mass, or holds a group."""
    if host := host_of(lesion, among):
        return f"within the mass of finding {host.number}"
    numbers = [str(each.number) for each in among if host_of(each, among) == lesion]
    findings = "finding" if len(numbers) == 1 else "findings"
    return f"with the calcifications of {findings} {' and '.join(numbers)}" if numbers else ""


def speck_words(marks: Iterable[Mark]) -> str:
    """Of the view that shows most. The count is the model's, so it is given as an estimate."""
    counts = [len(mark.group.specks) for mark in marks if mark.group]
    return f"about {max(counts)} specks" if counts else ""
