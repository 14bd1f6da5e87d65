"""The words that cards, labels and reports share."""

from itertools import count

from msvcl_app.reading.lesion import Category
from msvcl_app.reading.signed import ReadingState
from msvcl_core.exam.findings import Band, Birads, DensityCategory, ModelId, Rating
from msvcl_core.exam.image import Side
from msvcl_core.exam.scores import ExamScore

INTENDED_USE = (
    "Research software. It is not a cleared medical device, "
    "and must not be used for diagnosis or patient care."
)
SYNTHETIC = "Synthetic, not for diagnosis"

READING_STATES = {
    ReadingState.UNREAD: "Unread",
    ReadingState.STARTED: "Started",
    ReadingState.SIGNED: "Signed",
    ReadingState.AMENDING: "Amending",
    ReadingState.CHANGED: "Needs addendum",
    ReadingState.DAMAGED: "Damaged",
}

SIDES = {Side.RIGHT: "Right", Side.LEFT: "Left", None: "Unknown side"}

DENSITIES = {
    DensityCategory.A: "almost entirely fatty",
    DensityCategory.B: "scattered fibroglandular",
    DensityCategory.C: "heterogeneously dense",
    DensityCategory.D: "extremely dense",
}

CATEGORIES = {
    Category.C0: "incomplete",
    Category.C1: "negative",
    Category.C2: "benign",
    Category.C3: "probably benign",
    Category.C4: "suspicious",
    Category.C4A: "low suspicion",
    Category.C4B: "moderate suspicion",
    Category.C4C: "high suspicion",
    Category.C5: "highly suggestive of malignancy",
    Category.C6: "known malignancy",
}

# The model cannot tell a 2 from a 3, and never calls a mass benign.
SUGGESTIONS = {
    Birads.LOWER: "lower suspicion",
    Birads.B4A: "cancer risk above 2% and up to 10%",
    Birads.B4B: "cancer risk above 10% and up to 50%",
    Birads.B4C: "cancer risk above 50% and below 95%",
    Birads.B5: "cancer risk of 95% or more",
}

ROUTINE, FOLLOW_UP, BIOPSY = "Routine screening.", "Follow-up in six months.", "Tissue diagnosis."
RECOMMENDATIONS = {
    Category.C0: "Additional imaging or prior exams.",
    Category.C1: ROUTINE,
    Category.C2: ROUTINE,
    Category.C3: FOLLOW_UP,
    Category.C4: BIOPSY,
    Category.C4A: BIOPSY,
    Category.C4B: BIOPSY,
    Category.C4C: BIOPSY,
    Category.C5: BIOPSY,
    Category.C6: "Surgical excision when appropriate.",
}


def model_words(model: ModelId) -> str:
    return f"{model.name} {model.version}, threshold {model.threshold:.2f}"


def density_words(category: DensityCategory) -> str:
    return f"{category}, {DENSITIES[category]}"


def risk_words(rating: Rating) -> str:
    """With as many digits as keep it inside its category: 94.6% is a 4C, and "95%" would read as a 5."""
    risk = rating.malignancy
    if not 0.01 <= risk <= 0.99:
        return "under 1%" if risk < 0.01 else "over 99%"
    digits = next(n for n in count(2) if Birads.of_risk(round(risk, n)) is Birads.of_risk(risk))
    return f"{round(risk, digits):.{digits - 2}%}"


def suspicion_words(scored: ExamScore) -> str:
    """Such as "high (right 0.04, left 0.93)". Empty where no image was scored."""
    if scored.score is None:
        return ""
    sides = ", ".join(f"{SIDES[side].lower()} {score:.2f}" for side, score in scored.breasts.items())
    if scored.score not in scored.breasts.values():  # an image of unknown side scored highest
        sides = f"{sides}, side unknown {scored.score:.2f}".lstrip(", ")
    return f"{scored.band or 'no band'} ({sides})"


def low_band_caution(band: Band | None, dense: bool) -> str:
    if band is not Band.LOW:
        return ""
    hidden = ", least of all here: dense tissue can hide a mass" if dense else ""
    return f"Low does not rule out cancer{hidden}."


def suspicion_sentences(scored: ExamScore, dense: bool) -> str:
    words = suspicion_words(scored)
    return f"AI suspicion: {words}. {low_band_caution(scored.band, dense)}".strip() if words else ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
