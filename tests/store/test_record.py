"""A signature stays as it was made. Finding 1 is suggested in LCC and LMLO, and finding 2 in LMLO only."""

import random
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from pydicom import dcmread

from msvcl_app.export.objects import encode_results
from msvcl_app.reading.lesion import Category, Verdict
from msvcl_app.reading.pathology import Proof
from msvcl_app.reading.signed import ReadingState, Snapshot
from msvcl_app.site.data_set import export, site_labels
from msvcl_app.site.drift import drift
from msvcl_app.station import signing
from msvcl_app.station.exporting import key_pictures_of, results_of
from msvcl_app.store import results
from msvcl_app.store.store import store_file
from msvcl_core.errors import UnreadableImage, UserError
from msvcl_core.exam.findings import DensityCategory, FindingKind
from msvcl_core.exam.geometry import Box
from msvcl_core.sources import refused
from reading_room import DISC_BOX, ELSEWHERE, MASSES, MODEL, VIEWS, breast, mass, result_of
from workstations import correct, labels, write_views

RIGHT_MASS = {"RCC": [mass()]}


@pytest.fixture
def exam(tmp_path):
    return write_views(tmp_path / "exam")


def sign_the_mass(reader, folder, **options):
    reader.open(folder, **options).select(1).set_category(Category.C5)
    return reader.sign("5")


def words_in(files):
    (summary,) = (dcmread(BytesIO(data)) for name, data in files.items() if name.startswith("summary"))
    return summary.ImageComments


def report_in(files):
    (report,) = (dcmread(BytesIO(data)) for name, data in files.items() if name.startswith("report"))
    return report


def listed(reader):
    images = reader.session.known_images
    return [
        (one.number, one.verdict, *(images[m.image].label for m in one.marks))
        for one in reader.session.lesions
    ]


@pytest.mark.parametrize("seed", range(4))
def test_nothing_that_happens_after_signing_changes_what_was_signed(reader, tmp_path, seed):
    chance, folder = random.Random(seed), write_views(tmp_path / "0", VIEWS[1:])
    reader.open(folder).session.set_threshold(MODEL, chance.choice([0.2, 0.5, 0.8]))
    reader.select(1).set_category(Category.C5)
    signed = reader.sign("5")
    pictures = key_pictures_of(reader.session)

    def everything():
        return reader.report(), reader.dicom(), labels(), drift(reader.stored())

    before, reopened = everything(), []

    def on_a_file(act):
        return lambda: [act(file) for file in sorted(folder.iterdir()) if chance.random() < 0.6]

    def move():
        nonlocal folder
        folder = folder.rename(folder.with_name(f"{folder.name}0"))

    def browse():
        station = reader.open(folder, masses=chance.choice([MASSES, RIGHT_MASS, {}])).station
        for key in list(station.worklist.by_key):
            station.open_exam(key)
            look_at(station.session)

    def look_at(session):
        if session.result:
            session.set_threshold(session.result.model, chance.choice([0.2, 0.5, 0.8]))
            session.toggle_faint()
            session.note_seen()
        if session.reading.sealed:
            reopened.append(session.reading.outdated)
            assert (signing.report_text(session), key_pictures_of(session)) == (before[0], pictures)
            assert session.reading.outdated or results_of(session).snapshot.lesions == signed.lesions

    def serve():
        session = reader.open(folder).session
        if session and session.result and not session.exam.disputed:
            encode_results(Snapshot.of_model(session.exam, session.result))

    events = [
        move,
        serve,
        on_a_file(lambda file: file.unlink()),
        on_a_file(lambda file: correct(file, ImageLaterality=chance.choice("RL"))),
        on_a_file(lambda file: correct(file, PatientName="OTHER^Name")),
        on_a_file(lambda file: correct(file, PatientBirthDate="19610101", AccessionNumber="9")),
        on_a_file(lambda file: correct(file, breast("R") // 2)),
        lambda: write_views(folder, [chance.choice(VIEWS)]),
        lambda: reader.restart(replace(MODEL, version=chance.choice("123"))),
    ]
    for event in [browse, *chance.sample(events, len(events))]:
        event()
        browse()
        assert reader.stored() == (signed,)
        assert everything() == before
    shutil.rmtree(folder)
    reader.restart()
    assert everything() == before and reopened


def test_a_corrected_side_moves_nothing_until_an_addendum_is_signed(reader, tmp_path):
    folder = write_views(tmp_path / "exam", ["RCC"])
    sign_the_mass(reader, folder, masses=RIGHT_MASS)
    first = report_in(reader.dicom())
    correct(folder / "RCC.dcm", ImageLaterality="L")
    session = reader.open(folder, masses={}).session
    assert (reader.row.state, session.reading.changes.words) == (ReadingState.CHANGED, "RCC is now LCC")
    assert listed(reader) == [(1, "confirmed", "RCC")]
    assert not session.lesions[0].mark_in(reader.image("LCC").id)
    assert "1. Right breast" in signing.report_text(session) and "1. Right breast" in words_in(reader.dicom())
    with pytest.raises(UserError, match="Sign an addendum first"):
        results_of(session)
    signing.start_addendum(session)
    addendum = reader.sign("5", addendum="The side was wrong")
    assert addendum.findings[0].id == reader.stored()[0].findings[0].id
    assert addendum.supersedes == reader.stored()[0].id and reader.row.state is ReadingState.SIGNED
    corrected = encode_results(*results_of(session))
    assert "1. Left breast" in words_in(corrected) and first.SOPInstanceUID in words_in(corrected)


@pytest.mark.parametrize(
    "detail",
    [
        {"PatientName": "OTHER^Name"},
        {"PatientBirthDate": "19610101"},
        {"IssuerOfPatientID": "H"},
        {"PatientID": "9"},
    ],
)
def test_a_corrected_detail_neither_loses_the_report_nor_changes_its_heading(reader, exam, detail):
    sign_the_mass(reader, exam)
    text, first = reader.report(), report_in(reader.dicom())
    for file in exam.iterdir():
        correct(file, **detail)
    session = reader.restart().open(exam).session
    assert (reader.row.state, session.reading.changes.words) == ("changed", "the patient's details differ")
    assert signing.report_text(session) == text
    signing.start_addendum(session)
    reader.sign("5", addendum="Her details were wrong")
    assert ("PATIENT, AS CORRECTED" in reader.report()) == ("IssuerOfPatientID" not in detail)
    ((keyword, value),) = detail.items()
    assert report_in(reader.dicom()).get(keyword) == value
    assert (first.SOPInstanceUID in words_in(reader.dicom())) == (keyword != "PatientID")


def test_an_issuer_on_half_of_the_views_keeps_one_exam_and_its_report(reader, exam):
    sign_the_mass(reader, exam)
    for name in VIEWS[:2]:
        correct(exam / f"{name}.dcm", IssuerOfPatientID="H")
    assert len(reader.open(exam).session.images) == 4 and reader.session.reading.sealed


def test_one_misfiled_image_does_not_take_the_report_to_another_woman(reader, exam):
    sign_the_mass(reader, exam)
    correct(exam / "RCC.dcm", PatientID="2", PatientName="OTHER^Woman")
    rows = reader.open(exam).station.worklist.rows
    assert {row.exam.identity.patient_id: row.state for row in rows} == {"1": "changed", "2": "unread"}


def test_a_renamed_folder_of_pictures_keeps_its_report_and_can_be_exported(reader, tmp_path):
    (folder := tmp_path / "before").mkdir()
    Image.fromarray((breast("L") // 16).astype(np.uint8)).save(folder / "a.png")
    (folder / "images.csv").write_text("path,patient,side,view,row_mm,col_mm\na.png,7,L,CC,0.5,0.5\n")
    sign_the_mass(reader, folder)
    reader.open(folder.rename(tmp_path / "after"))
    assert reader.row.state is ReadingState.SIGNED and listed(reader) == [(1, "confirmed", "LCC")]
    assert export(site_labels(), tmp_path / "out", tmp_path / "out", int).masses == 1


@pytest.mark.parametrize("how_much", ["all", "one pixel"])
def test_no_signed_mark_or_label_lands_on_replaced_pixels(reader, tmp_path, how_much):
    folder = write_views(tmp_path / "exam", ["LCC", "RCC"])
    sign_the_mass(reader, folder)
    pictures, values = key_pictures_of(reader.session), dcmread(folder / "LCC.dcm").pixel_array
    values[0 if how_much == "all" else 70 : 400 if how_much == "all" else 71, 100] += 7
    correct(folder / "LCC.dcm", values)
    session = reader.open(folder, masses={}).session
    reader.wait(lambda: reader.row.state is ReadingState.CHANGED)
    assert session.reading.changes.words == "the pixels of LCC differ"
    assert key_pictures_of(session) == pictures != ()
    exported = export(site_labels(), tmp_path / "out", tmp_path / "out", int)
    assert (exported.images, exported.masses, exported.left_out.total()) == (1, 0, 1)
    for _ in ("signed", "amending"):
        assert not any(lesion.mark_in(reader.image("LCC").id) for lesion in session.lesions)
        if session.reading.sealed:
            signing.start_addendum(session)
    assert "Finding 1 is marked on an image that is not open, or was replaced." in signing.doubts(session)


def test_views_that_arrive_after_signing_are_analysed_and_are_not_called_signed(reader, tmp_path):
    folder = write_views(tmp_path / "exam", ["RCC", "RMLO"])
    reader.open(folder).sign("1")
    session = reader.open(write_views(folder, ["LCC", "LMLO"])).session
    assert (reader.row.state, session.reading.changes.words) == (ReadingState.CHANGED, "LCC, LMLO arrived")
    assert listed(reader)[0] == (1, "suggested", "LCC", "LMLO")
    with pytest.raises(UserError, match="LCC, LMLO arrived"):
        results_of(session)
    assert "cover no image labelled LCC or LMLO" in words_in(reader.dicom())
    assert labels().keys() == {"RCC", "RMLO"}


def test_a_finding_stays_on_its_image_when_another_with_the_same_uid_arrives(reader, tmp_path):
    folder = write_views(tmp_path / "exam", ["LCC"], SOPInstanceUID="1.2.3")
    sign_the_mass(reader, folder)
    reader.open(write_views(folder, ["RCC"], SOPInstanceUID="1.2.3"))
    assert listed(reader) == [(1, "confirmed", "LCC")]
    assert reader.session.reading.changes.words == "RCC arrived"


def test_a_passing_failure_is_no_result_and_unreviewed_marks_stay_in_doubt(reader, exam):
    session = reader.open(exam).session
    reader.sign("1")
    good, store = session.result, reader.station.store.results
    gone = tuple(refused(image, UnreadableImage("The file is gone.")) for image in session.exam.images)
    store.save(session.exam, replace(good, images=gone))
    assert store.load(session.exam, MODEL.version) == good
    assert {view for view, (annotated, _) in labels().items() if annotated} == {"RCC", "RMLO"}


@pytest.mark.parametrize("table", ["results", "signed", "attachments"])
def test_the_store_itself_refuses_to_lose_a_result_or_a_signature(reader, exam, table):
    sign_the_mass(reader, exam)
    with (
        closing(sqlite3.connect(store_file())) as database,
        pytest.raises(sqlite3.Error, match="only ever added"),
    ):
        database.execute(f"DELETE FROM {table}")


def test_browsing_a_signed_exam_makes_no_labels_of_what_was_unseen(reader, exam):
    reader.open(exam, masses={}, look=False).sign("1")
    assert reader.restart().open(exam, masses={}).session.draft.seen
    assert not any(annotated for annotated, _ in labels().values())


def test_a_signed_exam_opens_and_leaves_at_the_threshold_that_it_was_signed_at(reader, exam):
    reader.open(exam).session.set_threshold(MODEL, 0.8)
    sign_the_mass(reader, exam)
    reader.session.set_threshold(MODEL, 0.2)
    assert len(reader.session.lesions) == 3
    session = reader.restart().open(exam).session
    said = words_in(encode_results(*results_of(session)))
    assert len(session.lesions) == 1 and "2. Left" not in said
    assert said.count("threshold") == said.count("threshold 0.80") == 2


def test_pathology_hangs_on_its_finding_and_not_on_the_tissue(reader, exam):
    reader.open(exam).select(1).accept()
    reader.station.editor.draw(reader.image("LCC"), Box(84, 124, 116, 156), FindingKind.CALCIFICATIONS)
    signed = reader.sign("5")
    cancer, specks = signed.findings
    proofs = [(signed.reading, cancer.id, Proof.MALIGNANT), (signed.reading, specks.id, Proof.BENIGN)]
    reader.station.store.readings.save_proofs(proofs)
    signing.start_addendum(reader.session)
    reader.select(3).reject()
    reader.station.editor.draw(reader.image("LCC"), Box(84, 124, 116, 156), FindingKind.MASS)
    reader.sign("5", addendum="It is a second mass")
    assert [(each.lesion, each.proof) for each in labels()["LCC"][1]] == [(1, Proof.MALIGNANT), (4, None)]


def test_the_readers_own_words_reach_dicom_even_without_a_model(reader, tmp_path):
    for patient, masses in (("1", {}), ("2", None)):
        reader.open(write_views(tmp_path / patient, patient=patient), masses=masses)
        reader.sign("5", text="Left: pleomorphic calcifications.\nSegmental.")
        files = encode_results(*results_of(reader.session))
        for said in (words_in(files), report_in(files).ContentSequence[2].ContentSequence[0].TextValue):
            assert "findings: Left: pleomorphic calcifications.\nSegmental." in said
            assert "Tissue diagnosis" in said and "No mass marked" not in said
        assert not any(b"No mass marked" in data for data in files.values())


def test_linking_keeps_the_earlier_number_and_no_other_moves(reader, exam):
    masses = {"LCC": [mass()], "LMLO": [mass(score=0.8)], "RCC": [mass(score=0.7)], "RMLO": []}
    editor = reader.open(exam, masses=masses).station.editor
    editor.draw(reader.image("RMLO"), ELSEWHERE, FindingKind.MASS)
    editor.link(*editor.partners()[0])
    editor = reader.select(2)
    editor.link(*editor.partners()[0])
    assert listed(reader) == [(1, "confirmed", "LCC", "LMLO"), (3, "confirmed", "RCC", "RMLO")]
    editor.undo()
    editor.undo()
    reader.select(2).link(*editor.partners()[0])
    assert [each[:2] for each in listed(reader)] == [(1, "confirmed"), (3, "suggested"), (4, "confirmed")]


def test_drift_counts_an_unlinked_mark_that_nobody_reviewed_as_unreviewed(reader, exam):
    reader.open(exam).select(1).unlink()
    reader.select(1).accept()
    assert drift([reader.sign("5")])[0][3:8] == ["1", "1", "0", "0", "2"]


def test_undo_leads_neither_into_a_discarded_addendum_nor_before_the_signature(reader, exam):
    sign_the_mass(reader, exam)
    signing.start_addendum(reader.session)
    reader.select(2).accept()
    reader.select(2).reject()
    signing.discard_addendum(reader.session)
    signing.start_addendum(reader.session)
    with pytest.raises(UserError, match="nothing to undo"):
        reader.station.editor.undo()
    assert [each.verdict for each in reader.session.lesions] == [Verdict.CONFIRMED, Verdict.SUGGESTED]


def test_a_result_does_not_outlive_the_release_that_made_it_but_a_signed_one_does(reader, exam, monkeypatch):
    signed = sign_the_mass(reader, exam)
    monkeypatch.setattr(results, "release", lambda: "99")
    session = reader.restart().open(exam, masses=None).session
    assert reader.station.store.results.load(session.exam, MODEL.version) is None
    assert session.result == signed.result


def test_a_result_that_arrives_while_the_reader_is_asked_stops_the_signature(reader, exam):
    session = reader.open(exam, masses=None).session
    signing.assess(session, Category.C1)
    signing.conclude(session, replace(session.draft.conclusion, density=DensityCategory.B))
    agreed_to = signing.on_screen(session)
    session.take_result(result_of(session.exam))
    with pytest.raises(UserError, match="changed while you were signing"):
        signing.sign(session, agreed_to)


def test_what_is_sealed_is_the_picture_on_screen_and_not_what_its_file_holds_by_then(reader, exam):
    reader.open(exam).select(1).accept()
    image = reader.image("LCC")
    shown = reader.session.view.decoded(image).pixels.digest
    correct(exam / "LCC.dcm", breast("R"), PatientName="OTHER^Woman")
    assert reader.sign("5").pixel_digests[image.id] == shown
    with pytest.raises(UserError, match="names another patient"):
        reader.dicom()


def test_a_draft_follows_a_corrected_side_and_leaves_replaced_pixels(reader, tmp_path):
    folder = write_views(tmp_path / "exam", ["RCC"])
    reader.open(folder, masses=RIGHT_MASS).select(1).accept()
    correct(folder / "RCC.dcm", ImageLaterality="L")
    (finding,) = reader.open(folder, masses={}).session.lesions
    assert finding.mark_in(reader.image("LCC").id).box == DISC_BOX
    reader.select(1).accept()
    correct(folder / "RCC.dcm", breast("L"))
    session = reader.open(folder, masses={}, look=False).session
    assert not session.lesions[0].mark_in(reader.image("LCC").id) and session.unseen


def test_a_damaged_reading_shuts_only_its_own_exam(reader, exam, tmp_path):
    reader.open(exam).select(1).accept()
    with closing(sqlite3.connect(store_file())) as database, database:
        database.execute("UPDATE readings SET draft = '{', headers = ''")
    worklist = reader.open(write_views(tmp_path / "other", patient="2")).station.worklist
    reader.open(exam, tmp_path / "other", masses=None)
    assert [row.state for row in worklist.rows] == [ReadingState.DAMAGED, ReadingState.UNREAD]
    with pytest.raises(UserError, match="is damaged"):
        reader.station.open_exam(worklist.rows[0].exam.key)
