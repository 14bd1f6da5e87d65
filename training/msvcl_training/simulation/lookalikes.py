"""What is bright and small, and must get no mark: typically benign calcium, metal, skin and dirt."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from msvcl_core.imaging.transform import Floats
from msvcl_training.simulation.canvas import Canvas, between, blurred, course, heading
from msvcl_training.simulation.groups import pleomorphic, punctate

Drawing = Callable[[Canvas, Generator, Floats], None]  # at a place


def vessel(canvas: Canvas, random: Generator, at: Floats) -> None:
    """Calcium in an artery's wall: two broken tracks, with plaques between them."""
    path, width = course(random, 36, between(random, 0.04, 0.4), 0.2) + at, between(random, 0.6, 3)
    tube = canvas.line(path, width)
    canvas.solids += blurred(tube, width * 2) * random.uniform(0.5, 6)
    wall = tube - canvas.line(path, max(width - random.uniform(0.35, 0.7), 0.1))
    if random.random() < 0.25:  # one track
        wall *= canvas.line(path + heading(random.uniform(0, 7)) * width / 2, width)
    patches = canvas.mottle(random, between(random, 0.35, 1.5)) + 0.8 * canvas.mottle(random, 5)
    calcified = np.clip(1.5 * patches + random.uniform(-1, 1.5), 0, 1)
    grain = np.clip(1 + random.uniform(0.2, 0.6) * canvas.mottle(random, 0.3), 0, None)
    canvas.fragments += (wall + tube * random.uniform(0, 0.6)) * calcified * grain * between(random, 4, 20)


def coarse(canvas: Canvas, random: Generator, at: Floats) -> None:
    """Round, or like popcorn, and at times with crumbs around it."""
    size, contrast = between(random, 1, 7), between(random, 14, 70)
    lobes = [at, *(at + random.normal(0, 0.45 * size, (random.choice([0, 0, 1, 3, 5]), 2)))]
    rough = random.uniform(0, 0.3)
    outlines = (_ring(random, size * random.uniform(0.6, 1), rough) + centre for centre in lobes)
    body = np.max([canvas.shape(outline) for outline in outlines], 0)
    texture = np.clip(1 + rough * canvas.mottle(random, random.uniform(0.4, 1.2)), 0.2, None)
    canvas.solids += blurred(body * texture, random.uniform(0.5, 1.5)) * contrast
    if size > 2.5 and random.random() < 0.4:
        pleomorphic(
            canvas, random, at + random.normal(0, 0.6 * size, (random.integers(1, 5), 2)), contrast / 2
        )


def rim(canvas: Canvas, random: Generator, at: Floats) -> None:
    """The shell of a cyst or of fat necrosis, whole or broken."""
    ring = _ring(random, between(random, 1.2, 10), 0.08) + at
    shell = canvas.line(np.concatenate([ring, ring[:1]]), random.uniform(0.1, 0.4))
    shell += canvas.shape(ring) * random.uniform(0, 0.5)
    whole = np.clip(canvas.mottle(random, between(random, 0.5, 3)) + random.uniform(0.4, 2), 0, 1)
    canvas.fragments += shell * whole * between(random, 6, 35)


def rods(canvas: Canvas, random: Generator, at: Floats) -> None:
    """Secretory calcium: large, smooth, and pointing one way."""
    angle, contrast = random.uniform(0, np.pi), between(random, 12, 45)
    for centre in [at, *(at + random.normal(0, 5, (random.integers(0, 5), 2)))]:
        half = heading(angle + random.normal(0, 0.2)) * random.uniform(1.2, 4)
        rod = canvas.line(np.array([centre - half, centre + half]), random.uniform(0.4, 1))
        canvas.solids += blurred(rod, 1) * contrast


def few_specks(canvas: Canvas, random: Generator, at: Floats) -> None:
    """Too few to be a group."""
    places = at + random.normal(0, between(random, 0.6, 3), (random.choice([1, 1, 2, 2, 2, 3]), 2))
    (punctate, pleomorphic)[random.integers(2)](canvas, random, places, between(random, 6, 35))


def scattered(canvas: Canvas, random: Generator, at: Floats) -> None:
    """Round specks all over the breast, and no denser here."""
    places = random.uniform(-11, 11, (round(between(random, 4, 18)), 2))
    away = places[np.linalg.norm(places - at, axis=1) > 3.5]
    near = at + random.normal(0, 1.3, (random.integers(1, 4), 2))
    punctate(canvas, random, np.concatenate([near, away]), between(random, 5, 22))


def beads(canvas: Canvas, random: Generator, at: Floats) -> None:
    """A few round ones of about a millimetre, some with a lucent centre."""
    contrast = between(random, 8, 40)
    for centre in at + random.normal(0, between(random, 0.8, 3), (random.integers(1, 5), 2)):
        size = random.uniform(0.7, 1.6)
        hollow = canvas.shape(_ring(random, size * 0.55, 0.1) + centre) * random.choice([0, 0, 0.5])
        bead = canvas.shape(_ring(random, size, 0.15) + centre) - hollow
        canvas.fragments = np.maximum(canvas.fragments, bead * contrast * random.uniform(0.6, 1))


def clip(canvas: Canvas, random: Generator, at: Floats) -> None:
    """A biopsy clip, staples, a suture or a wire."""
    length, bend = ((random.uniform(2, 8), between(random, 0.1, 2.5)), (40, 0.04))[random.random() < 0.2]
    wire = canvas.line(course(random, length, bend) + at, random.uniform(0.2, 0.7))
    canvas.solids += wire * between(random, 20, 120)


def marker(canvas: Canvas, random: Generator, at: Floats) -> None:
    """A lead pellet on the skin, or a row of them along a scar."""
    size, count = random.uniform(1, 2.5), random.choice([1, 1, 5])
    step, contrast = heading(random.uniform(0, 7)) * random.uniform(3, 8), between(random, 40, 150)
    for place in range(count):
        canvas.solids += canvas.shape(_ring(random, size, 0) + at + step * (place - count // 2)) * contrast


def skin(canvas: Canvas, random: Generator, at: Floats) -> None:
    """Pores: dark dots, with a bright net between them."""
    pores = np.clip(canvas.mottle(random, random.uniform(0.35, 0.9)) - random.uniform(-0.3, 0.8), 0, 1.5)
    canvas.solids -= pores * random.uniform(1.5, 5)


def strands(canvas: Canvas, random: Generator, at: Floats) -> None:
    """Ligaments, which are brightest where they cross."""
    for _ in range(random.integers(2, 6)):
        path = course(random, random.uniform(6, 25), 0.08, 0.5) + at + random.normal(0, 2, 2)
        strand = blurred(canvas.line(path, random.uniform(0.1, 0.4)), random.uniform(0.7, 1.5))
        canvas.solids += strand * (1 + 0.3 * canvas.mottle(random, 1.2)) * random.uniform(2, 6)


def dust(canvas: Canvas, random: Generator, at: Floats) -> None:
    """Dust, a scratch or dead pixels: sharper than anything that the beam can draw."""
    count, contrast = round(between(random, 1, 14)), between(random, 10, 60)
    places = at + random.normal(0, between(random, 1, 6), (count, 2))
    if random.random() < 0.3:  # in one row or column of the detector
        axis = random.integers(2)
        places[:, axis] = at[axis]
    canvas.blobs(
        canvas.dirt, (places * 10).round() / 10 + 0.05, 0.1, contrast * random.uniform(0.5, 1, count)
    )
    if random.random() < 0.25:
        canvas.dirt += canvas.line(course(random, between(random, 2, 30), 0.3) + at, 0.1) * contrast / 3


def lump(canvas: Canvas, random: Generator, at: Floats) -> None:
    """A mass or a dense patch, which says nothing about calcium."""
    body = canvas.shape(_ring(random, random.uniform(4, 16), 0.2) + at)
    canvas.solids += blurred(body, random.uniform(3, 7)) * random.uniform(3, 14)


# How often each is drawn.
LOOKALIKES: dict[Drawing, float] = {
    vessel: 7,
    coarse: 3,
    rim: 2,
    rods: 1,
    few_specks: 5,
    scattered: 3,
    beads: 2,
    clip: 1,
    marker: 0.5,
    skin: 1,
    strands: 1.5,
    dust: 2,
}


def lookalike(canvas: Canvas, random: Generator, at: Floats) -> None:
    weights = np.array(list(LOOKALIKES.values()))
    list(LOOKALIKES)[random.choice(len(weights), p=weights / weights.sum())](canvas, random, at)


def _ring(random: Generator, size: float, rough: float) -> Floats:
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    waves = np.sin(np.arange(2, 6)[:, None] * angles + random.uniform(0, 7, (4, 1)))
    ring: Floats = heading(angles) * (size / 2 * (1 + random.normal(0, rough / 2, 4) @ waves))[:, None]
    return ring
