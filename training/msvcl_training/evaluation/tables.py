"""An evaluation's figures as tables of text, for the terminal, the report and the model card alike."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from msvcl_core.exam.findings import Band
from msvcl_training.evaluation.record import Json

RANGES = "Ranges are 95% intervals, from drawing patients with replacement."


@dataclass(frozen=True)
class TextCell:
    value: str
    interval: str = ""

    def __str__(self) -> str:
        return f"{self.value} ({self.interval})" if self.interval else self.value


@dataclass(frozen=True)
class TextTable:
    title: str
    note: str
    columns: list[str]
    rows: list[tuple[str, list[TextCell]]]


@dataclass(frozen=True)
class _Layout:
    title: str
    note: str
    task: str
    columns: Mapping[str, str]  # by figure; the first is a count

    def filled(self, groups: Iterable[tuple[str, Json]]) -> TextTable:
        """Without the rows and columns that would be empty."""
        rows = [
            (name, group) for name, group in groups if any(self._has(group, key) for key in self._figures)
        ]
        count = next(iter(self.columns))
        keys = [count, *(key for key in self._figures if any(self._has(group, key) for _, group in rows))]
        cells = [(name, [_cell(group, self.task, key) for key in keys]) for name, group in rows]
        return TextTable(self.title, self.note, [self.columns[key] for key in keys], cells)

    @property
    def _figures(self) -> list[str]:
        return list(self.columns)[1:]

    def _has(self, group: Json, key: str) -> bool:
        return group["scores"][self.task].get(key) is not None


_FOUND = {
    "masses": "Masses",
    "shown_sensitivity": "Masses found",
    "shown_sensitivity_malignant": "Cancers found",
}
_BY_GROUP = (
    _Layout(
        "Detection",
        "The share of masses hit at a given number of false marks per image. A mark hits at IoU 0.2.",
        "detection",
        {
            "masses": "Masses",
            "sensitivity@0.25": "At 0.25",
            "sensitivity@0.5": "At 0.5",
            "sensitivity@1": "At 1",
            "ap50": "AP50",
        },
    ),
    _Layout(
        "Marks shown by default",
        "What a reader sees at the model's own threshold.",
        "detection",
        {"images": "Images"}
        | {key: title for key, title in _FOUND.items() if key != "masses"}
        | {"shown_false_per_image": "False per image"},
    ),
    _Layout(
        "Normal images",
        "Shown marks on images that hold no mass.",
        "normals",
        {
            "images": "Images",
            "marks_per_image": "Marks per image",
            "marks_rated_4C_or_5_per_image": "Rated 4C or 5",
        },
    ),
    _Layout(
        "Normal exams",
        "Exams of four images or more that hold no mass. One that was not analysed in full counts as marked.",
        "normals",
        {"exams": "Exams", "exams_unmarked": "Unmarked"},
    ),
    _Layout(
        "Cancers in either view",
        "The share of malignant masses that a mark hits in at least one view.",
        "cancers",
        {"lesions": "Cancers", "found": "By shown marks", "found_with_faint": "With the faint marks"},
    ),
    _Layout(
        "Calcifications",
        "A shown mark finds a group if either box holds the other's centre. A group on an image that was "
        "not searched is missed. Normal images hold no group and no mass.",
        "calcifications",
        {
            "groups": "Groups",
            "shown_sensitivity": "Found",
            "shown_sensitivity_malignant": "Malignant found",
            "marks_per_normal_image": "Marks per normal image",
            "normal_images_marked": "Normal images marked",
            "searched": "Images searched",
        },
    ),
    _Layout(
        "Breasts with a pathology",
        "These labels give no place, so any shown mark in a breast counts. The AUC is of the breast's score.",
        "breasts",
        {
            "breasts": "Breasts",
            "cancers_marked": "Cancers marked",
            "cancer_auc": "Cancer AUC",
            "benign_rated_4C_or_5": "Benign rated 4C or 5",
            "mass_marks_per_image": "Marks per image",
        },
    ),
    _Layout(
        "Bands of normal exams",
        "Exams of any size that hold no mass. One that was not analysed in full is in no band.",
        "bands",
        {"normals": "Exams"} | {f"normals_{band}": band.capitalize() for band in Band},
    ),
    _Layout(
        "Bands of exams with a cancer",
        "The AUC is of the exam's score, against the normal exams of the same row.",
        "bands",
        {"cancers": "Exams"}
        | {f"cancers_{band}": band.capitalize() for band in Band}
        | {"exam_auc": "Exam AUC"},
    ),
    _Layout(
        "Matching CC and MLO",
        "Over pairs of shown marks with a true mass among them. The naive rule links the two best marks.",
        "matching",
        {
            "pairs": "Pairs",
            "accuracy": "Accuracy",
            "naive_accuracy": "Naive rule",
            "precision": "Precision",
            "lesions_linked": "Lesions linked",
        },
    ),
    _Layout(
        "BI-RADS and malignancy",
        "Of the masses that were found. The three groups are 2-3, 4 and 5.",
        "birads",
        {
            "masses": "With a category",
            "accuracy_3_groups": "Three groups",
            "majority": "Commonest group",
            "kappa": "Weighted kappa",
            "malignancy_auc": "Malignancy AUC",
        },
    ),
    _Layout(
        "Density",
        "Dense is C or D.",
        "density",
        {
            "images": "Images",
            "accuracy_dense": "Dense or not",
            "majority_dense": "Commoner class",
            "accuracy_4": "A to D",
            "kappa": "Weighted kappa",
        },
    ),
)
_BY_SIZE = _Layout("By mass size", "Shown marks, by the longer side of the true box.", "detection", _FOUND)
_BY_DENSITY = _Layout(
    "By breast density",
    "Shown marks, by the labelled density.",
    "detection",
    _FOUND | {"shown_false_per_image": "False per image"},
)


def tables(record: Json) -> list[TextTable]:
    # A model of an earlier release carries a record without the screening figures.
    layouts = [layout for layout in _BY_GROUP if layout.task in record["overall"]["scores"]]
    filled = [layout.filled(_groups(record, layout.task)) for layout in layouts]
    filled += [_BY_SIZE.filled(record["by_size"].items()), _BY_DENSITY.filled(record["by_density"].items())]
    return [table for table in filled if table.rows]


def scope(record: Json) -> str:
    overall, refused = record["overall"], len(record["not_analysed"])
    return (
        f"{overall['images']} images of {overall['patients']} patients ({', '.join(record['splits'])}). "
        + (f"{refused} could not be analysed, and count as misses. " if refused else "")
    ).strip()


def markdown_tables(record: Json, level: int = 3) -> str:
    """For a model card. `level` is that of each table's heading."""
    parts = [f"{scope(record)} {RANGES}"]
    for table in tables(record):
        rows = [["", *table.columns], ["---", *["---:"] * len(table.columns)]]
        rows += [[_plain(name), *map(str, cells)] for name, cells in table.rows]
        parts += [
            f"{'#' * level} {table.title}",
            table.note,
            "\n".join(f"| {' | '.join(row)} |" for row in rows),
        ]
    return "\n\n".join(parts) + "\n"


def _groups(record: Json, task: str) -> list[tuple[str, Json]]:
    """Leaves out pooled rows that would only repeat another."""
    sets = [
        ("All", record["overall"]),
        *(record["data_sets"].items() if len(record["data_sets"]) > 1 else ()),
    ]
    vendors = [(vendor_label(record, name), group) for name, group in record["vendors"].items()]
    given = [group["scores"][task] for _, group in sets + vendors]
    pooled = [
        (f"All {name}", g) for name, g in record["by_training"].items() if g["scores"][task] not in given
    ]
    return sets + pooled + vendors


def vendor_label(record: Json, name: str) -> str:
    return f"{name} ({'seen' if record['vendors'][name]['seen'] else 'unseen'})"


def _cell(group: Json, task: str, key: str) -> TextCell:
    value, limits = group["scores"][task][key], group["intervals"][task].get(key)
    if value is None:
        return TextCell("–")
    if isinstance(value, int):
        return TextCell(str(value))
    if not limits or limits[0] == limits[1]:  # every draw alike says nothing about the uncertainty
        return TextCell(f"{value:z.2f}")
    return TextCell(
        f"{value:z.2f}", (" to " if limits[0] < -0.005 else "–").join(f"{limit:z.2f}" for limit in limits)
    )


def _plain(name: str) -> str:
    """A user's text stays text in Markdown."""
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(name.split()))
