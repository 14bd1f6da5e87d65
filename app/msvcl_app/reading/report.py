"""The report's text: what was signed and its addenda, then what is still a draft."""

from collections.abc import Sequence

from msvcl_app.reading.calcifications import joined_words, speck_words
from msvcl_app.reading.identity import Patient, day
from msvcl_app.reading.lesion import Lesion, Verdict
from msvcl_app.reading.location import locate
from msvcl_app.reading.marked import search_words
from msvcl_app.reading.signed import SignedReading, Snapshot
from msvcl_app.reading.wording import CATEGORIES, INTENDED_USE, SIDES, density_words, model_words

NOT_CHOSEN = "Not chosen yet."


def drafted_findings(snapshot: Snapshot) -> str:
    return (
        "\n".join(finding_sentence(each, snapshot) for each in snapshot.findings) or "No findings recorded."
    )


def finding_sentence(lesion: Lesion, snapshot: Snapshot) -> str:
    location = locate(lesion, snapshot.by_id, snapshot.result)
    # A report must not cite a suggestion that it does not list.
    among = snapshot.findings if lesion.verdict is Verdict.CONFIRMED else snapshot.standing
    what = [lesion.kind.words, location.size, speck_words(lesion.marks), joined_words(lesion, among)]
    facts = ", ".join(filter(None, [*what, location.quadrant, location.depth, location.from_nipple]))
    seen = " and ".join(location.views) + (" only" if len(lesion.marks) == 1 else "")
    seen = f"Seen in {seen}." if location.views else "Its image is not open."
    category = f" BI-RADS {lesion.category}." if lesion.category else ""
    side = f"{SIDES[location.side]} breast" if location.side else SIDES[None]
    return f"{lesion.number}. {side}: {facts}. {seen}{category}"


def body(snapshot: Snapshot, amending: bool) -> str:
    """What signing would seal."""
    chosen = snapshot.conclusion
    sections = {
        "Reason for the addendum": chosen.addendum if amending else None,
        "Views": ", ".join(image.label for image in snapshot.images),
        "Comparison": ", ".join(sorted(snapshot.compared)) or "None.",
        "Density": f"{density_words(chosen.density)}." if chosen.density else NOT_CHOSEN,
        "Findings": drafted_findings(snapshot) if chosen.text is None else chosen.text,
        "Assessment": (
            f"BI-RADS {chosen.assessment}, {CATEGORIES[chosen.assessment]}."
            if chosen.assessment
            else NOT_CHOSEN
        ),
        "Recommendation": chosen.recommendation or NOT_CHOSEN,
    }
    return "\n\n".join(f"{title.upper()}\n{text}" for title, text in sections.items() if text is not None)


def full_text(signed: Sequence[SignedReading], draft: Snapshot | None = None, hidden: bool = False) -> str:
    """Each part is headed with the patient as she was named then, where that differs from the part before."""
    parts = [
        (each, f"ADDENDUM {number}" if number else "", signed_text(each))
        for number, each in enumerate(signed)
    ]
    unsigned = "DRAFT ADDENDUM, NOT SIGNED" if signed else "DRAFT, NOT SIGNED"
    every = [*parts, (draft, unsigned, body(draft, bool(signed)))] if draft else [*parts]
    headings = ["\n".join(Patient.of(snapshot.images[0], hidden).heading) for snapshot, _, _ in every]
    paragraphs = [f"MAMMOGRAPHY REPORT\n{headings[0]}"]
    for (_, title, text), heading, before in zip(every, headings, [headings[0], *headings], strict=False):
        paragraphs += [title, f"PATIENT, AS CORRECTED\n{heading}" if heading != before else "", text]
    return "\n\n".join(filter(None, [*paragraphs, INTENDED_USE]))


def signed_text(signed: SignedReading) -> str:
    return f"{signed.report}\n\n{signed_by(signed)}{_unsearched(signed)}"


def signed_by(signed: SignedReading) -> str:
    stamp, aid = signed.stamp, "The model's marks were not shown."
    if signed.marks_seen:
        used = f" ({model_words(signed.model)})" if signed.model else ""
        aid = f"The model's marks were visible{used}."
    return f"Signed by {stamp.reader} on {day(stamp.time)} at {stamp.time:%H:%M %z}. {aid}"


def _unsearched(signed: SignedReading) -> str:
    """Nothing for a result from before there was a search, so that its report stays as it was signed."""
    stated = signed.aided and signed.result and any(image.unsearched for image in signed.result.images)
    return f" {search_words(signed.result, signed.images)}" if stated else ""
