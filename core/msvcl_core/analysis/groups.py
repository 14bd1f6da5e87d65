"""From specks and judged places to groups of calcifications, linked across views."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from msvcl_core.analysis.specks import Search
from msvcl_core.imaging.landmarks import Landmarks
from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.calcifications import GROUP_MM

CORE_MM = 4  # specks this near a judged place belong to its group
GAP_MM = 3.5  # and so do those that gaps this small lead to
LEAST_SPECKS = 3
OUTLINE_MM = 1.5  # clear of the specks, so that the line hides none
LINK_MARGIN = -0.8  # a weaker group is not linked, and so never shown for its partner's sake
LINK_MM = 10  # by how much two views may differ in the distance behind the nipple,
LINK_SHARE = 0.15  # plus this share of that distance


@dataclass(eq=False)
class Group:
    points_mm: Floats  # N x 2
    margin: float  # its logit, less the one from which groups are shown
    link: int | None = None

    @property
    def outline_mm(self) -> Floats:
        angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
        around = self.points_mm[:, None] + OUTLINE_MM * np.column_stack([np.cos(angles), np.sin(angles)])
        return np.asarray(cv2.convexHull(around.reshape(-1, 2).astype(np.float32))[:, 0], float)

    @property
    def box_mm(self) -> Floats:
        return np.concatenate([self.points_mm.min(0) - OUTLINE_MM, self.points_mm.max(0) + OUTLINE_MM])

    @property
    def extent_mm(self) -> float:
        """Between the two specks that lie farthest apart."""
        corners = cv2.convexHull(self.points_mm.astype(np.float32))
        return float(np.linalg.norm(corners - corners[:, 0], axis=2).max())


def groups_of(found: Search, shown_from: float) -> list[Group]:
    """Best first. Places that share specks are one group, but a doubtful place adds none to a sure one."""
    specks = KDTree(found.points_mm)
    members: list[set[int]] = []
    margins: list[float] = []
    for place in np.argsort(-found.logits, kind="stable"):
        own, margin = _members(specks, found.places_mm[place]), float(found.logits[place]) - shown_from
        touched = [number for number, others in enumerate(members) if own & others]
        if not touched and len(own) >= LEAST_SPECKS:
            members.append(own)
            margins.append(margin)
        elif touched and margin >= 0:
            members[touched[0]] |= own
            for number in reversed(touched[1:]):
                members[touched[0]] |= members.pop(number)
                margins.pop(number)
    return [Group(found.points_mm[sorted(own)], margin) for own, margin in zip(members, margins, strict=True)]


def linked_pairs(
    cc: Sequence[Group], mlo: Sequence[Group], cc_landmarks: Landmarks, mlo_landmarks: Landmarks
) -> list[tuple[Group, Group]]:
    """One to one. A lesion lies about as far behind the nipple in both views, along an arc or a line."""
    cc, mlo = ([group for group in view if group.margin >= LINK_MARGIN] for view in (cc, mlo))
    if not cc or not mlo:
        return []
    a = cc_landmarks.cues(np.array([group.box_mm for group in cc]))[:, None]
    b = mlo_landmarks.cues(np.array([group.box_mm for group in mlo]))
    arc, _, size, depth = np.abs(a - b).transpose(2, 0, 1)
    distance, _, larger, _ = np.maximum(a, b).transpose(2, 0, 1)
    misfit = np.minimum(arc, depth) / (LINK_MM + LINK_SHARE * distance + size / 2)
    sureness = np.tanh(np.add.outer([one.margin for one in cc], [one.margin for one in mlo]) / 8)
    worth = np.where(misfit <= 1, 4 - misfit - size / larger + sureness, 0)
    rows, columns = linear_sum_assignment(worth, maximize=True)
    return [(cc[row], mlo[column]) for row, column in zip(rows, columns, strict=True) if worth[row, column]]


def _members(specks: KDTree, place: Floats) -> set[int]:
    judged = set(specks.query_ball_point(place, GROUP_MM / 2))
    members: set[int] = set()
    reached = set(specks.query_ball_point(place, CORE_MM))
    while reached:
        members |= reached
        reached = set().union(*specks.query_ball_point(specks.data[list(reached)], GAP_MM)) & judged - members
    return members
