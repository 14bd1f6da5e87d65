"""What an export says, in the words that its three objects share."""

from msvcl_app.reading.analysis_state import marked_in
from msvcl_app.reading.identity import Patient
from msvcl_app.reading.lesion import Lesion, Verdict
from msvcl_app.reading.location import result_for
from msvcl_app.reading.marked import nothing_marked, search_words
from msvcl_app.reading.report import finding_sentence, signed_by
from msvcl_app.reading.signed import SignedReading, Snapshot
from msvcl_app.reading.wording import (
    INTENDED_USE,
    SUGGESTIONS,
    density_words,
    model_words,
    suspicion_sentences,
)
from msvcl_core.exam.findings import DensityCategory, FindingKind
from msvcl_core.exam.image import ImageInfo, Side, View
from msvcl_core.exam.scores import score_exam


def title(snapshot: Snapshot) -> str:
    """It names the patient."""
    return ", ".join(Patient.of(snapshot.images[0], hidden=False).heading)


def density_of(snapshot: Snapshot) -> DensityCategory | None:
    found = snapshot.result.density if snapshot.result else None
    return snapshot.conclusion.density or (found.category if found else None)


def overview(snapshot: Snapshot) -> list[str]:
    lines = [INTENDED_USE, _review(snapshot), *_readers_words(snapshot)]
    if density := density_of(snapshot):
        who = "chosen by the reader" if snapshot.conclusion.density else "suggested by the model"
        lines.append(f"Density {density_words(density)}: {who}.")
    if result := snapshot.result:
        dense = any(each and each.dense for each in (density, result.density))
        lines.append(suspicion_sentences(score_exam(result), dense))
    failures = snapshot.failures
    lines += [
        f"{i.label} could not be analysed: {failures[i.id]}" for i in snapshot.images if i.id in failures
    ]
    here = {(image.side, image.view) for image in snapshot.images}
    if absent := [side + view for view in (View.CC, View.MLO) for side in Side if (side, view) not in here]:
        lines.append(f"These results cover no image labelled {' or '.join(absent)}.")
    if not snapshot.standing and len(failures) < len(snapshot.images) and not _says_more(snapshot):
        said = nothing_marked(result is not None and marked_in(result.images).searched).capitalize()
        lines.append(f"{said} in the other images." if failures else f"{said}.")
    if snapshot.model:
        lines.append(f"Model {model_words(snapshot.model)}. {search_words(result, snapshot.images)}".strip())
    return list(filter(None, lines))


def image_note(snapshot: Snapshot, image: ImageInfo) -> str:
    """Empty where marks speak for the image."""
    if image.id in snapshot.failures:
        return "could not be analysed"
    if any(lesion.mark_in(image.id) for lesion in snapshot.standing):
        return ""
    if _says_more(snapshot):
        return "see the reader's report"
    found = result_for(image.id, snapshot.result)
    return nothing_marked(found is not None and found.calcifications is not None)


def sentence(snapshot: Snapshot, lesion: Lesion) -> str:
    name = lesion.reviewed and lesion.reviewed.reader
    reader = f"the reader ({name})" if name else "the reader"
    verdict = {
        Verdict.SUGGESTED: "Suggested by the model only, and not reviewed.",
        Verdict.CONFIRMED: f"{'Marked' if lesion.score is None else 'Confirmed'} by {reader}.",
        Verdict.REJECTED: f"Rejected by {reader}.",
    }[lesion.verdict]
    rating = lesion.shown_rating
    rated = f" AI suggestion: BI-RADS {rating.birads}, {SUGGESTIONS[rating.birads]}." if rating else ""
    return f"{finding_sentence(lesion, snapshot)} {verdict}{rated}"


def caption(lesion: Lesion) -> str:
    """What stands beside a mark."""
    if lesion.verdict is Verdict.CONFIRMED:
        verdict, category = "confirmed", f"BI-RADS {lesion.category}" if lesion.category else ""
    else:
        rating = lesion.shown_rating
        verdict, category = "AI only", f"BI-RADS {rating.birads}" if rating else ""
    kind = None if lesion.kind is FindingKind.MASS else lesion.kind.words
    return ", ".join(filter(None, [f"{lesion.number} {verdict}", kind, category]))


def _review(snapshot: Snapshot) -> str:
    if isinstance(snapshot, SignedReading):
        return signed_by(snapshot)
    return "The reading is not signed." if snapshot.reviewed else "No reader has reviewed these results."


def _readers_words(snapshot: Snapshot) -> list[str]:
    chosen = snapshot.conclusion
    parts = {
        "The reason for the addendum": chosen.addendum,
        "The reader's findings": chosen.text or "",
        "The reader's assessment": f"BI-RADS {chosen.assessment}" if chosen.assessment else "",
        "The reader's recommendation": chosen.recommendation,
    }
    return [f"{name}: {text.strip().removesuffix('.')}." for name, text in parts.items() if text.strip()]


def _says_more(snapshot: Snapshot) -> bool:
    """Whether the reader may have found something that has no outline."""
    return snapshot.conclusion.text is not None or snapshot.unexplained
