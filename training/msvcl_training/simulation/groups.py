"""Suspicious groups, after the BI-RADS atlas's morphologies and distributions."""

import numpy as np
from numpy.random import Generator

from msvcl_core.imaging.transform import Floats
from msvcl_training.simulation.canvas import Canvas, between, course, heading

CONTRAST = (4.8, 22)  # of a group's typical speck


def suspicious_group(canvas: Canvas, random: Generator, at: Floats) -> None:
    contrast = between(random, *CONTRAST)
    places = (_grouped, _grouped, _grouped, _tight, _segmental, _along_ducts)[random.integers(6)](random) + at
    mix = random.dirichlet([0.6, 0.5, 1.0, 0.25])
    kinds = random.choice(len(mix), len(places), p=mix)
    for kind, draw in enumerate((punctate, amorphous, pleomorphic, fine_linear)):
        if (kinds == kind).any():
            draw(canvas, random, places[kinds == kind], contrast)


def punctate(canvas: Canvas, random: Generator, places: Floats, contrast: float) -> None:
    count = len(places)
    widths = between(random, 0.16, 0.36) * random.lognormal(0, 0.25, count)
    contrasts = _contrasts(random, widths, contrast)
    canvas.blobs(
        canvas.specks, places, widths, contrasts, random.uniform(1, 1.3, count), _angles(random, count)
    )


def amorphous(canvas: Canvas, random: Generator, places: Floats, contrast: float) -> None:
    """Small, hazy and many."""
    places = np.concatenate([places, places + random.normal(0, 0.7, places.shape)])
    count = len(places)
    widths = random.uniform(0.13, 0.35, count)
    contrasts = _contrasts(random, widths, min(contrast, 8))
    canvas.blobs(
        canvas.specks, places, widths, contrasts, random.uniform(1, 1.8, count), _angles(random, count)
    )
    canvas.blobs(canvas.fragments, places + random.normal(0, 0.2, places.shape), 0.6, contrasts * 0.15)


def pleomorphic(canvas: Canvas, random: Generator, places: Floats, contrast: float) -> None:
    """Shards of one to three lobes, from fine to coarse heterogeneous."""
    sizes = np.minimum(between(random, 0.2, 0.45) * random.lognormal(0, 0.35, len(places)), 0.75)
    lobes = random.integers(1, 4, len(places))
    contrasts, sizes = np.repeat(_contrasts(random, sizes, contrast), lobes), np.repeat(sizes, lobes)
    count = len(sizes)
    centres = np.repeat(places, lobes, 0) + random.normal(0, 0.4, (count, 2)) * sizes[:, None]
    canvas.blobs(
        canvas.specks,
        centres,
        sizes * random.uniform(0.55, 1, count),
        contrasts * random.uniform(0.7, 1, count),
        random.uniform(1, 2, count),
        _angles(random, count),
    )


def fine_linear(canvas: Canvas, random: Generator, places: Floats, contrast: float) -> None:
    """Thin, uneven casts of a duct, some of which branch."""
    places = places[:14]
    starts = np.concatenate([places, places[random.random(len(places)) < 0.3]])
    count, beads = len(starts), 10
    angles = (
        random.uniform(0, 7)
        + random.normal(0, 0.7, (count, 1))
        + random.normal(0, 0.25, (count, beads)).cumsum(1)
    )
    centres = starts[:, None] + (heading(angles) * random.uniform(0.04, 0.16, (count, 1, 1))).cumsum(1)
    widths = random.uniform(0.15, 0.36, (count, 1)) * random.lognormal(0, 0.2, (count, beads))
    contrasts = contrast * random.lognormal(0, 0.25, (count, 1)) * random.uniform(0.55, 1.2, (count, beads))
    canvas.blobs(canvas.specks, centres.reshape(-1, 2), widths.ravel(), contrasts.ravel())


def _grouped(random: Generator) -> Floats:
    count = round(between(random, 5, 40))
    spread = np.sqrt(count) * between(random, 0.3, 0.75) * np.array([1, random.uniform(0.45, 1)])
    along = heading(random.uniform(0, np.pi))
    places: Floats = random.normal(0, spread, (count, 2)) @ np.array([along, [-along[1], along[0]]])
    return places


def _tight(random: Generator) -> Floats:
    count = round(between(random, 5, 14))
    return random.normal(0, np.sqrt(count) * random.uniform(0.2, 0.4), (count, 2))


def _segmental(random: Generator) -> Floats:
    """Several knots, which reach beyond the patch."""
    knots = random.normal(0, 5, (random.integers(3, 9), 2))
    knots[0] = 0
    count = round(between(random, 25, 200))
    places: Floats = knots[random.integers(len(knots), size=count)]
    return places + random.normal(0, random.uniform(0.9, 2.5) + count / 150, (count, 2))


def _along_ducts(random: Generator) -> Floats:
    ducts = [
        course(random, random.uniform(5, 16), 0.2) + random.normal(0, 1, 2)
        for _ in range(random.integers(1, 4))
    ]
    every, count = np.concatenate(ducts), round(between(random, 8, 35))
    places: Floats = every[random.integers(len(every), size=count)]
    return places + random.normal(0, random.uniform(0.35, 0.8), (count, 2))


def _contrasts(random: Generator, widths: Floats, typical: float) -> Floats:
    """A larger speck is a thicker one."""
    return typical * (widths / 0.3) ** 0.5 * random.lognormal(0, random.uniform(0.2, 0.5), len(widths))


def _angles(random: Generator, count: int) -> Floats:
    return random.uniform(0, np.pi, count)
