"""From an exam's observations to its findings, in stored pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from msvcl_core.analysis.grading import density_of, rating_of, risks_of, suspicion_of
from msvcl_core.analysis.groups import Group, groups_of, linked_pairs
from msvcl_core.analysis.linking import best_pairs, confirmation_inputs, confirmed_logits
from msvcl_core.analysis.manifest import Calibration, GroupCutoffs
from msvcl_core.analysis.observe import Observation
from msvcl_core.analysis.specks import Search
from msvcl_core.exam.findings import Calcifications, Density, ImageResult, Mass, Status, Unsearched
from msvcl_core.exam.geometry import Box, Point
from msvcl_core.exam.grouping import paired_views
from msvcl_core.exam.image import ImageInfo
from msvcl_core.imaging.detail import is_fine
from msvcl_core.imaging.transform import Floats, StoredToModel

MOST_GROUP_RISK = 0.7
MANY_SPECKS = 40


@dataclass(frozen=True)
class Observed:
    image: ImageInfo
    transform: StoredToModel
    seen: Observation
    search: Search | Unsearched = Unsearched.NO_NETWORK


@dataclass
class _Marks:
    """One image's candidates, as the other view changes them."""

    logits: Floats
    risks: Floats
    links: dict[int, int]


class Cutoffs(NamedTuple):
    """The scores from which a mark is shown, is faint, and is listed at all."""

    shown: float
    faint: float
    listed: float
    groups: GroupCutoffs = GroupCutoffs()


def conclude(exam: Sequence[Observed], calibration: Calibration, cutoffs: Cutoffs) -> list[ImageResult]:
    seen = [one.seen for one in exam]
    pairs = best_pairs([one.image for one in exam], seen, calibration)
    marks = [
        _Marks(confirmed_logits(inputs, calibration), risks_of(one.malignant, one.birads, calibration), {})
        for one, inputs in zip(seen, confirmation_inputs(seen, pairs, calibration), strict=True)
    ]
    for number, ((cc_place, a), (mlo_place, b), probability) in enumerate(pairs, 1):
        if probability >= calibration.link_threshold:
            cc, mlo = marks[cc_place], marks[mlo_place]
            cc.links[a] = mlo.links[b] = number
            # One lesion gets one score and one rating, so its marks show and hide together.
            cc.logits[a] = mlo.logits[b] = max(cc.logits[a], mlo.logits[b])
            cc.risks[a] = mlo.risks[b] = (cc.risks[a] + mlo.risks[b]) / 2
    results = [
        _result(
            one,
            _masses(one, found, calibration, cutoffs),
            _breast_density(one, exam),
            suspicion_of(expit(found.logits), found.risks),
        )
        for one, found in zip(exam, marks, strict=True)
    ]
    groups = _linked_groups(exam, cutoffs.groups, first_link=len(pairs) + 1)
    return [_with_groups(*each, cutoffs) for each in zip(results, exam, groups, strict=True)]


def _as_a_mass(group: Calcifications, threshold: float) -> tuple[float, float]:
    """A score and a risk for the exam's score. However sure, a small group counts as a barely shown mass."""
    if not group.shown:
        return group.score, 0
    size = min(len(group.specks) / MANY_SPECKS, 1)
    return threshold + (group.score - threshold) * size, MOST_GROUP_RISK * size


def _linked_groups(exam: Sequence[Observed], cutoffs: GroupCutoffs, first_link: int) -> list[list[Group]]:
    groups = [
        groups_of(one.search, cutoffs.fine if is_fine(one.image) else cutoffs.coarse)
        if isinstance(one.search, Search)
        else []
        for one in exam
    ]
    pairs = (
        pair
        for cc, mlo in paired_views([one.image for one in exam])
        for pair in linked_pairs(groups[cc], groups[mlo], exam[cc].seen.landmarks, exam[mlo].seen.landmarks)
    )
    for number, (a, b) in enumerate(pairs, first_link):
        a.link = b.link = number
        a.margin = b.margin = max(a.margin, b.margin)
    return groups


def _with_groups(result: ImageResult, one: Observed, groups: list[Group], cutoffs: Cutoffs) -> ImageResult:
    if isinstance(one.search, Unsearched):
        return replace(result, unsearched=one.search)
    ranked = sorted(groups, key=lambda group: -group.margin)
    found = [_calcifications(group, one, result.masses, cutoffs) for group in ranked]
    scores, risks = np.array([_as_a_mass(group, cutoffs.shown) for group in found]).reshape(-1, 2).T
    return replace(
        result,
        calcifications=tuple(group for group in found if group.score >= min(cutoffs.shown, cutoffs.listed)),
        suspicion=max(result.suspicion or 0, suspicion_of(scores, risks)),
    )


def _calcifications(group: Group, one: Observed, masses: Sequence[Mass], cutoffs: Cutoffs) -> Calcifications:
    def stored(points_mm: Floats) -> tuple[Point, ...]:
        points = np.clip(one.transform.points_to_stored(points_mm), 0, [one.image.columns, one.image.rows])
        return tuple(Point(*point) for point in points.round(1).tolist())

    # On the scale of the masses' scores, so that one threshold, and one slider, serve both.
    score = float(expit(group.margin + logit(np.clip(cutoffs.shown, 1e-3, 1 - 1e-3))))
    outline = stored(group.outline_mm)
    box = Box(*np.min(outline, 0).tolist(), *np.max(outline, 0).tolist())
    nipple_mm, chest_wall_mm, *_ = one.seen.landmarks.cues(group.box_mm[None])[0].tolist()
    hosts = (place for place, mass in enumerate(masses) if mass.shown and mass.box.holds(box.centre))
    return Calcifications(
        box=box,
        score=score,
        shown=score >= cutoffs.shown,
        faint=cutoffs.faint <= score < cutoffs.shown,
        link=group.link,
        size_mm=round(group.extent_mm, 1),
        nipple_mm=round(nipple_mm, 1),
        chest_wall_mm=round(max(chest_wall_mm, 0), 1),
        specks=stored(group.points_mm),
        outline=outline,
        in_mass=next(hosts, None),
    )


def _breast_density(one: Observed, exam: Sequence[Observed]) -> Density:
    def breast(image: ImageInfo) -> object:
        return (image.study_key, image.side) if image.side else image

    views = [other.seen.density for other in exam if breast(other.image) == breast(one.image)]
    return density_of(np.mean(views, axis=0))


def _masses(one: Observed, marks: _Marks, calibration: Calibration, cutoffs: Cutoffs) -> tuple[Mass, ...]:
    assert one.image.spacing is not None
    scores = expit(marks.logits)
    boxes = np.clip(
        one.transform.boxes_to_stored(one.seen.boxes_mm), 0, [one.image.columns, one.image.rows] * 2
    )
    cues = one.seen.landmarks.cues(one.seen.boxes_mm)
    masses = []
    for place in np.argsort(-scores, kind="stable").tolist():
        if scores[place] < min(cutoffs.shown, cutoffs.listed):
            break
        box = Box(*boxes[place].round(1).tolist())
        shown = bool(scores[place] >= cutoffs.shown)
        rating = rating_of(scores[place], marks.risks[place], calibration)
        mass = Mass(
            box=box,
            score=float(scores[place]),
            shown=shown,
            faint=bool(cutoffs.faint <= scores[place] < cutoffs.shown),
            link=marks.links.get(place),
            birads=rating.birads if rating and shown else None,
            malignancy=rating.malignancy if rating else None,
            size_mm=round(one.image.spacing.longer_side_mm(box), 1),
            nipple_mm=round(float(cues[place, 0]), 1),
            chest_wall_mm=round(max(float(cues[place, 1]), 0), 1),
        )
        masses.append(mass)
    return tuple(masses)


def _result(one: Observed, masses: tuple[Mass, ...], density: Density, suspicion: float) -> ImageResult:
    image, landmarks = one.image, one.seen.landmarks
    assert image.spacing is not None
    points = one.transform.points_to_stored([landmarks.nipple, *landmarks.wall])
    nipple, wall_top, wall_bottom = (Point(*point) for point in points.round(1).tolist())
    return ImageResult(
        path=image.path,
        status=Status.ANALYSED,
        uid=image.uid,
        image_id=image.id,
        side=image.side,
        view=image.view,
        row_mm=image.spacing.row_mm,
        col_mm=image.spacing.col_mm,
        density=density,
        nipple=nipple,
        chest_wall=(wall_top, wall_bottom),
        masses=masses,
        suspicion=suspicion,
    )
