"""From intervals to a plain answer and its reason."""

from collections.abc import Sequence
from itertools import product

from msvcl_core.analysis.manifest import ENOUGH_MASSES, Manifest
from msvcl_core.comparison import Group, LoneFind
from msvcl_training.comparison.measures import CANCERS, DENSITY, FALSE_MARKS, FOUND, RATING

ENOUGH_PATIENTS = 15  # with fewer, a bootstrap interval is too narrow to trust
TOLERATED_LOSS = 0.02  # of sensitivity, in exchange for fewer false marks
ACCEPTANCE_MARGIN = 0.10  # below the sensitivity that the model had on its own validation cases
ACCEPTED_FALSE_MARKS = 2  # times its own rate
BETTER, WORSE, TRADE_OFF = "The new model is better", "The new model is worse", "A trade-off"
ALIKE, TOO_FEW = "No clear difference", "Too few cases to tell"
FAILS, PASSES = "The model fails on these cases", "The model passes on these cases"

Verdict = tuple[str, str]


def between(groups: Sequence[Group], finds: Sequence[LoneFind]) -> Verdict:
    verdict, reason = _by_detection(groups)
    for name, what in ((RATING, "BI-RADS"), (DENSITY, "density")):
        if _clearly_lower(groups[0], name):
            verdict = {BETTER: TRADE_OFF, ALIKE: WORSE}.get(verdict, verdict)
            reason += f" Its {what} is less often right."
    if lost := sum(bool(find.malignant) and not find.by_new for find in finds):
        reason += f" Proven cancers that only the old model marks: {lost}."
    return verdict, reason


def _by_detection(groups: Sequence[Group]) -> Verdict:
    for group, (name, what) in product(groups, ((FOUND, "masses"), (CANCERS, "cancers"))):
        if _clearly_lower(group, name):
            return WORSE, f"It finds fewer {what} in: {group.name.lower()}."
    found, false = _interval(groups[0], FOUND), _interval(groups[0], FALSE_MARKS)
    if not (_enough(groups[0]) and found and false):
        return _too_few(groups[0])
    if false[0] > 0 and found[0] > 0:
        return TRADE_OFF, "The new model finds more masses, and makes more false marks."
    if false[0] > 0:
        return WORSE, "It makes more false marks, and does not clearly find more masses."
    if found[0] > 0:
        return BETTER, "It finds more masses, without clearly more false marks."
    if false[1] < 0 and found[0] >= -TOLERATED_LOSS:
        return BETTER, "It makes fewer false marks, and finds as many masses."
    if false[1] < 0:
        return TRADE_OFF, "The new model makes fewer false marks, but it may find fewer masses."
    return ALIKE, "The intervals for masses found and for false marks both include zero."


def acceptance(groups: Sequence[Group], model: Manifest) -> Verdict:
    group = groups[0]
    found, false = _interval(group, FOUND), _interval(group, FALSE_MARKS)
    if not (_enough(group) and found and false):
        return _too_few(group)
    own = next((point for point in model.operating_points if point.threshold == model.threshold), None)
    if own is None:
        return "Nothing to test against", "The model had too few validation cases to state a sensitivity."
    least, most = own.sensitivity - ACCEPTANCE_MARGIN, own.false_per_image * ACCEPTED_FALSE_MARKS
    bar = f"The bar is {least:.0%} of masses found, with at most {most:.2f} false marks per image."
    if found[1] < least or false[0] > most:
        return FAILS, bar
    for part in groups[1:]:
        if _enough(part) and (ends := _interval(part, FOUND)) and ends[1] < least:
            return FAILS, f"{bar} It finds fewer in: {part.name.lower()}."
    if found[0] >= least and false[1] <= most:
        return PASSES, bar
    return TOO_FEW, f"{bar} An interval lies on both sides of it."


def _clearly_lower(group: Group, name: str) -> bool:
    change = _interval(group, name)
    return _enough(group) and change is not None and change[1] < 0


def _enough(group: Group) -> bool:
    return group.masses >= ENOUGH_MASSES and group.patients >= ENOUGH_PATIENTS


def _too_few(group: Group) -> Verdict:
    return TOO_FEW, (
        f"A verdict needs {ENOUGH_MASSES} masses and {ENOUGH_PATIENTS} patients, with fully annotated "
        f"images. These cases have {group.masses} and {group.patients}."
    )


def _interval(group: Group, name: str) -> tuple[float, float] | None:
    return next((measure.interval for measure in group.measures if measure.name == name), None)
