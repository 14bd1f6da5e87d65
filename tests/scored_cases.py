"""Labels beside made-up results, for tests of the figures and the report."""

import random
from dataclasses import replace
from pathlib import Path

from msvcl_core.exam.findings import (
    Birads,
    Calcifications,
    Density,
    DensityCategory,
    ImageResult,
    Mass,
    Status,
)
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.image import ImageInfo, Side, Spacing, View
from msvcl_core.splits import Split
from msvcl_training.samples import Sample


def square(x, side=40):
    return Box(x, 0, x + side, side)


def sample(*masses, patient="p", view=View.CC, **labels):
    image = ImageInfo(
        path=Path(f"{patient}-{view}.png"),
        uid=f"{patient}-{view}",
        rows=800,
        columns=800,
        patient=patient,
        side=Side.LEFT,
        view=view,
        spacing=Spacing(0.2, 0.2),
        vendor="ge",
    )
    return Sample(image=image, source="set", split=Split.TEST, masses=masses, **{"annotated": True} | labels)


def mark(box, score, **fields):
    plain = {
        "shown": score >= 0.5,
        "faint": 0.2 <= score < 0.5,
        "link": None,
        "birads": Birads.B4A,
        "malignancy": 0.5,
    }
    return Mass(box=box, score=score, size_mm=8, nipple_mm=50, chest_wall_mm=50, **plain | fields)


def group_mark(box):
    plain = {"score": 0.9, "shown": True, "link": None, "size_mm": 5, "nipple_mm": 50, "chest_wall_mm": 50}
    return Calcifications(box=box, specks=(), outline=(), **plain)


def result(*marks, density=None):
    rated = density and Density(DensityCategory(density), density in "CD")
    return ImageResult(path=Path(), status=Status.ANALYSED, masses=marks, density=rated)


def noisy_results(samples, seed):
    """A fair model's results, with tied scores, double marks, wrong links and failed images."""
    chance = random.Random(seed)

    def guess(box, least, link, malignant):
        shift = chance.uniform(0, 0.5) ** 2 * 3 * box.width
        return mark(
            box._replace(x0=box.x0 + shift, x1=box.x1 + shift),
            round(chance.uniform(least, least + 0.65), 2),
            link=link if chance.random() < 0.7 else chance.choice([None, 1, 2]),
            birads=chance.choice([*Birads, None]),
            malignancy=round(chance.uniform(0, 0.7) + 0.3 * bool(malignant), 1) or None,
        )

    def of(sample):
        if chance.random() < 0.03:
            return ImageResult(path=sample.image.path, status=Status.FAILED, reason="The file is empty.")
        marks = [
            guess(mass.box, 0.35, int(mass.lesion or 0), mass.malignant)
            for mass in sample.masses
            for _ in range(chance.choice([0, 1, 1, 1, 1, 2]))
        ]
        marks += [
            guess(square(chance.uniform(0, 100)), 0.01, None, False) for _ in range(chance.randrange(5))
        ]
        density = chance.choice([sample.density, sample.density, *"ABCD"])
        suspicion = round(chance.uniform(0, 0.7) + 0.3 * bool(sample.breast_malignant), 1)
        groups = tuple(group_mark(guess(group.box, 0, None, False).box) for group in sample.groups)
        found = result(*marks, density=density)
        return replace(found, path=sample.image.path, suspicion=suspicion, calcifications=groups)

    return [of(sample) for sample in samples]
