"""From logits to the categories that a reader sees."""

import numpy as np
from scipy.special import expit, softmax

from msvcl_core.analysis.linking import weigh
from msvcl_core.analysis.manifest import Calibration
from msvcl_core.exam.findings import Birads, Density, DensityCategory, Rating
from msvcl_core.imaging.transform import Floats

FOURS = (Birads.B4A, Birads.B4B, Birads.B4C)
FOUR_BANDS = (0.10, 0.50)  # the BI-RADS atlas's upper bounds of 4A and 4B


def rating_of(birads_logits: Floats, malignant_logit: float, calibration: Calibration) -> Rating:
    malignancy = float(expit(weigh(np.array([malignant_logit]), calibration.malignancy)))
    lower, *fours, five = softmax(birads_logits)
    # The category and the probability are shown together, so neither may belie the other.
    if malignancy < 0.5 and lower > sum(fours):
        return Rating(Birads.LOWER, malignancy)
    if malignancy >= 0.5 and five > sum(fours):
        return Rating(Birads.B5, malignancy)
    four = np.argmax(fours) if calibration.subcategories else np.searchsorted(FOUR_BANDS, malignancy)
    return Rating(FOURS[int(four)], malignancy)


def density_of(logits: Floats) -> Density:
    """Decides dense or not first, since that is what changes a woman's care."""
    a, b, c, d = softmax(logits)
    category = DensityCategory(("D" if d > c else "C") if c + d > 0.5 else ("A" if a > b else "B"))
    return Density(category, category.dense)
