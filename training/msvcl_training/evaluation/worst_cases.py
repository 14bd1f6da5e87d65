"""The worst misses and false marks, as pictures."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image, ImageDraw

from msvcl_core.exam.findings import Mass
from msvcl_core.exam.geometry import Box
from msvcl_core.pixels import read_pixels
from msvcl_training.evaluation.marks import Case, assign
from msvcl_training.samples import LabelledMass

SHOWN = 12
SIDE_PX = 320
LEAST_FIELD_MM = 60
TRUE_COLOUR, MARK_COLOUR = "#35d0ff", "#ffb020"


@dataclass(frozen=True)
class Excerpt:
    jpeg: bytes
    file: str
    caption: str


def worst_misses(cases: Sequence[Case]) -> list[Excerpt]:
    """Cancers first, then those that the model came least near to marking."""
    missed = [(c, m, _best_score(c, m)) for c in _analysed(cases) for m in c.sample.masses if not c.found(m)]
    missed.sort(key=lambda miss: (not miss[1].malignant, miss[2], -miss[0].size_mm(miss[1])))
    return [_excerpt(case, mass.box, _about(case, mass, score)) for case, mass, score in missed[:SHOWN]]


def worst_false_marks(cases: Sequence[Case]) -> list[Excerpt]:
    false = [(case, mark) for case in _analysed(cases) for mark, mass in case.shown if mass is None]
    false.sort(key=lambda pair: -pair[1].score)
    return [_excerpt(case, mark.box, _about_mark(mark)) for case, mark in false[:SHOWN]]


def _analysed(cases: Sequence[Case]) -> list[Case]:
    return [case for case in cases if case.sample.annotated and case.analysed]


def _best_score(case: Case, mass: LabelledMass) -> float:
    return next((mark.score for mark, hit in assign(case.result.masses, [mass]) if hit), 0.0)


def _about(case: Case, mass: LabelledMass, score: float) -> str:
    kind = {True: "Malignant", False: "Benign", None: "Mass"}[mass.malignant]
    return f"{kind}, {case.size_mm(mass):.0f} mm, " + (f"best score {score:.2f}" if score else "no candidate")


def _about_mark(mark: Mass) -> str:
    return f"Score {mark.score:.2f}, {mark.size_mm:.0f} mm" + (
        f", rated {mark.birads}" if mark.birads else ""
    )


def _excerpt(case: Case, around: Box, caption: str) -> Excerpt:
    """A square of tissue, in its true proportions."""
    image, spacing = case.sample.image, case.sample.image.spacing
    assert spacing is not None  # it was analysed
    px_per_mm = SIDE_PX / max(LEAST_FIELD_MM, 1.5 * spacing.longer_side_mm(around))
    across, down = spacing.col_mm * px_per_mm, spacing.row_mm * px_per_mm
    width, height = round(image.columns * across), round(image.rows * down)
    left = _start(around.centre.x * across, width)
    top = _start(around.centre.y * down, height)
    whole = Image.fromarray((read_pixels(image).shrunk(width, height) * 255).astype("uint8"))
    picture = whole.crop((left, top, left + SIDE_PX, top + SIDE_PX)).convert("RGB")
    outlines = [(mass.box, TRUE_COLOUR) for mass in case.sample.masses]
    for box, colour in outlines + [(mark.box, MARK_COLOUR) for mark, _ in case.shown]:
        corners = (box.x0 * across - left, box.y0 * down - top, box.x1 * across - left, box.y1 * down - top)
        ImageDraw.Draw(picture).rectangle(corners, outline=colour, width=2)
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=88, subsampling=0)
    return Excerpt(file.getvalue(), f"{case.sample.source}: {image.path.name}", caption)


def _start(centre: float, length: int) -> int:
    return max(0, min(round(centre - SIDE_PX / 2), length - SIDE_PX))
