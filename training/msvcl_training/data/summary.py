"""What a data set holds, as tables for the terminal."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from statistics import median

from rich import box
from rich.table import Table
from rich.text import Text

from msvcl_core.exam.image import View
from msvcl_core.splits import Split
from msvcl_training.samples import Sample, view_pairs

_COUNTS: dict[str, Callable[[Sequence[Sample]], int]] = {
    "Patients": lambda samples: len({s.image.patient for s in samples}),
    "Images": len,
    "  CC views": lambda samples: sum(s.image.view is View.CC for s in samples),
    "  MLO views": lambda samples: sum(s.image.view is View.MLO for s in samples),
    "  side unknown": lambda samples: sum(s.image.side is None for s in samples),
    "  annotated": lambda samples: sum(s.annotated for s in samples),
    "  known mass-free": lambda samples: sum(s.annotated and not s.masses for s in samples),
    "  with density": lambda samples: sum(s.density is not None for s in samples),
    "  with landmarks": lambda samples: sum(s.landmarks is not None for s in samples),
    "  with breast pathology": lambda samples: sum(s.breast_malignant is not None for s in samples),
    "  with breast BI-RADS": lambda samples: sum(bool(s.breast_birads) for s in samples),
    "  reviewed": lambda samples: sum(bool(s.review) for s in samples),
    "CC/MLO pairs": lambda samples: len(view_pairs(samples)),
    "Mass boxes": lambda samples: sum(len(s.masses) for s in samples),
    "  with BI-RADS": lambda samples: sum(bool(m.birads) for s in samples for m in s.masses),
    "  malignant": lambda samples: sum(m.malignant is True for s in samples for m in s.masses),
    "  benign": lambda samples: sum(m.malignant is False for s in samples for m in s.masses),
    "Groups of calcifications": lambda samples: sum(len(s.groups) for s in samples),
    "  images known to have none": lambda samples: sum(s.free_of_groups for s in samples),
    "  reviewed places": lambda samples: sum(bool(p.verdict) for s in samples for p in s.places),
    "Lesions in both views": lambda samples: sum(
        len(cc.lesions & mlo.lesions) for cc, mlo in view_pairs(samples)
    ),
}


def split_table(samples: Sequence[Sample]) -> Table:
    table = _table("", *Split, "all")
    groups = [*([s for s in samples if s.split is split] for split in Split), samples]
    for name, count in _COUNTS.items():
        table.add_row(name, *(str(count(group)) for group in groups))
    return table


def vendor_table(samples: Sequence[Sample]) -> Table:
    table = _table("Data set", "Vendor", "Patients", "Images", "Masses", "Pixel spacing, mm")
    for source, vendor in sorted({(s.source, s.image.vendor) for s in samples}):
        group = [s for s in samples if (s.source, s.image.vendor) == (source, vendor)]
        mm = [v for s in group if (spacing := s.image.spacing) for v in (spacing.row_mm, spacing.col_mm)]
        spread = "" if min(mm) == max(mm) else f" ({min(mm):.2g}–{max(mm):.2g})"
        counts = (str(_COUNTS[name](group)) for name in ("Patients", "Images", "Mass boxes"))
        table.add_row(Text(source), Text(vendor), *counts, f"{median(mm):.3g}{spread}")
    return table


def label_lines(samples: Sequence[Sample]) -> list[str]:
    return [
        f"BI-RADS  {_tally(m.birads for s in samples for m in s.masses)}",
        f"Density  {_tally(s.density for s in samples)}",
    ]


def unlearnable(samples: Sequence[Sample]) -> list[str]:
    """The tasks that have no labels to train on, or none to choose thresholds on."""
    needs = {"detection": "Mass boxes", "matching": "Lesions in both views"}
    needs |= {"BI-RADS": "  with BI-RADS", "density": "  with density"}
    return [
        f"No labels in {split} for {', '.join(tasks)}."
        for split in (Split.TRAIN, Split.VAL)
        if (
            tasks := [
                t for t, name in needs.items() if not _COUNTS[name]([s for s in samples if s.split is split])
            ]
        )
    ]


def _tally(values: Iterable[str | None]) -> str:
    return ", ".join(f"{v}: {n}" for v, n in sorted(Counter(filter(None, values)).items())) or "none"


def _table(first: str, *others: str) -> Table:
    table = Table(first, box=box.SIMPLE_HEAD)
    for name in others:
        table.add_column(name, justify="left" if name == "Vendor" else "right")
    return table
