"""The phantom's group of fine pleomorphic calcifications. Lengths are in mm."""

import numpy as np

from msvcl_app.demo.sketch import Layer
from msvcl_core.exam.geometry import Point

GRAINS, RODS = 24, 6
HALF_AXES_MM = (6.0, 3.5)  # the group is drawn out along its duct, towards the nipple
_REACH_MM = 12.0  # no speck lies farther from the centre


def add_group(
    grey: Layer, spacing_mm: float, centre: Point, tilt: float, random: np.random.Generator
) -> None:
    """In place. On coarser pixels each speck spreads and fades, as it would on a detector."""
    rows, columns = (
        slice(round((mm - _REACH_MM) / spacing_mm), round((mm + _REACH_MM) / spacing_mm))
        for mm in centre[::-1]
    )
    y, x = (np.mgrid[rows, columns] + 0.5) * spacing_mm
    places = (x - centre.x) + 1j * (y - centre.y)
    blur_mm = 0.45 * spacing_mm
    for number in range(GRAINS + RODS):
        spot = np.sqrt(random.uniform()) * np.exp(2j * np.pi * random.uniform())
        at = (spot.real * HALF_AXES_MM[0] + 1j * spot.imag * HALF_AXES_MM[1]) * np.exp(1j * tilt)
        if number < GRAINS:
            width, heading = random.uniform(0.06, 0.13), random.uniform(0, np.pi)
            length = width * random.uniform(1, 1.8)
        else:  # casts of a duct
            width, length, heading = 0.06, random.uniform(0.2, 0.36), tilt + random.normal(0, 0.5)
        offsets = (places - at) * np.exp(-1j * heading)
        along, across = np.hypot([length, width], blur_mm)
        peak = random.uniform(0.14, 0.34) * length * width / (along * across)
        grey[rows, columns] += peak * np.exp(
            -((offsets.real / along) ** 2 + (offsets.imag / across) ** 2) / 2
        )
