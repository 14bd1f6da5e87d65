"""What the site has to train on, and whether it is enough."""

from collections.abc import Sequence
from dataclasses import dataclass

from msvcl_app.site.labels import Labelled
from msvcl_app.site.pseudonyms import Pseudonyms
from msvcl_app.site.signed_readings import damage_note
from msvcl_core.analysis.manifest import ENOUGH_MASSES

# Each split's title, and what follows if it has too few mass outlines.
_SPLITS = {
    "train": ("To train on", "the detector changes little or not at all"),
    "val": ("To set thresholds", "the threshold stays as it is"),
    "test": ("Held out to compare", "a comparison gives no verdict"),
}
COLUMNS = ("Cases", "Patients", "Exams", "Images", "Masses", "Verified", "Mass-free", "Calcifications")


@dataclass(frozen=True)
class CaseCounts:
    rows: list[list[str]]
    advice: str


def count_cases(labelled: Sequence[Labelled]) -> CaseCounts:
    names = Pseudonyms()
    splits = {split: [one for one in labelled if names.split(one.image) == split] for split in _SPLITS}
    vendors = sorted({one.image.vendor for one in labelled})
    groups = {_SPLITS[split][0]: those for split, those in splits.items()} | {
        f"Vendor: {vendor or 'unknown'}": [one for one in labelled if one.image.vendor == vendor]
        for vendor in vendors
    }
    short = [
        f"{title}: {count} of {ENOUGH_MASSES} masses, so {consequence}."
        for split, (title, consequence) in _SPLITS.items()
        if (count := sum(len(one.masses) for one in splits[split] if one.annotated)) < ENOUGH_MASSES
    ]
    advice = "\n".join(short) or "There are enough masses to train, to set thresholds and to compare."
    if not labelled:
        advice = "No reading is signed yet. Unlabelled folders alone can teach styles."
    return CaseCounts(
        rows=[[title, *map(str, _counts(those, names))] for title, those in groups.items()],
        advice=f"{advice}\n{damage_note()}".strip(),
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
        sum(len(one.calcifications) for one in labelled),
    )
