"""What the model marked, and what it did not search for, in words."""

from collections.abc import Iterable

from msvcl_app.reading.analysis_state import AnalysisState, Marked, Summary, marked_in
from msvcl_app.reading.wording import counted
from msvcl_core.exam.findings import Calcifications, ExamResult, ImageResult, Proposal, Status, Unsearched
from msvcl_core.exam.image import ImageInfo

MASSES_ONLY = "The model searches for masses only. Calcifications are not searched for."
MASSES_AND_GROUPS = "The model searches for masses and for groups of calcifications only."
NOT_SEARCHED = "calcifications not searched for"

_UNFINISHED = {
    AnalysisState.NOT_RUN: "not run",
    AnalysisState.RUNNING: "running",
    AnalysisState.FAILED: "could not be analysed",
    AnalysisState.PARTLY: "partly analysed",
}


def nothing_marked(searched: bool) -> str:
    return "no mass or calcifications marked" if searched else "no mass marked"


def image_words(image: ImageResult, threshold: float | None = None) -> str:
    """Of an image that was analysed."""
    masses, groups, searched = marked_in([image], threshold)
    kinds = [name for name, count in (("mass", masses), ("calcifications", groups)) if count]
    return f"{' and '.join(kinds)} marked" if kinds else nothing_marked(searched)


def exam_words(marked: Marked) -> str:
    kinds = []
    if marked.masses:
        kinds.append("1 mass" if marked.masses == 1 else f"{marked.masses} masses")
    if marked.groups:
        kinds.append(f"{counted(marked.groups, 'group')} of calcifications")
    return f"{' and '.join(kinds)} marked" if kinds else nothing_marked(marked.searched)


def summary_words(summary: Summary) -> str:
    if summary.state in _UNFINISHED:
        return _UNFINISHED[summary.state]
    unsearched = "" if summary.marked.searched else f", {NOT_SEARCHED}"
    if unsearched and summary.marked.groups:
        unsearched = ", not every image searched for them"
    return exam_words(summary.marked) + unsearched


def proposal_words(proposal: Proposal) -> str:
    facts = [f"{proposal.size_mm:.0f} mm"]
    if isinstance(proposal, Calcifications):
        facts.append(counted(len(proposal.specks), "speck"))
        if proposal.in_mass is not None:
            facts.append("in a mass")
    if proposal.birads:
        facts.append(f"BI-RADS {proposal.birads}")
    link = "one view only" if proposal.link is None else f"link {proposal.link}"
    return ", ".join([*facts, f"score {proposal.score:.2f}", link])


def unsearched_words(image: ImageResult) -> str:
    """Empty for an image that was searched, and for one that was not analysed at all."""
    if image.status is not Status.ANALYSED or image.calcifications is not None:
        return ""
    return f"{NOT_SEARCHED}: pixels too coarse" if image.unsearched is Unsearched.TOO_COARSE else NOT_SEARCHED


def can_search(result: ExamResult) -> bool:
    """Whether its model searches for calcifications, as far as its analysed images tell."""
    able = (Unsearched.TOO_COARSE, Unsearched.NOT_YET)
    return any(image.calcifications is not None or image.unsearched in able for image in result.images)


def search_words(result: ExamResult | None, images: Iterable[ImageInfo]) -> str:
    """Empty where no image was analysed."""
    if result is None or all(image.status is not Status.ANALYSED for image in result.images):
        return ""
    coarse = {image.image_id for image in result.images if image.unsearched is Unsearched.TOO_COARSE}
    if labels := ", ".join(dict.fromkeys(image.label for image in images if image.id in coarse)):
        return f"Calcifications were not searched for in {labels}: the pixels are too coarse."
    return MASSES_AND_GROUPS if can_search(result) else MASSES_ONLY
