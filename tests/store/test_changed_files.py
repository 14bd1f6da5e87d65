"""Exams that are split, joined or opened in part after they were read."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from msvcl_app.reading.analysis_state import AnalysisState
from msvcl_app.reading.lesion import Category
from msvcl_app.reading.pathology import Proof
from msvcl_app.reading.signed import ReadingState
from msvcl_app.site.case_counts import count_cases
from msvcl_app.site.data_set import export, site_labels
from msvcl_app.station import signing
from msvcl_app.station.exporting import results_of
from msvcl_app.store import results
from msvcl_app.store.store import store_file
from msvcl_core.errors import UserError
from msvcl_core.exam.findings import Band
from reading_room import MODEL, mass
from workstations import correct, labels, write_views

RIGHT, LEFT = ["RCC", "RMLO"], ["LCC", "LMLO"]


@pytest.fixture
def exam(tmp_path):
    return write_views(tmp_path / "exam")


def sign_the_mass(reader, folder):
    reader.open(folder).select(1).set_category(Category.C5)
    return reader.sign("5")


def states(reader):
    return {row.exam.identity.patient_id: row.state for row in reader.station.worklist.rows}


def test_a_report_asks_for_an_addendum_when_one_of_its_images_goes_to_another_woman(reader, exam):
    sign_the_mass(reader, exam)
    correct(exam / "LCC.dcm", PatientID="2", PatientName="OTHER^Woman")
    assert states(reader.open(exam)) == {"1": ReadingState.CHANGED, "2": ReadingState.UNREAD}
    (hers,) = (row for row in reader.station.worklist.rows if row.state is ReadingState.CHANGED)
    reader.station.open_exam(hers.exam.key)
    with pytest.raises(UserError, match="LCC may now be filed under another patient"):
        results_of(reader.session)


def test_two_women_never_share_one_reading(reader, exam):
    reader.open(exam).select(1).accept()
    for name in (*LEFT, "RMLO"):
        correct(exam / f"{name}.dcm", PatientID="2", PatientName="OTHER^Woman")
    assert states(reader.open(exam, look=False)) == {"1": ReadingState.UNREAD, "2": ReadingState.STARTED}


@pytest.mark.parametrize("left_is_signed", [True, False])
def test_joining_two_halves_of_an_exam_hides_the_reading_of_neither(reader, tmp_path, left_is_signed):
    left = write_views(tmp_path / "left", LEFT, PatientName="TSET^Number 1")
    reader.open(left).select(1).set_category(Category.C5)
    if left_is_signed:
        reader.sign("5")
    negative = reader.open(write_views(tmp_path / "right", RIGHT)).sign("1")
    for file in left.iterdir():
        correct(file, PatientName="TEST^Number 1")
    session = reader.open(left, tmp_path / "right").session
    assert (reader.row.state, session.reading.sealed) == (ReadingState.CHANGED, negative)
    other = signing.other_reports(session)
    assert "1. Left breast: mass" in other and ("Signed by AB" in other) == left_is_signed
    signing.start_addendum(session)
    assert any("another reading" in doubt for doubt in signing.doubts(session))


def test_a_finding_is_never_signed_without_its_side(reader, exam):
    sign_the_mass(reader, exam)
    session = reader.open(exam / "RCC.dcm", exam / "RMLO.dcm").session
    signing.start_addendum(session)
    with pytest.raises(UserError, match="Finding 1 is marked only on"):
        reader.sign("5", addendum="A typing error")
    session = reader.open(exam / "LCC.dcm").session
    assert any("RCC, RMLO, LMLO" in doubt and "will not cover" in doubt for doubt in signing.doubts(session))
    assert "1. Left breast" in reader.open(exam).sign("5").report


def test_linking_two_signed_findings_keeps_the_cancer(reader, exam):
    reader.open(exam, masses={"LCC": [mass()], "LMLO": [mass(score=0.8)]}).select(1).accept()
    reader.select(2).accept()
    signed = reader.sign("5")
    reader.station.store.readings.save_proofs([(signed.reading, signed.findings[1].id, Proof.MALIGNANT)])
    signing.start_addendum(reader.session)
    editor = reader.select(1)
    editor.link(*editor.partners()[0])
    reader.sign("5", addendum="They are one mass")
    assert [each.proof for view in LEFT for each in labels()[view][1]] == [Proof.MALIGNANT] * 2


def test_a_proven_cancer_that_an_addendum_drops_leaves_no_mass_free_image(reader, exam):
    reader.open(exam).select(2).reject()
    reader.select(1).accept()
    signed = reader.sign("5")
    reader.station.store.readings.save_proofs([(signed.reading, signed.findings[0].id, Proof.MALIGNANT)])
    signing.start_addendum(reader.session)
    reader.select(1).reject()
    assert any("Finding 1 has pathology" in doubt for doubt in signing.doubts(reader.session))
    reader.sign("2", addendum="A slip")
    assert not any(annotated for annotated, _ in labels().values())


def test_a_signed_row_keeps_its_band_after_an_upgrade_and_under_another_model(reader, exam, monkeypatch):
    sign_the_mass(reader, exam)
    monkeypatch.setattr(results, "release", lambda: "99")
    station = reader.restart(replace(MODEL, version="2")).station
    station.add(station.store.headers.scan(exam))
    for _ in ("listed", "under a third model"):
        (row,) = station.worklist.rows
        assert (row.summary.state, row.summary.band) == (AnalysisState.MARKED, Band.HIGH)
        station.worklist.use_model("3")


@pytest.mark.parametrize(
    "damage", ["INSERT INTO pathology SELECT id, '{' FROM readings", "UPDATE readings SET state = 7"]
)
def test_a_training_export_says_that_it_left_a_damaged_reading_out(reader, exam, tmp_path, damage):
    sign_the_mass(reader, exam)
    with closing(sqlite3.connect(store_file())) as database, database:
        database.execute(damage)
    said = "1 damaged reading left out"
    with pytest.raises(UserError, match=said):
        export(site_labels(), tmp_path / "out", tmp_path / "out", int)
    sign_the_mass(reader, write_views(tmp_path / "other", patient="2"))
    assert said in str(export(site_labels(), tmp_path / "out", tmp_path / "out", int))
    assert said in count_cases(site_labels()).advice


def test_a_comparison_does_not_follow_an_exam_to_another_patient(reader, exam):
    session = reader.open(exam).session
    session.reading.save(replace(session.draft, compared=frozenset({"2020-01-01"})))
    assert "COMPARISON\n2020-01-01" in reader.sign("1").report
    for file in exam.iterdir():
        correct(file, PatientID="2")
    signing.start_addendum(reader.open(exam).session)
    assert "COMPARISON\nNone." in reader.sign("1", addendum="It was misfiled").report
