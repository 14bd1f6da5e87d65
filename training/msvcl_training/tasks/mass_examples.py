"""Draws what the mass network learns from. Every vendor gets as many masses as false boxes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from msvcl_core.imaging.transform import Floats
from msvcl_training.augment.implants import Implant, Implanter
from msvcl_training.augment.source import vendor_balanced
from msvcl_training.engine.cache import by_vendor
from msvcl_training.tasks.breasts import BAG_SIZE, Bag, Candidate

CANCER_WEIGHT = 1.5  # a cancer is drawn this much oftener than another mass
MOST_IN_BAGS = 0.5  # of a batch
NO_BAG = -1


class Example(NamedTuple):
    candidate: Candidate
    implant: Implant | None = None
    bag: int = NO_BAG  # the same on the places of one bag, within a batch


class _Pool:
    def __init__(self, candidates: Sequence[Candidate], weights: Sequence[float]) -> None:
        self._candidates, self._sums = candidates, np.cumsum(weights)

    def drawn(self, random: np.random.Generator) -> Candidate:
        return self._candidates[int(np.searchsorted(self._sums, random.random() * self._sums[-1]))]


class MassExamples:
    def __init__(self, candidates: Sequence[Candidate], bags: Sequence[Bag], implanter: Implanter) -> None:
        self.implanter = implanter
        self._breasts = list(dict.fromkeys(one.breast for one in candidates))
        self._chances = vendor_balanced(self._breasts)
        true = by_vendor((one for one in candidates if one.mass), lambda one: one.breast)
        false = by_vendor((one for one in candidates if not one.mass), lambda one: one.breast)
        self._true = {
            vendor: _Pool(own, [CANCER_WEIGHT if one.mass and one.mass.malignant else 1 for one in own])
            for vendor, own in true.items()
        }
        # The likelier a false box, the oftener.
        self._false = {vendor: _Pool(own, [one.score for one in own]) for vendor, own in false.items()}
        self._bags = bags
        self._bag_chances = _balanced_by_outcome(bags)
        self.count = 2 * len({id(one.mass) for one in candidates if one.mass}) + len(bags)

    def drawn(self, random: np.random.Generator, size: int) -> list[Example]:
        share = min(2 * len(self._bags) / self.count, MOST_IN_BAGS) if self._breasts else 1
        examples: list[Example] = []
        for number in range(random.binomial(max(size // BAG_SIZE, 1), share)):
            bag = self._bags[random.choice(len(self._bags), p=self._bag_chances)]
            examples += [Example(place, bag=number) for place in bag]
        while self._breasts and len(examples) < size:
            examples.append(self._labelled(random))
        return examples

    def _labelled(self, random: np.random.Generator) -> Example:
        breast = self._breasts[random.choice(len(self._breasts), p=self._chances)]
        vendor, wants_mass = breast.image.vendor, random.random() < 0.5
        if wants_mass and random.random() < self.implanter.share(vendor):
            implant = self.implanter.mass_in(breast, random)
            return Example(Candidate(breast, implant.box_mm, implant.donor.mass), implant)
        if vendor in self._true and (wants_mass or vendor not in self._false):
            return Example(self._true[vendor].drawn(random))
        false = self._false[vendor].drawn(random)
        return Example(false, self.implanter.plain_tissue((false.box_mm[:2] + false.box_mm[2:]) / 2, random))


def _balanced_by_outcome(bags: Sequence[Bag]) -> Floats:
    """Screening sets hold few cancers, which must be drawn as often as the rest."""
    malignant = np.array([bool(bag[0].breast.sample.breast_malignant) for bag in bags], bool)
    weights: Floats = 1 / np.where(malignant, malignant.sum(), (~malignant).sum())
    weights /= weights.sum()
    return weights
