"""The words that cards, labels and reports share."""

from msvcl_app.reading.values import Category
from msvcl_core.exam.findings import Birads, DensityCategory, Mass, ModelId
from msvcl_core.exam.image import Side

INTENDED_USE = (
    "Research software. It is not a cleared medical device, "
    "and must not be used for diagnosis or patient care."
)
MASSES_ONLY = "The model searches for masses only. Calcifications are not searched for."
SYNTHETIC = "Synthetic, not for diagnosis"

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


def mass_words(mass: Mass) -> str:
    link = "one view only" if mass.link is None else f"link {mass.link}"
    return f"{mass.size_mm:.0f} mm, BI-RADS {mass.birads}, score {mass.score:.2f}, {link}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
