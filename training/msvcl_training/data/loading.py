"""From the paths that a user gives to checked samples."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msvcl_core.errors import UserError
from msvcl_core.splits import Split
from msvcl_training.data import checks
from msvcl_training.data.boxes import attach_boxes
from msvcl_training.data.entries import Entries
from msvcl_training.data.files import sort_files
from msvcl_training.data.patients import identify_patients
from msvcl_training.data.problems import Place, Problems
from msvcl_training.data.splits import assign_splits
from msvcl_training.samples import Sample

MOST_LISTED = 20


@dataclass(frozen=True)
class Data:
    samples: list[Sample]
    refused: list[Sample]  # labelled, but not for the model: never trained on, and misses in an evaluation
    problems: Problems

    def checked(self) -> "Data":
        errors = self.problems.errors
        if not errors:
            return self
        lines = [f"  {problem}" for problem in errors[:MOST_LISTED]]
        if len(errors) > MOST_LISTED:
            lines.append(f"  ... and {len(errors) - MOST_LISTED} more. `msvcl-train check` lists them all.")
        raise UserError("\n".join(["The data needs correcting:", *lines]))


def read_data(paths: Iterable[Path]) -> Data:
    """Reads tables and headers, and no pixels. What is wrong is returned, not raised."""
    paths, problems = [Path(path) for path in paths], Problems()
    files = sort_files(paths, problems)
    gathered = Entries(problems)
    for table in files.tables.values():
        gathered.add_table(table)
    gathered.add_loose(files)
    attach_boxes(files.boxes.values(), gathered, problems)

    identify_patients(gathered.found(), problems)
    entries = checks.without_duplicates(gathered.found(), problems)
    usable = {entry: checks.check_image(entry, problems) for entry in entries}
    assign_splits(entries, problems)
    checks.check_lesions(entries, problems)
    checks.check_coverage(entries, problems)
    if not any(usable.values()) and not problems.errors:
        for path in paths:
            problems.error(Place(path), "It holds no usable mammogram. Give DICOM files or an images.csv.")
    return Data(
        samples=[entry.sample() for entry in entries if usable[entry]],
        refused=[entry.sample() for entry in entries if entry.labelled and not usable[entry]],
        problems=problems,
    )


def load_samples(paths: Iterable[Path]) -> list[Sample]:
    """Raises UserError, with each problem's file and row, unless the data is sound."""
    return read_data(paths).checked().samples


def report_only(paths: Sequence[Path], trained_on: Sequence[Sample]) -> list[Sample]:
    """Data that nothing is trained on, so its training split is as good as its test split."""
    samples = _apart_from(paths, trained_on)
    return [replace(one, split=Split.TEST) if one.split is Split.TRAIN else one for one in samples]


def calibration_only(paths: Sequence[Path], trained_on: Sequence[Sample]) -> list[Sample]:
    """Data that sets scores and thresholds, and never reaches a network's weights."""
    samples = _apart_from(paths, trained_on)
    return [replace(one, split=Split.VAL) for one in samples if one.split is not Split.TEST]


def _apart_from(paths: Sequence[Path], trained_on: Sequence[Sample]) -> list[Sample]:
    samples = load_samples(paths) if paths else []

    def identities(sample: Sample) -> set[object]:
        image = sample.image
        return {image.uid, image.path.resolve(), image.identity.patient_id or image.uid}

    known = set().union(*map(identities, trained_on))
    for sample in samples:
        if identities(sample) & known:
            raise UserError(
                f"{sample.image.path} or its patient is in the run's data too. Give it only once."
            )
    return samples
