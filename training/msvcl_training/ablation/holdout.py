"""Which images train, which are scored, and which labels a fraction keeps."""

import math
import random
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from msvcl_core.errors import UserError
from msvcl_core.splits import Split
from msvcl_training.samples import Sample


@dataclass(frozen=True)
class Holdout:
    learning: list[Sample]  # the train and val images of the seen vendors
    scored: list[Sample]  # their test images, and the unseen vendors' images of every split
    known_patients: int  # unseen images that are not scored, because their patient is learnt from


def hold_out(samples: Sequence[Sample], unseen: Collection[str]) -> Holdout:
    vendors = Counter(sample.image.vendor for sample in samples)
    if unknown := sorted(set(unseen) - set(vendors)):
        raise UserError(f"No image is from {', '.join(unknown)}. Choose --unseen from {', '.join(vendors)}.")
    learning = [one for one in samples if one.image.vendor not in unseen and one.split is not Split.TEST]
    if not any(sample.split is Split.TRAIN for sample in learning):
        raise UserError("No training image is left once the unseen vendors are set aside. Name fewer.")
    patients = {sample.image.patient for sample in learning}
    held = [s for s in samples if s.labelled and (s.image.vendor in unseen or s.split is Split.TEST)]
    scored = [sample for sample in held if sample.image.patient not in patients]
    if bare := sorted(set(unseen) - {sample.image.vendor for sample in scored}):
        raise UserError(
            f"{', '.join(bare)} cannot be scored: no image has labels and a patient who is absent from "
            "training. Add labels, or choose another --unseen."
        )
    return Holdout(learning, scored, len(held) - len(scored))


def labelled_patients(training: Sequence[Sample], percent: int, seed: int) -> set[str]:
    """Those of a smaller percentage are among them. Patients with and without a mass keep their ratio."""
    annotated = {sample.image.patient for sample in training if sample.annotated}
    with_mass = {sample.image.patient for sample in training if sample.annotated and sample.masses}
    chosen: set[str] = set()
    for kind in (with_mass, annotated - with_mass):
        order = random.Random(seed).sample(sorted(kind), len(kind))
        chosen.update(order[: math.ceil(len(kind) * percent / 100)])
    return chosen
