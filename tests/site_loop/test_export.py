"""In each exam, finding 1 is suggested in LCC and LMLO, and finding 2 in LMLO only."""

from dataclasses import replace
from itertools import count, product

import numpy as np
import pytest
from PIL import Image

from dicom_files import save
from msvcl_app.site.data_set import export, site_labels, with_unlabelled
from msvcl_app.site.pictures import upright_box, write_picture
from msvcl_core.exam.findings import FindingKind
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.image import Orientation
from msvcl_core.sources import read_header
from msvcl_training.data.loading import load_samples
from reading_room import DISC_BOX, ELSEWHERE, TISSUE, VIEWS, bounds, breast, store_results, view
from site_room import rows

REVIEWED = ("J", "B", "C", "J", "X")  # finding 1 as 4C, and 2 rejected


SERIAL = count(1)


def write_exam(folder, names=VIEWS, **fields):
    """No two pictures are alike."""
    for name in names:
        values = breast(name[0])
        values[200, 160] = TISSUE + next(SERIAL)
        save(view(name, values=values, **fields), folder / f"{name}.dcm")
    return folder


def read(room, folder, *keys, assessment="5", **fields):
    room.open(store_results(write_exam(folder, AccessionNumber="00417", **fields)))
    room.sign(*keys, assessment=assessment)


def annotated(images):
    return {row["side"] + row["view"] for row in images if row["annotated"] == "yes"}


def test_a_signed_reading_becomes_a_data_set_that_training_loads(room, tmp_path):
    read(room, tmp_path / "exam", *REVIEWED)
    images, _ = room.export(tmp_path / "out")
    samples = {sample.image.label: sample for sample in load_samples([tmp_path / "out"])}
    assert all(sample.annotated and sample.density == "B" for sample in samples.values())
    assert {name: [(m.box, m.birads) for m in sample.masses] for name, sample in samples.items()} == {
        "RCC": [],
        "RMLO": [],
        "LCC": [(DISC_BOX, "4C")],
        "LMLO": [(DISC_BOX, "4C")],
    }
    assert samples["LCC"].lesions == samples["LMLO"].lesions != set()
    assert {row["reading"] for row in images} == {"aided"}


@pytest.mark.parametrize(
    ("keys", "assessment", "boxes", "sure"),
    [
        (("J", "B", "C"), "5", 2, {"RCC", "RMLO", "LCC"}),  # 2 is unreviewed
        ((), "1", 0, {"RCC", "RMLO"}),  # both are
        (("J", "X", "J", "B", "C"), "5", 1, {"RCC", "RMLO", "LMLO"}),  # a mass marked in one view only
        (("J", "X", "J", "X"), "5", 0, set()),  # suspicious, but nothing says where
        (("J", "X", "J", "X"), "1", 0, {"RCC", "RMLO", "LCC", "LMLO"}),
    ],
)
def test_an_image_in_doubt_is_never_called_annotated(room, tmp_path, keys, assessment, boxes, sure):
    read(room, tmp_path / "exam", *keys, assessment=assessment)
    images, masses = room.export(tmp_path / "out")
    assert (len(masses), annotated(images)) == (boxes, sure)


def test_an_image_that_was_sent_twice_is_exported_once(room, tmp_path):
    for patient in "12":
        save(view("LCC", patient), tmp_path / patient / "image.dcm")
        room.open(store_results(tmp_path / patient)).sign()
    room.export(tmp_path / "out")
    assert "1 image left out: It is a copy" in room.words()
    assert len(load_samples([tmp_path / "out"])) == 1


def test_an_unsigned_reading_is_not_exported(room, tmp_path):
    room.open(store_results(write_exam(tmp_path / "exam"))).press(*REVIEWED)
    (tmp_path / "out").mkdir()
    dialog = room.show("site.export")
    assert "No reading is signed" in room.choose(dialog, "Choose an empty folder…", tmp_path / "out")
    assert "not empty" in room.choose(dialog, "Choose an empty folder…", tmp_path / "exam")


def test_nothing_that_identifies_leaves(room, tmp_path):
    labelled = breast("L")
    labelled[10:22, 240:310:3] = 4095
    folder = tmp_path / "Number 7734"
    save(view("LCC", patient="7734", values=labelled), folder / "cc.dcm")
    save(view("LMLO", patient="7734", BurnedInAnnotation="YES"), folder / "mlo.dcm")
    room.open(store_results(folder)).sign(*REVIEWED)
    (image,), _ = room.export(tmp_path / "out")
    picture = Image.open(tmp_path / "out" / image["path"])
    assert not picture.info
    assert np.ptp(np.array(picture)[:, 235:]) == 0
    assert np.array(picture)[200, 100] > 0
    tables = "".join(file.read_text() for file in (tmp_path / "out").glob("*.csv"))
    assert not any(secret in tables for secret in ("7734", "TEST", "Number", "2024", "1960"))


def test_a_patient_keeps_her_pseudonym_and_split_in_later_exports_and_unlabelled_folders(room, tmp_path):
    read(room, tmp_path / "exam", *REVIEWED)
    first, _ = room.export(tmp_path / "first")
    write_exam(tmp_path / "more" / "later", ["LCC"], date="20250101", PatientBirthDate="")
    write_exam(tmp_path / "more" / "other", ["LCC"], patient="2")
    folders = [tmp_path / "more", tmp_path / "exam"]
    export(with_unlabelled(site_labels(), folders), tmp_path / "second", tmp_path / "pictures", int)
    lines = (tmp_path / "second/images.csv").read_text().splitlines()[1:]
    hers = [line for line in lines if first[0]["patient"] in line]
    assert (len(lines), len(hers)) == (6, 5)
    assert all(f",{first[0]['split']}," in line for line in hers)


@pytest.mark.parametrize("turn", list(product([False, True], repeat=3)))
def test_boxes_turn_with_their_picture(tmp_path, turn):
    stored, box = breast("L"), DISC_BOX
    if turn[0]:
        stored, box = np.ascontiguousarray(stored.T), Box(box.y0, box.x0, box.y1, box.x1)
    save(view("LCC", values=stored), tmp_path / "image.dcm")
    image = replace(read_header(tmp_path / "image.dcm"), orientation=Orientation(*turn))
    write_picture(image, tmp_path / "image.png")
    greys = np.array(Image.open(tmp_path / "image.png"))
    assert bounds(greys == greys.max()) == upright_box(image, box)


def test_outcomes_can_be_entered(room, tmp_path):
    read(room, tmp_path / "exam", *REVIEWED)
    dialog = room.show("site.outcomes")
    (finding,) = dialog.findings.values()
    finding.setCurrentText("Malignant")
    dialog.breasts["R"].setCurrentText("Cancer found later")
    room.click("Save", dialog)
    images, masses = room.export(tmp_path / "out")
    assert [row["pathology"] for row in masses] == ["malignant"] * 2
    assert annotated(images) == {"LCC", "LMLO"}  # the right breast hid a cancer


@pytest.mark.parametrize(("assessment", "pathology"), [("3", "benign"), ("5", "")])
def test_a_clear_follow_up_does_not_make_a_suspicious_mass_benign(room, tmp_path, assessment, pathology):
    read(room, tmp_path / "exam", "J", "B", assessment, assessment=assessment)
    dialog = room.show("site.outcomes")
    dialog.breasts["L"].setCurrentText("No cancer at follow-up")
    room.click("Save", dialog)
    assert [row["pathology"] for row in room.export(tmp_path / "out")[1]] == [pathology] * 2


def test_a_table_of_outcomes_is_imported_whole_or_not_at_all(room, tmp_path):
    read(room, tmp_path / "exam", *REVIEWED)
    table, good = tmp_path / "pathology.csv", "Accession;Finding;Side;Outcome\n417;1;left;Benign\n"
    table.write_text(f"{good}418;1;;benign\n417;2;;benign\n417;1;R;benign\n417;1;;cancer\n417;;;b\n417;1;;\n")
    complaint = room.choose(room.show("site.import_outcomes"), "Choose a table…", table)
    assert [line[:5] for line in complaint.splitlines()[1:]] == [f"Row {n}" for n in range(3, 9)]
    assert [row["pathology"] for row in room.export(tmp_path / "none")[1]] == ["", ""]
    table.write_text(good)
    assert not room.choose(room.show("site.import_outcomes"), "Choose a table…", table)
    assert [row["pathology"] for row in room.export(tmp_path / "out")[1]] == ["benign"] * 2


def test_drift_counts_findings_by_scanner_and_month(room, tmp_path):
    read(room, tmp_path / "march", *REVIEWED)
    room.open(store_results(write_exam(tmp_path / "april", patient="2", date="20240402")))
    room.station.editor.draw(room.pane("RCC").slot.image, ELSEWHERE, FindingKind.MASS)
    room.sign()
    assert [row[1:] for row in rows(room.show("site.drift").table)] == [
        ["2024-03", "known 1", "1", "1", "1", "0", "0", "1.00", "0.00"],
        ["2024-04", "known 1", "1", "0", "0", "1", "2", "0.00", "1.00"],
    ]
