"""A result in a few words, for the terminal and for pictures."""

from msvcl_app.reading.outcome import image_outcome
from msvcl_app.reading.wording import DENSITIES
from msvcl_core.exam.findings import ImageResult, Mass


def mass_words(mass: Mass) -> str:
    link = "one view only" if mass.link is None else f"link {mass.link}"
    return f"{mass.size_mm:.0f} mm, BI-RADS {mass.birads}, score {mass.score:.2f}, {link}"


def outcome_words(image: ImageResult) -> str:
    return image_outcome(image).value


def density_words(image: ImageResult) -> str:
    return f"{image.density.category}, {DENSITIES[image.density.category]}" if image.density else ""
