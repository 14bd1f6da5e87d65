"""Imports pathology and follow-up from a table."""

from contextlib import closing
from pathlib import Path

from msvcl_app.reading.pathology import Proof, Subject
from msvcl_app.reading.signed import SignedReading
from msvcl_app.site.signed_readings import damage_note, final_readings
from msvcl_app.store.store import Store
from msvcl_core.errors import UserError
from msvcl_core.exam.image import Side
from msvcl_core.tables.cells import one_of, whole
from msvcl_core.tables.sheet import SheetRow, read_sheet

MOST_LISTED = 10

_proof = one_of(
    {Proof.MALIGNANT: "malignant m cancer", Proof.BENIGN: "benign b nocancer"}, "Write benign or malignant."
)
_side = one_of({Side.LEFT: "l left lt", Side.RIGHT: "r right rt"}, "Write L or R.")


def import_outcomes(table: Path) -> int:
    """All rows are taken, or none. Returns their number."""
    rows = read_sheet(table, required=["accession", "outcome"], optional=["finding", "side"], numeric=[])
    by_accession: dict[str, list[SignedReading]] = {}
    for signed, _ in final_readings():
        by_accession.setdefault(_accession(signed.images[0].identity.accession), []).append(signed)
    said: dict[tuple[str, Subject], Proof] = {}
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
            earlier = said.setdefault((exams[0].reading, subject), proof)
            if earlier is not proof:
                row.problems.append("An earlier row gives it the other outcome.")
    if problems := [f"Row {row.number}: {problem}" for row in rows for problem in row.problems]:
        more = [f"… and {len(problems) - MOST_LISTED} more."] if len(problems) > MOST_LISTED else []
        raise UserError(
            "\n".join(
                [f"Nothing was imported. Correct {table}:", *problems[:MOST_LISTED], *more, damage_note()]
            ).strip()
        )
    with closing(Store()) as store:
        store.readings.save_proofs((*key, proof) for key, proof in said.items())
    return len(rows)


def _accession(text: str) -> str:
    """A spreadsheet drops leading zeros."""
    return whole(text).casefold().lstrip("0")


def _subject(row: SheetRow, signed: SignedReading, side: Side | None) -> Subject | None:
    number = whole(row.text("finding"))
    if not number:
        if side is None:
            row.problems.append("Give the finding's number from the report, or the side of a follow-up.")
        return side
    lesion = next((one for one in signed.findings if str(one.number) == number), None)
    if lesion is None:
        row.problems.append(f"That reading has no confirmed finding {number}.")
    elif side and side not in {image.side for image in signed.images if lesion.mark_in(image.id)}:
        row.problems.append(f"Finding {number} is not on that side.")
    return lesion.id if lesion else None
