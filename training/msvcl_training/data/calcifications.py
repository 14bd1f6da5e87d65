"""`calcifications.csv`: one row a group, or with a `verdict` column one row a place that was reviewed."""

from pathlib import Path

from msvcl_core.tables.cells import one_of
from msvcl_core.tables.images import parse_malignant
from msvcl_core.tables.paths import FileFinder
from msvcl_core.tables.sheet import read_sheet
from msvcl_training.data.masses import CORNERS, BoxLabel, box_in
from msvcl_training.data.problems import Place, Problems
from msvcl_training.samples import GroupVerdict, LabelledGroup

_verdict = one_of(
    {
        GroupVerdict.GROUP: "group yes",
        GroupVerdict.NOT_A_GROUP: "notagroup nogroup no",
        GroupVerdict.UNSURE: "unsure",
    },
    "Write group, not a group or unsure.",
)


def read_group_table(table: Path, problems: Problems) -> list[BoxLabel]:
    files, labels, required = FileFinder(table.parent), [], ["path", *CORNERS]
    for row in read_sheet(table, required=required, optional=("pathology", "verdict"), numeric=CORNERS):
        place, box = Place(table, row.number), box_in(row, required)
        malignant, verdict = row.value("pathology", parse_malignant), row.value("verdict", _verdict)
        if box and not row.problems:
            group = LabelledGroup(box=box, malignant=malignant, verdict=verdict)
            labels.append(BoxLabel(place, files.find(row.text("path")), group))
        problems.error(place, *row.problems)
    return labels
