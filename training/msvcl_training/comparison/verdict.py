"""From intervals to a plain answer and its reason."""

from collections.abc import Sequence

from msvcl_core.analysis.manifest import Manifest
from msvcl_core.comparison import Group, LoneFind
from msvcl_training.comparison.measures import FALSE_MARKS, FOUND

ENOUGH_MASSES, ENOUGH_PATIENTS = 30, 15  # with fewer, a bootstrap interval is too narrow to trust
TOLERATED_LOSS = 0.02  # of sensitivity, in exchange for fewer false marks
ACCEPTANCE_MARGIN = 0.10  # below the sensitivity that the model had on its own validation cases
ACCEPTED_FALSE_MARKS = 2  # times its own rate
TOO_FEW = "Too few cases to tell"

Verdict = tuple[str, str]


def between(groups: Sequence[Group], finds: Sequence[LoneFind]) -> Verdict:
    verdict, reason = _between(groups)
    if lost := sum(bool(find.malignant) and not find.by_new for find in finds):
        reason += f" Proven cancers that only the old model marks: {lost}."
    return verdict, reason


def _between(groups: Sequence[Group]) -> Verdict:
    for group in groups:
        if _enough(group) and (change := _interval(group, FOUND)) and change[1] < 0:
            return "The new model is worse", f"It finds fewer masses in: {group.name.lower()}."
    found, false = _interval(groups[0], FOUND), _interval(groups[0], FALSE_MARKS)
    if not (_enough(groups[0]) and found and false):
        return _too_few(groups[0])
    if false[0] > 0 and found[0] > 0:
        return "A trade-off", "The new model finds more masses, and makes more false marks."
    if false[0] > 0:
        return "The new model is worse", "It makes more false marks, and does not clearly find more masses."
    if found[0] > 0:
        return "The new model is better", "It finds more masses, without clearly more false marks."
    if false[1] < 0 and found[0] >= -TOLERATED_LOSS:
        return "The new model is better", "It makes fewer false marks, and finds as many masses."
    if false[1] < 0:
        return "A trade-off", "The new model makes fewer false marks, but it may find fewer masses."
    return "No clear difference", "The intervals of both changes include zero."


def acceptance(group: Group, model: Manifest) -> Verdict:
    found, false = _interval(group, FOUND), _interval(group, FALSE_MARKS)
    if not (_enough(group) and found and false):
        return _too_few(group)
    own = next((point for point in model.operating_points if point.threshold == model.threshold), None)
    if own is None:
        return "Nothing to test against", "The model had too few validation cases to state a sensitivity."
    least, most = own.sensitivity - ACCEPTANCE_MARGIN, own.false_per_image * ACCEPTED_FALSE_MARKS
    bar = f"The bar is {least:.0%} of masses found, with at most {most:.2f} false marks per image."
    if found[1] < least or false[0] > most:
        return "The model fails on these cases", bar
    if found[0] >= least and false[1] <= most:
        return "The model passes on these cases", bar
    return TOO_FEW, f"{bar} An interval lies on both sides of it."


def _enough(group: Group) -> bool:
    return group.masses >= ENOUGH_MASSES and group.patients >= ENOUGH_PATIENTS


def _too_few(group: Group) -> Verdict:
    return TOO_FEW, (
        f"A verdict needs {ENOUGH_MASSES} masses and {ENOUGH_PATIENTS} patients, with fully annotated "
        f"images. These cases have {group.masses} and {group.patients}."
    )


def _interval(group: Group, name: str) -> tuple[float, float] | None:
    return next((measure.interval for measure in group.measures if measure.name == name), None)
