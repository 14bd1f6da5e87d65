"""What pathology and follow-up showed, after a reading was signed."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from pathlib import Path

from filelock import FileLock

from msvcl_app.durable import Stored, make_folder
from msvcl_app.reading.values import Lesion, Mark
from msvcl_app.site.finished import Finished
from msvcl_app.site.folders import site_folder
from msvcl_app.store.database import ExamKey, key_text
from msvcl_core.errors import UserError
from msvcl_core.exam.image import Side
from msvcl_core.records import Record
from msvcl_core.tables.cells import one_of, whole
from msvcl_core.tables.sheet import SheetRow, read_sheet

SAME_LESION_IOU = 0.2
MOST_LISTED = 10


class Proof(StrEnum):
    BENIGN = "benign"
    MALIGNANT = "malignant"


class ExamOutcome(Record):
    # By mark and not by number, since an addendum can give a number to another finding.
    findings: tuple[tuple[Mark, Proof], ...] = ()
    breasts: dict[Side, Proof] = {}  # malignant: a cancer turned up there

    def of(self, lesion: Lesion) -> Proof | None:
        return next((proof for mark, proof in self.findings if _is_of(mark, lesion)), None)

    def with_finding(self, lesion: Lesion, proof: Proof | None) -> "ExamOutcome":
        others = [known for known in self.findings if not _is_of(known[0], lesion)]
        own = [(mark, proof) for mark in lesion.marks if proof]
        return self.model_copy(update={"findings": (*others, *own)})

    def with_breast(self, side: Side, proof: Proof | None) -> "ExamOutcome":
        breasts = {**self.breasts, side: proof}
        return self.model_copy(update={"breasts": {key: value for key, value in breasts.items() if value}})


def _is_of(mark: Mark, lesion: Lesion) -> bool:
    own = lesion.mark_in(mark.image)
    return own is not None and own.box.iou(mark.box) > SAME_LESION_IOU


class Outcomes(Stored):
    exams: dict[str, ExamOutcome] = {}

    def of(self, key: ExamKey) -> ExamOutcome:
        return self.exams.get(key_text(key), ExamOutcome())


def load_outcomes() -> Outcomes:
    return Outcomes.load(site_folder() / "outcomes.json")


def save_outcomes(changed: Mapping[ExamKey, ExamOutcome]) -> None:
    make_folder(site_folder())
    with FileLock(site_folder() / "outcomes.lock"):
        exams = load_outcomes().exams | {key_text(key): outcome for key, outcome in changed.items()}
        Outcomes(exams=exams).save(site_folder() / "outcomes.json")


_proof = one_of(
    {Proof.MALIGNANT: "malignant m cancer", Proof.BENIGN: "benign b nocancer"}, "Write benign or malignant."
)
_side = one_of({Side.LEFT: "l left lt", Side.RIGHT: "r right rt"}, "Write L or R.")


def import_outcomes(table: Path, readings: Iterable[Finished]) -> int:
    """All rows are taken, or none. Returns their number."""
    rows = read_sheet(table, required=["accession", "outcome"], optional=["finding", "side"], numeric=[])
    by_accession: dict[str, list[Finished]] = {}
    for one in readings:
        by_accession.setdefault(_accession(one.exam.identity.accession), []).append(one)
    known, changed = load_outcomes(), dict[ExamKey, ExamOutcome]()
    said: dict[object, Proof] = {}
    for row in rows:
        proof, side = row.value("outcome", _proof), row.value("side", _side)
        accession = row.text("accession")
        exams = by_accession.get(_accession(accession), []) if _accession(accession) else []
        if not exams:
            row.problems.append(f"No signed reading has accession {accession!r}. Correct or delete the row.")
        elif len(exams) > 1:
            row.problems.append(f"{len(exams)} readings share {accession!r}. Enter this outcome in its exam.")
        elif not row.text("outcome"):
            row.problems.append("outcome is empty. Write benign or malignant, or delete the row.")
        elif proof and not row.problems and (subject := _subject(row, exams[0], side)):
            key = exams[0].exam.key
            if said.setdefault((key, subject), proof) is not proof:
                row.problems.append("An earlier row gives it the other outcome.")
            now = changed.get(key, known.of(key))
            changed[key] = (
                now.with_breast(subject, proof)
                if isinstance(subject, Side)
                else now.with_finding(subject, proof)
            )
    if problems := [f"Row {row.number}: {problem}" for row in rows for problem in row.problems]:
        more = [f"… and {len(problems) - MOST_LISTED} more."] if len(problems) > MOST_LISTED else []
        raise UserError(
            "\n".join([f"Nothing was imported. Correct {table}:", *problems[:MOST_LISTED], *more])
        )
    save_outcomes(changed)
    return len(rows)


def _accession(text: str) -> str:
    """A spreadsheet drops leading zeros."""
    return whole(text).casefold().lstrip("0")


def _subject(row: SheetRow, finished: Finished, side: Side | None) -> Lesion | Side | None:
    number = whole(row.text("finding"))
    if not number:
        if side is None:
            row.problems.append("Give the finding's number from the report, or the side of a follow-up.")
        return side
    lesion = next((one for one in finished.reading.confirmed if str(one.number) == number), None)
    if lesion is None:
        row.problems.append(f"That reading has no confirmed finding {number}.")
    elif side and side not in {image.side for image in finished.exam.images if lesion.mark_in(image.uid)}:
        row.problems.append(f"Finding {number} is not on that side.")
    return lesion
