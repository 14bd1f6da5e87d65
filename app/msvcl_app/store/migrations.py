"""Moves the rows of an older format into today's tables."""

import json
from sqlite3 import Connection
from uuid import uuid4

from msvcl_app.reading.signed import ReadingState
from msvcl_app.store.codec import to_json
from msvcl_app.store.errors import DamagedRecord
from msvcl_app.store.format_1 import Json, OldExam
from msvcl_app.store.keys import clues_to, format_1_position_key, headers_key, study_clue
from msvcl_core.errors import UserError
from msvcl_core.home import home


def move_format_1_rows(connection: Connection) -> None:
    """No exam finds its old results again, since another release made them. Readings keep their own."""
    run = connection.execute
    run(
        "INSERT INTO results (files, model, release, result) "
        "SELECT exam, model, 'format 1', result FROM old_results ORDER BY rowid"
    )
    for exam, uid, side, view in run("SELECT * FROM old_positions").fetchall():
        key = format_1_position_key(json.loads(exam)[1], uid)
        run("INSERT OR REPLACE INTO positions VALUES (?, ?, ?)", (key, side, view))
    exams = [exam for (exam,) in run("SELECT exam FROM old_readings ORDER BY rowid")]
    outcomes = _format_1_outcomes() if exams else {}
    for exam in exams:
        row = run("SELECT reading, images FROM old_readings WHERE exam = ?", (exam,)).fetchone()
        sound = "SELECT result FROM old_results WHERE exam = ? AND json_valid(result) ORDER BY rowid"
        try:
            old = OldExam(row[0], row[1], (result for (result,) in run(sound, (exam,))))
            reading = old.reading()
            pathology = old.pathology(outcomes[exam], reading) if exam in outcomes else None
        except (ValueError, LookupError, TypeError, DamagedRecord):
            _keep_damaged(connection, exam, row)
            continue
        images = reading.draft.images
        stored = reading.id, reading.state.value, headers_key(images), to_json(reading.draft)
        run("INSERT INTO readings VALUES (?, 1, ?, ?, ?)", stored)
        for clue in clues_to(images):
            run("INSERT INTO clues VALUES (?, ?)", (clue, reading.id))
        for signed in reading.signed:
            run("INSERT INTO signed VALUES (NULL, ?, ?, ?)", (signed.id, reading.id, to_json(signed)))
        if pathology:
            run("INSERT INTO pathology VALUES (?, ?)", (reading.id, to_json(pathology)))


def _keep_damaged(connection: Connection, exam: str, row: tuple[object, object]) -> None:
    """As it is, and where its exam finds it, so that the exam is refused and never passes for unread."""
    (patient, study), reading = json.loads(exam), uuid4().hex
    kept = json.dumps([exam, *map(str, row)])
    connection.execute(
        "INSERT INTO readings VALUES (?, 1, ?, '', ?)", (reading, ReadingState.DAMAGED.value, kept)
    )
    # The patient is a header's "ID|issuer|birth date", or what a table gave.
    for clue in (study_clue(("", study), patient.partition("|")[0]), study_clue((patient, study), "")):
        connection.execute("INSERT OR IGNORE INTO clues VALUES (?, ?)", (clue, reading))


def _format_1_outcomes() -> Json:
    """The file stays, so that the backup of format 1 is whole."""
    file = home() / "site" / "outcomes.json"
    try:
        return dict(json.loads(file.read_text("utf-8-sig"))["exams"])
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise UserError(
            f"{file} cannot be read, so the readings were not upgraded. Correct it, or move it away."
        ) from error
