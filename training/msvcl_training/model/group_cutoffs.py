"""Chooses on `val` the logits from which groups of calcifications are shown."""

from collections.abc import Sequence

import numpy as np

from msvcl_core.analysis.first_pass import first_pass
from msvcl_core.analysis.groups import groups_of
from msvcl_core.analysis.manifest import GroupCutoffs
from msvcl_core.analysis.specks import search
from msvcl_core.analysis.weights import SearchNetworks
from msvcl_core.imaging.detail import is_fine, is_searchable
from msvcl_core.threads import map_ahead
from msvcl_training.engine.cache import CachedBreast
from msvcl_training.engine.progress import say, tracked
from msvcl_training.engine.run import Run
from msvcl_training.simulation.tissue import fine_picture

ENOUGH_IMAGES = 50


def group_cutoffs(run: Run, networks: SearchNetworks, prior: GroupCutoffs) -> GroupCutoffs:
    """Fine and coarse images each get their own, if enough of them are known to hold no group."""
    schedule = run.preset.groups
    assert schedule is not None
    free = [one for one in run.validation if one.sample.free_of_groups and is_searchable(one.image)]

    def chosen(
        name: str, breasts: Sequence[CachedBreast], share: float, least: float, otherwise: float
    ) -> float:
        if len(breasts) < ENOUGH_IMAGES:
            say(f"Only {len(breasts)} {name} validation images are free of groups, so their threshold stays.")
            return otherwise
        passes = map_ahead(lambda breast: first_pass(fine_picture(breast, run.cache)), breasts)
        searches = (search(networks, one) for one in tracked(passes, "Searching for groups", len(breasts)))
        bests = [max((group.margin for group in groups_of(one, 0)), default=-np.inf) for one in searches]
        return cutoff_marking(bests, share, least)

    fine, coarse = (
        [one for one in free if is_fine(one.image)],
        [one for one in free if not is_fine(one.image)],
    )
    return GroupCutoffs(
        fine=chosen("fine", fine, schedule.normals_marked, schedule.least_logit, prior.fine),
        coarse=chosen("coarse", coarse, schedule.coarse_normals_marked, 0, prior.coarse),
    )


def cutoff_marking(bests: Sequence[float], share: float, least: float) -> float:
    """Marks at most this share of the images. It is never below `least`, however quiet they are."""
    first_unmarked = sorted(bests, reverse=True)[int(share * len(bests))]
    return round(max(first_unmarked + 0.01, least), 3)
