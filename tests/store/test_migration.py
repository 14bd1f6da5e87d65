"""A data folder that commit 4c81691 wrote opens whole. `write_format_1.py` made it."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from io import BytesIO
from pathlib import Path

import pytest
from pydicom import dcmread

from dicom_files import save
from msvcl_app.export.objects import encode_results
from msvcl_app.pacs.config import load_network
from msvcl_app.pacs.outbox import Outbox
from msvcl_app.reading.analysis_state import AnalysisState
from msvcl_app.reading.signed import ReadingState
from msvcl_app.settings import Settings, settings_file
from msvcl_app.site.data_set import export, site_labels
from msvcl_app.site.drift import drift
from msvcl_app.site.library import verified
from msvcl_app.site.signed_readings import damage_note, final_readings
from msvcl_app.station import signing
from msvcl_app.station.exporting import key_pictures_of, results_of
from msvcl_app.store.backups import backups
from msvcl_app.store.codec import to_json
from msvcl_app.store.store import Store, store_file
from msvcl_core.errors import UserError
from msvcl_core.exam.grouping import group_exams
from msvcl_core.home import active_model
from msvcl_core.sources import read_entry
from reading_room import view
from workstations import correct, write_views

WRITTEN_IN = "/tmp/msvcl-format-1"


def query(file, statement, *values):
    with closing(sqlite3.connect(file)) as database, database:
        return database.execute(statement, values).fetchall()


@pytest.fixture(autouse=True)
def said(tmp_path, home):
    """What that commit said of its readings. The paths in them are made this test's."""
    shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), tmp_path)
    for place in ("exams/table/a.png", "exams/table", "exams"):
        move = f"{WRITTEN_IN}/{place}", json.dumps(str(tmp_path / place))[1:-1]
        for table, columns in {
            "readings": ("exam", "reading", "images"),
            "results": ("exam", "result"),
        }.items():
            for column in columns:
                query(store_file(), f"UPDATE {table} SET {column} = replace({column}, ?, ?)", *move)
    return json.loads((tmp_path / "said.json").read_text())


@pytest.fixture
def reopened(said, reader, tmp_path):
    return lambda name: reader.open(tmp_path / "exams" / name, masses=None, look=False).session


def test_every_exam_has_the_state_and_the_report_that_it_had(said, reopened, reader):
    for name, then in said["exams"].items():
        session = reopened(name)
        assert (name, reader.row.state, signing.report_text(session)) == (name, then["state"], then["report"])
        assert all(mark.image in session.images for lesion in session.lesions for mark in lesion.marks)


def test_labels_pathology_and_drift_are_as_they_were(said, tmp_path):
    now = [
        [
            each.image.path.parent.name,
            each.image.label,
            each.annotated,
            [[*mass.box, mass.lesion, mass.category, mass.proof] for mass in each.masses],
        ]
        for each in site_labels()
    ]
    assert sorted(now) == said["labels"]
    assert drift(signed for signed, _ in final_readings()) == said["drift"]
    signed, pathology = next(final_readings())
    assert [pathology.lesions[each.id] for each in signed.findings] == ["malignant", "benign"]
    assert pathology.breasts == {"R": "benign"}
    assert export(site_labels(), tmp_path / "out", tmp_path / "out", int).masses


def test_the_rest_of_the_folder_opens(home):
    Store().close()
    settings = Settings.load(settings_file())
    assert (settings.reader, settings.linked) == ("AB", False)
    assert [node.ae_title for node in load_network().nodes] == ["ARCHIVE"]
    (parcel,) = Outbox().parcels()
    assert parcel.node == "Archive" and len(list((home / "outbox" / parcel.key).glob("*.dcm"))) == 3
    assert verified(active_model()).name == "known"
    assert query(store_file(), "SELECT count(*) FROM results") == [(8,)]


def test_an_old_signature_is_exported_from_its_files_and_cites_its_old_export(reopened, home):
    (old,) = map(dcmread, home.glob("outbox/*/report-*.dcm"))
    session = reopened("signed")
    assert set(session.reading.sealed.pixel_digests.values()) == {None}
    assert [(each.finding, each.view) for each in key_pictures_of(session)] == [
        (1, "LCC"),
        (1, "LMLO"),
        (3, "LCC"),
    ]
    summary = dcmread(BytesIO(list(encode_results(*results_of(session)).values())[-1]))
    assert old.SOPInstanceUID in summary.ImageComments and "Signed by AB" in summary.ImageComments


def test_unfinished_readings_go_on(reopened, reader):
    session = reopened("unfinished")
    assert [(each.number, each.verdict, each.score) for each in session.lesions] == [
        (1, "confirmed", 0.9),
        (2, "confirmed", None),  # it had been dragged to other tissue
        (3, "suggested", 0.6),
    ]
    assert "Half a sentence" in reader.sign("4").report
    session = reopened("amending")
    signing.discard_addendum(session)
    assert session.reading.state is ReadingState.SIGNED and not session.draft.findings
    first, second = reopened("amended").reading.signed
    assert second.supersedes == first.id and second.findings[0].id == first.touched[0].id


def test_old_signed_rows_show_the_result_that_they_were_signed_with(reader, tmp_path):
    station = reader.station
    station.add(station.store.headers.scan(tmp_path / "exams" / "signed"))
    assert [row.summary.state for row in station.worklist.rows] == [AnalysisState.MARKED]


def test_received_files_are_read_anew_so_that_the_newest_copy_wins(home):
    old, new = (save(view("LCC", PatientName=name), home / "received" / "a" / f"{name}.dcm") for name in "AB")
    correct(new, SOPInstanceUID=dcmread(old).SOPInstanceUID)
    os.utime(old, (1, 1))
    for file in (old, new):
        header = json.loads(to_json(read_entry(file)))
        for later in ("id", "syntax", "pixel_sample", "cut_off", "written_ns"):
            del header[later]
        query(store_file(), "INSERT INTO received VALUES (NULL, ?, ?)", os.fsencode(file), json.dumps(header))
    with closing(Store()) as store:
        store.received.match_files(lambda: True)
        (exam,) = group_exams(store.received.images_in(old.parent))
    assert (exam.identity.name, len(exam.images), len(exam.corrections)) == ("B", 1, 1)


def test_an_old_signature_follows_moved_files_and_notices_a_correction(reopened, reader, tmp_path):
    (tmp_path / "exams" / "signed").rename(tmp_path / "exams" / "moved")
    assert len(key_pictures_of(reopened("moved"))) == 3
    for file in (tmp_path / "exams" / "moved").iterdir():
        correct(file, PatientName="OTHER^Name")
    assert reopened("moved").reading.changes.words == "the patient's details differ"


def test_an_old_signature_stays_off_another_womans_images_with_the_same_uids(reader, tmp_path):
    fields = {"SOPInstanceUID": "1.2.3", "PatientName": "OTHER^Woman", "AccessionNumber": "B7"}
    reader.open(write_views(tmp_path / "other", ["RCC", "LCC"], patient="5", **fields), masses=None)
    assert reader.row.state is ReadingState.UNREAD and not reader.session.lesions


def test_a_copy_is_kept_and_a_failed_upgrade_changes_nothing(home):
    outcomes, rows = home / "site" / "outcomes.json", query(store_file(), "SELECT * FROM readings")
    whole = outcomes.read_bytes()
    outcomes.write_bytes(whole[:50])
    with pytest.raises(UserError, match="were not upgraded"):
        Store()
    assert query(store_file(), "SELECT * FROM readings") == rows
    outcomes.write_bytes(whole)
    Store().close()
    assert query(store_file(), "PRAGMA user_version") == [(2,)]
    assert query(backups(store_file())[0].file, "SELECT * FROM readings") == rows


def test_a_damaged_old_reading_is_kept_and_never_passes_for_unread(tmp_path, request):
    query(store_file(), "UPDATE readings SET reading = substr(reading, 1, 300) WHERE state = 'started'")
    reader = request.getfixturevalue("reader").open(tmp_path / "exams" / "unfinished", masses=None)
    assert [row.state for row in reader.station.worklist.rows] == [ReadingState.DAMAGED]
    assert len(list(final_readings())) == 5
    assert damage_note().startswith("1 damaged reading")
