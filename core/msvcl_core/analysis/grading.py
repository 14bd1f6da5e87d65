"""From logits to the categories that a reader sees."""

import numpy as np
from scipy.special import expit, logit, softmax

from msvcl_core.analysis.linking import weigh
from msvcl_core.analysis.manifest import Calibration
from msvcl_core.exam.findings import RISK_OF, Birads, Density, DensityCategory, Rating
from msvcl_core.imaging.transform import Floats

# A mass that looks benign keeps this share of its score as suspicion: some of them are cancers.
BENIGN_SUSPICION = 0.65


def malignancy_inputs(malignant_logits: Floats, birads_logits: Floats) -> Floats:
    """K and K x 5 logits to K x 2: the risk as pathology taught it, and as readers' categories did."""
    rated_risk = softmax(birads_logits, axis=1) @ np.array([RISK_OF[category] for category in Birads])
    return np.column_stack([malignant_logits, logit(rated_risk)])


def risks_of(malignant_logits: Floats, birads_logits: Floats, calibration: Calibration) -> Floats:
    """The probability that each of K masses is malignant, if it is a mass."""
    risks: Floats = expit(weigh(malignancy_inputs(malignant_logits, birads_logits), calibration.malignancy))
    return risks


def rating_of(score: float, risk: float, calibration: Calibration) -> Rating | None:
    """The category follows from the probability, which counts the chance that there is no mass at all."""
    malignancy = float(score * risk)
    return Rating(Birads.of_risk(malignancy), malignancy) if calibration.rates else None


def suspicion_of(scores: Floats, risks: Floats) -> float:
    return float((scores * (BENIGN_SUSPICION + (1 - BENIGN_SUSPICION) * risks)).max(initial=0))


def density_of(logits: Floats) -> Density:
    """Decides dense or not first, since that is what changes a woman's care."""
    a, b, c, d = softmax(logits)
    category = DensityCategory(("D" if d > c else "C") if c + d > 0.5 else ("A" if a > b else "B"))
    return Density(category, category.dense)
