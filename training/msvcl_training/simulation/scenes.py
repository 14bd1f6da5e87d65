"""Whole patches to learn from."""

import numpy as np
from numpy.random import Generator

from msvcl_core.imaging.detail import FINE_MM
from msvcl_training.simulation import groups, lookalikes
from msvcl_training.simulation.canvas import Canvas, between, heading


def loose_specks(side_px: int, random: Generator) -> Canvas:
    """Specks of every kind, anywhere, among some lookalikes."""
    canvas, reach = Canvas(side_px), side_px * FINE_MM / 2
    if random.random() < 0.25:
        groups.suspicious_group(canvas, random, random.normal(0, 2, 2))
    elif random.random() < 0.5:
        for draw, most in ((groups.punctate, 6), (groups.pleomorphic, 6), (groups.fine_linear, 2)):
            places = random.uniform(-reach, reach, (random.integers(1, most), 2))
            draw(canvas, random, places, between(random, *groups.CONTRAST))
    if random.random() < 0.35:
        lookalikes.lookalike(canvas, random, random.uniform(-reach, reach, 2) / 2)
    return canvas


def with_group(side_px: int, random: Generator) -> Canvas:
    canvas = without_group(side_px, random, central=False)
    groups.suspicious_group(canvas, random, random.normal(0, 0.8, 2))
    return canvas


def without_group(side_px: int, random: Generator, central: bool = True) -> Canvas:
    """The centre holds a lookalike. Its surroundings are as a group's, so that they tell nothing."""
    canvas = Canvas(side_px)
    if central:
        lookalikes.lookalike(canvas, random, random.normal(0, 0.8, 2))
    if random.random() < 0.25:
        lookalikes.lookalike(canvas, random, heading(random.uniform(0, 2 * np.pi)) * random.uniform(7, 11))
    if random.random() < 0.15:
        lookalikes.lump(canvas, random, random.normal(0, 3, 2))
    return canvas
