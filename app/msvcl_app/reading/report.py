"""The report's text: a draft from the confirmed findings, then what was signed and its addenda."""

from collections.abc import Mapping

from msvcl_app.reading.identity import Patient, day
from msvcl_app.reading.location import Location, locate
from msvcl_app.reading.values import Lesion, Reading, ReadingState, Signature
from msvcl_app.reading.wording import CATEGORIES, INTENDED_USE, SIDES, density_words, model_words
from msvcl_core.exam.findings import ExamResult
from msvcl_core.exam.image import ImageInfo

Images = Mapping[str, ImageInfo]
NOT_CHOSEN = "Not chosen yet."


def draft_findings(reading: Reading, images: Images, result: ExamResult | None) -> str:
    lines = [finding_sentence(lesion, locate(lesion, images, result)) for lesion in reading.confirmed]
    return "\n".join(lines) or "No findings recorded."


def finding_sentence(lesion: Lesion, location: Location) -> str:
    facts = ", ".join(
        filter(None, [lesion.kind, location.size, location.quadrant, location.depth, location.from_nipple])
    )
    seen = " and ".join(location.views) + (" only" if len(lesion.marks) == 1 else "")
    seen = f"Seen in {seen}." if location.views else "Its image is not open."
    category = f" BI-RADS {lesion.category}." if lesion.category else ""
    side = f"{SIDES[location.side]} breast" if location.side else SIDES[None]
    return f"{lesion.number}. {side}: {facts}. {seen}{category}"


def body(reading: Reading, images: Images, result: ExamResult | None) -> str:
    """What signing would freeze."""
    chosen = reading.conclusion
    sections = {
        "Reason for the addendum": chosen.addendum if reading.amending else None,
        "Views": ", ".join(image.label for image in images.values()),
        "Comparison": ", ".join(sorted(reading.compared)) or "None.",
        "Density": f"{density_words(chosen.density)}." if chosen.density else NOT_CHOSEN,
        "Findings": draft_findings(reading, images, result) if chosen.text is None else chosen.text,
        "Assessment": (
            f"BI-RADS {chosen.assessment}, {CATEGORIES[chosen.assessment]}."
            if chosen.assessment
            else NOT_CHOSEN
        ),
        "Recommendation": chosen.recommendation or NOT_CHOSEN,
    }
    return "\n\n".join(f"{title.upper()}\n{text}" for title, text in sections.items() if text is not None)


def full_text(reading: Reading, patient: Patient, images: Images, result: ExamResult | None) -> str:
    parts = ["\n".join(["MAMMOGRAPHY REPORT", *patient.heading])]
    for number, signature in enumerate(reading.signatures):
        parts += [f"ADDENDUM {number}"] if number else []
        parts += [signature.report, signed_by(signature)]
    if reading.state is not ReadingState.SIGNED:
        title = "DRAFT ADDENDUM, NOT SIGNED" if reading.signatures else "DRAFT, NOT SIGNED"
        parts += [title, body(reading, images, result)]
    return "\n\n".join([*parts, INTENDED_USE])


def signed_by(signature: Signature) -> str:
    stamp, model = signature.stamp, signature.model
    aid = "The model's marks were not shown."
    if signature.marks_seen:
        used = f" ({model_words(model)})" if model else ""
        aid = f"The model's marks were visible{used}."
    return f"Signed by {stamp.reader} on {day(stamp.time)} at {stamp.time:%H:%M %z}. {aid}"
