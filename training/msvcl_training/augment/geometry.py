"""Random turns, flips and scales of footprints, and what they do to boxes."""

import numpy as np

from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.patches import Footprints
from msvcl_training.preset import Augmentation


def randomly_moved(footprints: Footprints, settings: Augmentation, random: np.random.Generator) -> Footprints:
    count = len(footprints.pictures)
    angles = np.radians(settings.turn_degrees) * random.uniform(-1, 1, count)
    cos, sin = np.cos(angles), np.sin(angles)
    turns = np.stack([cos, -sin, sin, cos], 1).reshape(-1, 2, 2)
    scales = settings.scale ** random.uniform(-1, 1, (count, 1))
    scales = scales * settings.stretch ** (random.uniform(-0.5, 0.5, (count, 1)) * [1, -1])
    if settings.flip:
        scales[:, 0] *= random.choice([-1, 1], count)
    axes = turns @ footprints.axes_mm * scales[:, None, :]
    shifts = axes @ random.uniform(-settings.shift, settings.shift, (count, 2, 1))
    return Footprints(footprints.pictures, footprints.centres_mm + shifts[..., 0], axes)


def boxes_in_patch(boxes_mm: Floats, footprints: Footprints, size_px: int) -> Floats:
    """N x K x 4. A mass is taken as its box's ellipse: turning the corners would swell the box."""
    centres = footprints.to_patch((boxes_mm[..., :2] + boxes_mm[..., 2:]) / 2, size_px)
    radii_mm = (boxes_mm[..., 2:] - boxes_mm[..., :2]) / 2
    to_px = np.linalg.inv(footprints.axes_mm) * size_px
    radii = np.linalg.norm(to_px[:, None] * radii_mm[:, :, None, :], axis=3)
    return np.concatenate([centres - radii, centres + radii], 2)
