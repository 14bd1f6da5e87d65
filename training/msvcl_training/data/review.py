"""Turns a review of places into labels to train on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from msvcl_training.samples import LabelledMass, Sample, Verdict


def with_reviews(samples: Sequence[Sample]) -> list[Sample]:
    """A reviewed image counts as annotated, unless its breast holds a cancer that the review did not find."""
    found: defaultdict[object, set[str]] = defaultdict(set)
    for sample in samples:
        found[sample.breast_key] |= {mass.lesion for mass in sample.reviewed_as(Verdict.MASS)}
    return [
        _reviewed(one, found[one.breast_key]) if one.review and not one.annotated else one for one in samples
    ]


def _reviewed(sample: Sample, lesions: set[str]) -> Sample:
    masses = [_with_breast_labels(mass, sample, len(lesions)) for mass in sample.reviewed_as(Verdict.MASS)]
    return replace(
        sample, annotated=bool(lesions) or not sample.breast_malignant, masses=sample.masses or tuple(masses)
    )


def _with_breast_labels(mass: LabelledMass, sample: Sample, lesion_count: int) -> LabelledMass:
    """The breast's labels are its worst lesion's. Of several, only a benign breast's tell about each."""
    only = lesion_count == 1
    malignant = sample.breast_malignant if only or not sample.breast_malignant else None
    return replace(
        mass,
        birads=mass.birads or (sample.breast_birads if only else ""),
        malignant=malignant if mass.malignant is None else mass.malignant,
    )
