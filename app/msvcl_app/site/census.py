"""What the site has to train on, and whether it is enough."""

from collections.abc import Sequence
from dataclasses import dataclass

from msvcl_app.site.labels import Labelled
from msvcl_app.site.pseudonyms import Pseudonyms
from msvcl_core.analysis.manifest import ENOUGH_MASSES

# Mass outlines that each split needs, and what follows from having fewer.
_NEEDS = {
    "train": (1, "the detector stays as it is"),
    "val": (ENOUGH_MASSES, "the threshold stays as it is"),
    "test": (ENOUGH_MASSES, "a comparison gives no verdict"),
}
COLUMNS = {
    "Cases": 200,
    "Patients": 90,
    "Exams": 90,
    "Images": 90,
    "Masses": 90,
    "Verified": 90,
    "Mass-free": 90,
}
_TITLES = {"train": "To train on", "val": "To set thresholds", "test": "Held out to compare"}


@dataclass(frozen=True)
class Census:
    rows: list[list[str]]
    advice: str


def take_census(labelled: Sequence[Labelled]) -> Census:
    names = Pseudonyms()
    splits = {split: [one for one in labelled if names.split(one.image) == split] for split in _NEEDS}
    vendors = sorted({one.image.vendor for one in labelled})
    groups = {_TITLES[split]: those for split, those in splits.items()} | {
        f"Vendor: {vendor or 'unknown'}": [one for one in labelled if one.image.vendor == vendor]
        for vendor in vendors
    }
    short = [
        f"{_TITLES[split]}: {count} of {least} masses, so {consequence}."
        for split, (least, consequence) in _NEEDS.items()
        if (count := sum(len(one.masses) for one in splits[split] if one.annotated)) < least
    ]
    advice = "\n".join(short) or "There are enough masses to train, to set thresholds and to compare."
    return Census(
        rows=[[title, *map(str, _counts(those, names))] for title, those in groups.items()],
        advice=advice if labelled else "No reading is signed yet. Unlabelled folders alone can teach styles.",
    )


def _counts(labelled: Sequence[Labelled], names: Pseudonyms) -> tuple[int, ...]:
    masses = [mass for one in labelled for mass in one.masses]
    return (
        len({names.patient(one.image) for one in labelled}),
        len({(one.image.patient, one.image.study) for one in labelled}),
        len(labelled),
        len(masses),
        sum(mass.proof is not None for mass in masses),
        sum(one.annotated and not one.masses for one in labelled),
    )
