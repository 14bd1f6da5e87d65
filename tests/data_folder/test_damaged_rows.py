import sqlite3
from contextlib import closing, suppress

import pytest

from msvcl_app.reading.pathology import Proof
from msvcl_app.reading.signed import ReadingState
from msvcl_app.site.data_set import site_labels
from msvcl_app.store.store import store_file
from msvcl_core.errors import UserError
from msvcl_core.exam.image import Side, View
from workstations import Headless, write_views


def rows_of(database):
    tables = database.execute(
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    )
    return {
        table: database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
        for (table,) in tables.fetchall()
    }


@pytest.mark.parametrize("junk", ["'{'", "CAST(x'ff00' AS TEXT)", "NULL"])
def test_damage_to_any_column_of_one_exam_leaves_the_others_readable(tmp_path, junk):
    first, second = (write_views(tmp_path / "all" / name, ["LCC"], patient=name) for name in "12")
    with closing(Headless(tmp_path / "model")) as reader, closing(sqlite3.connect(":memory:")) as sound:
        reader.open(first).station.place(reader.image("LCC"), Side.LEFT, View.CC)
        reader.open(first).select(1).accept()
        signed = reader.sign("4")
        reader.station.store.readings.save_proofs([(reader.session.reading.id, Side.LEFT, Proof.BENIGN)])
        with closing(sqlite3.connect(store_file(), isolation_level=None)) as database:
            first_rows = {table for table, count in rows_of(database).items() if count} - {
                "clues",
                "listings",
            }
            assert first_rows >= {"results", "readings", "signed", "attachments", "pathology", "positions"}
            reader.open(second, masses={}).sign("1")
            for (trigger,) in database.execute(
                "SELECT name FROM sqlite_master WHERE type = 'trigger'"
            ).fetchall():
                database.execute(f"DROP TRIGGER {trigger}")
            database.backup(sound)
            columns = [
                (t, c)
                for t in sorted(first_rows)
                for _, c, _, _, _, key in database.execute(f"PRAGMA table_info({t})")
                if not key
            ]
            for table, column in columns:
                sound.backup(database)
                database.execute(
                    f"UPDATE {table} SET {column} = {junk} WHERE rowid = (SELECT min(rowid) FROM {table})"
                )
                station = reader.open(tmp_path / "all", masses=None, look=False).station
                rows = {row.exam.identity.patient_id: row for row in station.worklist.rows}
                assert (
                    rows["1"].state is not ReadingState.UNREAD and rows["2"].state is ReadingState.SIGNED
                ), (table, column)
                with suppress(UserError):
                    station.open_exam(rows["1"].exam.key)
                    station.store.readings.attachments(signed)
                    station.session.note_seen()
                station.open_exam(rows["2"].exam.key)
                assert "2" in {each.image.identity.patient_id for each in site_labels()}, (table, column)
