"""One view of the phantom, drawn as a processed digital mammogram: chest wall left, lengths in mm."""

from dataclasses import dataclass

import numpy as np

from msvcl_app.demo.calcifications import add_group
from msvcl_app.demo.sketch import WIDTH_MM, Layer, Sketch, enlarged, rounded, smooth_step
from msvcl_core.exam.geometry import Point
from msvcl_core.exam.image import Side, View

MASS_SIDE = Side.LEFT
MASS_RADIUS_MM = 8.0
# The mass lies equally far behind the nipple in both views, in the upper outer quadrant.
_MASS_BEHIND_MM, _MASS_ASIDE_MM = 62.0, 24.0
GROUP_SIDE = Side.RIGHT
_GROUP_BEHIND_MM, _GROUP_ASIDE_MM = 54.0, -20.0
FINEST_TISSUE_MM = 0.14  # soft tissue has no finer detail, so it is enlarged from there, which is quicker


@dataclass(frozen=True)
class _Shape:
    skin: list[tuple[float, float]]
    nipple: Point
    tilt: float  # of the line from the chest wall to the nipple, in radians below the horizontal
    muscle: list[tuple[float, float]]


_SHAPES = {
    View.CC: _Shape(
        [(-9, 14), (6, 26), (42, 31), (82, 52), (108, 86), (117, 116),
         (108, 146), (80, 178), (40, 195), (8, 199), (-9, 213)],
        Point(114.7, 116),
        0.0,
        [(-4, 70), (7, 92), (11, 116), (6, 140), (-4, 158)],
    ),
    View.MLO: _Shape(
        [(56, -20), (58, 18), (66, 52), (92, 88), (116, 120), (121, 150),
         (104, 182), (66, 200), (28, 199), (11, 195), (5, 210), (-4, 232)],
        Point(118.6, 149),
        0.36,
        [(50, -12), (46, 28), (34, 72), (15, 118), (-5, 152)],
    ),
}  # fmt: skip


def mass_centre_mm(view: View) -> Point:
    return _from_nipple(view, _MASS_BEHIND_MM, _MASS_ASIDE_MM)


def group_centre_mm(view: View) -> Point:
    return _from_nipple(view, _GROUP_BEHIND_MM, _GROUP_ASIDE_MM)


def _from_nipple(view: View, behind_mm: float, aside_mm: float) -> Point:
    shape = _SHAPES[view]
    cos, sin = float(np.cos(shape.tilt)), float(np.sin(shape.tilt))
    return Point(
        shape.nipple.x - behind_mm * cos + aside_mm * sin,
        shape.nipple.y - behind_mm * sin - aside_mm * cos,
    )


def draw_view(side: Side, view: View, seed: int, spacing_mm: float) -> Layer:
    """Grey from 0 to 1, hung in the standard way."""
    random = np.random.default_rng([seed, side is Side.LEFT, view is View.CC])
    grey = enlarged(_soft_tissue(Sketch(max(spacing_mm, FINEST_TISSUE_MM), random), side, view), spacing_mm)
    if side is GROUP_SIDE:
        add_group(grey, spacing_mm, group_centre_mm(view), _SHAPES[view].tilt, random.spawn(1)[0])
    grey += 0.02 * np.sqrt(grey) * random.standard_normal(grey.shape, np.float32)
    grey = np.clip(grey, 0, 1, dtype=np.float32)
    return grey if side is Side.LEFT else np.ascontiguousarray(grey[:, ::-1])


def _soft_tissue(sketch: Sketch, side: Side, view: View) -> Layer:
    shape = _SHAPES[view]
    depth = sketch.depth(_closed(shape.skin))
    thickness = np.sqrt(1 - (1 - np.minimum(depth / 26, 1)) ** 2)
    muscle = smooth_step(sketch.depth(_closed(shape.muscle)), 0, 4)
    tissue = (
        _gland(sketch, shape) * smooth_step(depth, 1, 20) * (1 - muscle)
        + _strands(sketch, shape) * (0.35 + 0.65 * thickness) * (1 - 0.6 * muscle)
        + _muscle_shade(sketch, view) * muscle
    )
    if side is MASS_SIDE:
        tissue += _mass(sketch, mass_centre_mm(view)) * (1 - 0.6 * tissue)
    skin = 0.11 * np.exp(-(((depth - 0.6) / 0.8) ** 2))
    grey = 0.08 + 0.15 * thickness + skin + 0.8 * np.tanh(tissue / 0.8)
    return np.asarray(
        np.maximum(grey * smooth_step(depth, 0.05, 0.5), _nipple(sketch, shape.nipple)), np.float32
    )


def _closed(edge: list[tuple[float, float]]) -> np.ndarray:
    return np.concatenate([rounded(edge), [(-WIDTH_MM, edge[-1][1]), (-WIDTH_MM, edge[0][1])]])


def _gland(sketch: Sketch, shape: _Shape) -> Layer:
    """Clouds of tissue, drawn out along ducts that fan back from the nipple."""
    dx, dy = shape.nipple.x + 8 - sketch.x, shape.nipple.y - sketch.y
    radius, angle = np.hypot(dx, dy), np.arctan2(dy, dx) - shape.tilt
    across = 115 + 62 * angle + 1.5 * sketch.noise(9, 3)
    ducts = sketch.sample(sketch.noise(3, 3, 0.9), 0.22 * radius, across)
    cone = np.exp(-((angle / 0.9) ** 2)) * (1 - smooth_step(radius, 30, 122))
    # Fine and drawn out, as round clumps of a centimetre would be masses themselves.
    clouds = 0.5 * sketch.noise(2.6, 3, 0.9) + 0.62 * ducts
    lobules = smooth_step(clouds + 2.6 * cone, 0.0, 4.6) * smooth_step(cone, -0.15, 0.45)
    return np.asarray(0.38 * lobules + 0.07 * cone + 0.014 * clouds, np.float32)


def _strands(sketch: Sketch, shape: _Shape) -> Layer:
    """Ligaments around lobules of fat, fine trabeculae, and a few vessels."""
    random = sketch.random

    def towards_nipple(length_mm: float, spread: float, bend: float, back: float = 115) -> np.ndarray:
        x, y = random.uniform(-10, back), random.uniform(0, 215)
        heading = np.arctan2(shape.nipple.y - y, shape.nipple.x + 25 - x) + random.normal(0, spread)
        return sketch.wander((x, y), heading, length_mm * random.uniform(0.5, 1.5), bend)

    total = np.zeros(sketch.shape, np.float32)
    for count, length_mm, spread, width_mm, grey in (
        (900, 14, 0.7, 0.35, 0.03),
        (420, 24, 0.35, 0.5, 0.04),
        (110, 36, 0.3, 0.9, 0.045),
    ):
        lines = sketch.lines([towards_nipple(length_mm, spread, 0.3) for _ in range(count)], width_mm)
        total += grey * lines * smooth_step(sketch.noise(4), -1.2, 1.6) * 1.5
    vessels = sketch.lines([towards_nipple(95, 0.2, 0.6, back=0) for _ in range(5)], 1.7)
    return np.asarray(total + 0.05 * vessels + 0.008 * sketch.noise(1.6, 2), np.float32)


def _muscle_shade(sketch: Sketch, view: View) -> Layer:
    fibres = sketch.sample(sketch.noise(2.5, 2), sketch.x + 0.3 * sketch.y, 0.06 * sketch.y)
    bulk = 0.33 - 0.0032 * sketch.x - 0.0016 * sketch.y if view is View.MLO else 0.09 - 0.006 * sketch.x
    return np.asarray(bulk + 0.01 * fibres, np.float32)


def _nipple(sketch: Sketch, nipple: Point) -> Layer:
    inside = 1 - ((sketch.x - nipple.x) / 4.2) ** 2 - ((sketch.y - nipple.y) / 5.5) ** 2
    return np.asarray(0.3 * np.sqrt(np.maximum(inside, 0)), np.float32)


def _mass(sketch: Sketch, centre: Point) -> Layer:
    """An irregular dense core that fades into spicules."""
    random = sketch.random
    radius = np.hypot(0.88 * (sketch.x - centre.x), 1.05 * (sketch.y - centre.y)) / MASS_RADIUS_MM
    ragged = radius * (1 + 0.15 * sketch.noise(4.5, 3))
    core = 0.6 * (1 - smooth_step(ragged, 0.7, 1.2)) + 0.4 * (1 - smooth_step(ragged, 0.1, 1.5))
    spicules = np.zeros(sketch.shape, np.float32)
    for count, length, width_mm in ((34, 2.6, 0.45), (30, 1.7, 0.8)):
        lengths = MASS_RADIUS_MM * length * random.uniform(0.6, 1.25, count)
        curves = [
            sketch.wander(centre + random.normal(0, 1.8, 2), random.uniform(0, 2 * np.pi), mm, 0.1)
            for mm in lengths
        ]
        spicules += sketch.lines(curves, width_mm)
    fading = (1 - smooth_step(radius, 0.9, 3.4)) * (1 - 0.9 * core)
    return np.asarray(0.46 * core + 0.095 * spicules * fading, np.float32)
