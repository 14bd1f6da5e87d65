"""`msvcl analyze`, with the real model."""

import json
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from PIL import Image
from pydicom import dcmread, uid

from dicom_files import FORMS, RAW, changed, save
from exported import phantom, write_exam
from msvcl_app.batch.terminal import Terminal
from msvcl_app.demo import demo_exam
from msvcl_app.demo.anatomy import group_centre_mm, mass_centre_mm
from msvcl_app.demo.sketch import WIDTH_MM
from msvcl_core.analysis.manifest import read_manifest
from msvcl_core.exam.findings import Bands
from msvcl_core.exam.geometry import Box
from msvcl_core.imaging.transform import StoredToModel
from msvcl_core.sources import read_header, scan
from msvcl_resources import STARTER_MODEL


@pytest.fixture
def analyze(msvcl, tmp_path):
    def run(*arguments):
        status, text = msvcl("analyze", *arguments, "--device", "cpu", "--json", tmp_path / "out.json")
        return status, text, json.loads((tmp_path / "out.json").read_text())["images"]

    return run


def shown(entry):
    return [mass for mass in entry["masses"] if mass["shown"]]


def test_the_demos_mass_is_found_and_linked(analyze, tmp_path):
    assert all(image.phantom for image in scan([demo_exam()]))
    status, text, entries = analyze(demo_exam(), "--png", tmp_path / "png", "--dicom-out", tmp_path / "dcm")
    links = []
    for entry in (entry for entry in entries if entry["side"] == "L"):
        best, centre = shown(entry)[0], mass_centre_mm(entry["view"])
        assert [px * entry["row_mm"] for px in Box(*best["box"]).centre] == pytest.approx(centre, abs=4)
        links.append(best["link"])
    assert status == 0 and links[0] == links[1] is not None and f"link {links[0]}" in text
    assert len(list((tmp_path / "png").iterdir())) == 4
    assert (255, 194, 75) in {
        colour for _, colour in Image.open(tmp_path / "png" / "exam0001-LCC.marks.png").getcolors(1 << 20)
    }
    assert sorted(dcmread(file).Modality for file in (tmp_path / "dcm").glob("*.dcm")) == ["OT", "PR", "SR"]


def test_the_demos_calcifications_are_found_and_linked(analyze, tmp_path):
    _, text, entries = analyze(demo_exam(), "--png", tmp_path / "png")
    assert [len(entry["calcifications"]) for entry in entries if entry["side"] == "L"] == [0, 0]
    links = []
    for entry in (entry for entry in entries if entry["side"] == "R"):
        (found,), (x, y) = entry["calcifications"], group_centre_mm(entry["view"])
        centre = [px * entry["row_mm"] for px in Box(*found["box"]).centre]
        assert centre == pytest.approx((WIDTH_MM - x, y), abs=3)
        assert found["shown"] and 10 <= found["specks"] <= 40 and 7 <= found["size_mm"] <= 16
        assert f"calcifications, {found['size_mm']:.0f} mm, {found['specks']} specks" in text
        assert (255, 194, 75) in {colour for _, colour in Image.open(entry["picture"]).getcolors(1 << 20)}
        links.append(found["link"])
    assert links[0] == links[1] is not None and "not searched" not in text


def test_a_coarse_image_is_said_to_be_unsearched_with_any_model(analyze, tmp_path):
    _, text, (entry,) = analyze(save(phantom()["RCC"], tmp_path / "RCC.dcm"))
    assert entry["calcifications"] is None and "not searched for" in text


def test_findings_do_not_depend_on_how_an_image_is_stored(analyze, tmp_path):
    original, folder = phantom()["LCC"], tmp_path / "снимки"
    for number, form in enumerate(
        [
            "exact window",
            "monochrome1",
            "signed",
            "8 bits",
            "sigmoid",
            "white padding",
            "turned 101",
            "turned 010",
        ]
    ):
        made = changed(FORMS[form](original, original.pixel_array), PatientID=form)
        save(made, folder / f"IM{number}", uid.JPEGLSLossless if number % 2 else uid.ImplicitVRLittleEndian)
    _, _, entries = analyze(folder)

    def hung(entry):
        image = read_header(folder / entry["path"])
        upright = StoredToModel.of(image.columns, image.rows, image.spacing, image.orientation, (0, 0))
        return list(upright.boxes_to_model(shown(entry)[0]["box"])[0])

    assert len(entries) == 8
    for entry in entries[1:]:
        assert hung(entry) == pytest.approx(hung(entries[0]), abs=0.5)  # mm
        assert shown(entry)[0]["score"] == pytest.approx(shown(entries[0])[0]["score"], abs=0.03)
    assert entries[0]["density"] == entries[1]["density"] == entries[2]["density"]  # no rounding in these


@pytest.mark.parametrize("fault", ["grey background", "bright frame"])
def test_a_background_or_frame_does_not_hide_the_mass(analyze, tmp_path, fault):
    values = phantom()["LCC"].pixel_array.copy()
    if fault == "grey background":
        values = (600 + values * 0.85).astype("u2")
    else:
        values[:8] = values[-8:] = values[:, :8] = values[:, -8:] = 4095
    _, _, (entry,) = analyze(save(changed(phantom()["LCC"], values), tmp_path / "a.dcm"))
    assert Box(*shown(entry)[0]["box"]).centre == pytest.approx(
        [mm / 0.4 for mm in mass_centre_mm("CC")], abs=10
    )


def test_every_file_gets_an_entry_and_bad_ones_cost_only_themselves(analyze, tmp_path):
    folder = tmp_path / "in"
    good, cut = write_exam(folder, ["LCC", "LMLO"])
    cut.write_bytes(cut.read_bytes()[:-999])
    (folder / "[red]empty.dcm").touch()
    save(changed(phantom()["RCC"], SOPClassUID=RAW), folder / "raw.dcm")
    save(changed(phantom()["RMLO"], ImagerPixelSpacing=[40, 40]), folder / "huge.dcm")
    with zipfile.ZipFile(folder / "z.zip", "w") as archive:
        archive.write(good, "copy.dcm")
    status, text, entries = analyze(folder)
    by_name = {entry["path"].replace("\\", "/").split("/")[-1]: entry for entry in entries}
    assert {name: entry["status"] for name, entry in by_name.items()} == {
        "LCC.dcm": "analysed",
        "copy.dcm": "analysed",
        "raw.dcm": "skipped",
        "LMLO.dcm": "failed",
        "huge.dcm": "failed",
        "[red]empty.dcm": "failed",
    }
    assert all(("masses" in entry) != ("reason" in entry) for entry in entries)
    assert status == 1 and "[red]empty.dcm" in text and "2 analysed, 1 skipped, 3 failed" in text


def reports(folder):
    return [dcmread(file) for file in folder.glob("report-*.dcm")]


def test_neither_a_copy_nor_a_part_replaces_an_exams_report(analyze, tmp_path):
    first, _ = write_exam(tmp_path / "in", ["LCC", "LMLO"])
    shutil.copy(first, tmp_path / "in" / "LCC (1).dcm")
    status, _, entries = analyze(tmp_path / "in", "--dicom-out", tmp_path / "whole")
    (whole,) = reports(tmp_path / "whole")
    assert (status, len(entries), len(whole.ContentSequence[1].ContentSequence)) == (0, 3, 2)
    analyze(first, "--dicom-out", tmp_path / "part")
    (part,) = reports(tmp_path / "part")
    assert "PredecessorDocumentsSequence" not in whole and "PredecessorDocumentsSequence" not in part
    assert "no image labelled RCC or RMLO or LMLO" in part.ContentSequence[2].ContentSequence[0].TextValue
    analyze(tmp_path / "in", "--dicom-out", tmp_path / "whole")
    assert reports(tmp_path / "whole") == [whole]


def test_results_are_filed_under_each_images_own_patient_as_last_corrected(analyze, tmp_path):
    ada, bea = map(dcmread, write_exam(tmp_path / "in", ["LCC", "RCC"]))
    for name, made, who in (("LCC", ada, "TEST^Ada"), ("RCC", bea, "TEST^Bae"), ("new", bea, "TEST^Bea")):
        save(changed(made, PatientName=who), tmp_path / "in" / f"{name}.dcm")
    os.utime(tmp_path / "in" / "RCC.dcm", (0, 0))
    _, _, entries = analyze(tmp_path / "in", "--dicom-out", tmp_path / "dcm")
    assert len({entry["exam"] for entry in entries}) == 3
    assert sorted(str(report.PatientName) for report in reports(tmp_path / "dcm")) == ["TEST^Ada", "TEST^Bea"]


@pytest.mark.parametrize("lost", [0, 3, 150])
def test_the_report_tells_of_a_view_that_is_cut_before_its_pixels(analyze, tmp_path, lost):
    _, cut = write_exam(tmp_path / "in", ["LCC", "RMLO"])
    cut.write_bytes(cut.read_bytes()[: cut.read_bytes().index(b"\xe0\x7f\x10\0") - lost])
    status, _, entries = analyze(tmp_path / "in", "--dicom-out", tmp_path / "out", "--png", tmp_path / "png")
    assert status == 1 and [(e["status"], e["exam"]) for e in entries] == [("analysed", 1), ("failed", 1)]
    summary = reports(tmp_path / "out")[0].ContentSequence[2]
    assert summary.ConceptCodeSequence[0].CodeValue in ("111243", "111244")  # not all succeeded
    assert "RMLO could not be analysed" in summary.ContentSequence[0].TextValue


def test_pictures_of_equally_named_files_can_be_traced(analyze, tmp_path):
    write_exam(tmp_path / "in" / "a", ["LCC"], PatientID="A")
    write_exam(tmp_path / "in" / "b", ["LCC", "LMLO"], PatientID="B")
    _, _, entries = analyze(tmp_path / "in", "--png", tmp_path / "png")
    assert [(Path(entry["path"]).parent.name, Path(entry["picture"]).name) for entry in entries] == [
        ("a", "exam0001-LCC.marks.png"),
        ("b", "exam0002-LCC.marks.png"),
        ("b", "exam0002-LMLO.marks.png"),
    ]
    assert [Path(entry["picture"]) for entry in entries] == sorted((tmp_path / "png").iterdir())


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    "stop",
    [interrupt, lambda: signal.raise_signal(signal.SIGTERM), lambda: 1 / 0],
    ids=["ctrl-c", "terminated", "error"],
)
def test_a_stopped_run_keeps_finished_exams_and_the_last_runs_file(msvcl, tmp_path, monkeypatch, stop):
    (first,) = write_exam(tmp_path / "in" / "a", ["LCC"], PatientID="A")
    write_exam(tmp_path / "in" / "b", ["LCC"], PatientID="B")
    (tmp_path / "out.json").write_text("{}")
    add = Terminal.add
    monkeypatch.setattr(Terminal, "add", lambda self, images: stop() if self.counts else add(self, images))
    status, text = msvcl("analyze", tmp_path / "in", "--device", "cpu", "--json", tmp_path / "out.json")
    kept = json.loads((tmp_path / "out.incomplete.json").read_text())
    assert kept["incomplete"] and [(e["path"], e["status"]) for e in kept["images"]] == [
        (str(first), "analysed")
    ]
    assert status != 0 and "out.incomplete.json" in text and (tmp_path / "out.json").read_text() == "{}"


def test_min_score_only_adds_hidden_marks(analyze):
    default, more = analyze(demo_exam())[2], analyze(demo_exam(), "--min-score", 0.001)[2]
    assert [shown(entry) for entry in more] == [entry["masses"] for entry in default]
    assert any(not mass["shown"] for entry in more for mass in entry["masses"])


def test_exams_are_scored_and_banded_and_faint_marks_are_listed_on_request(analyze, tmp_path):
    model = Path(shutil.copytree(STARTER_MODEL, tmp_path / "model"))
    # Whatever its weights, this model shows nothing, and takes every exam for high.
    changes = {"threshold": 1.0, "faint_threshold": 0.001, "bands": Bands(0, 0)}
    (model / "model.json").write_text(read_manifest(model).model_copy(update=changes).model_dump_json())
    whole, _ = write_exam(tmp_path / "in" / "a", ["LCC", "RCC"], PatientID="A")
    save(changed(dcmread(whole), SOPClassUID=RAW, SOPInstanceUID="1.2.3"), whole.with_name("raw.dcm"))
    _, cut = write_exam(tmp_path / "in" / "b", ["LCC", "RCC"], PatientID="B")
    cut.write_bytes(cut.read_bytes()[:-999])
    _, text, entries = analyze(tmp_path / "in", "--model", model, "--faint")
    written = json.loads((tmp_path / "out.json").read_text())
    right, left, _, _, lone = (entry.get("suspicion") for entry in entries)
    assert written["exams"] == [
        {"exam": 1, "score": max(left, right), "band": "high", "breasts": {"R": right, "L": left}},
        {"exam": 2, "score": lone, "band": None, "breasts": {"L": lone}},
    ]
    assert written["model"]["faint_threshold"] == 0.001
    assert {(m["shown"], m["faint"], m["birads"]) for m in entries[1]["masses"]} == {(False, True, None)}
    assert all(part in text for part in ("faint, ", "AI suspicion: high (right", "AI suspicion: no band"))
    assert analyze(whole, "--model", model)[2][0]["masses"] == []


def test_nothing_analysed_is_status_1_and_wrong_usage_is_2(msvcl, tmp_path):
    assert msvcl("analyze", tmp_path)[0] == 1
    (image,) = write_exam(tmp_path / "in", ["LCC"])
    before = image.read_bytes()
    for arguments in (
        [],
        [tmp_path / "absent"],
        [image, "--min-score", 2],
        [image, "--model", tmp_path],
        [image, "--device", "abacus"],
        [tmp_path, "--json", image],
        [image, "--png", image / "x"],
    ):
        status, text = msvcl("analyze", *arguments)
        assert status == 2 and text and "Traceback" not in text
    assert image.read_bytes() == before
    assert msvcl("--alpha", 0.5)[0] == 2 and "not set up" in msvcl("serve")[1]


@pytest.mark.parametrize(
    ("modules", "heavy"),
    [
        ("msvcl_app.cli", {"torch", "PySide6", "pydicom", "pynetdicom"}),
        ("msvcl_core.pixels, msvcl_core.sources", {"torch", "PySide6", "pynetdicom"}),
    ],
)
def test_the_command_line_and_the_reader_load_no_heavy_library_that_they_do_not_need(modules, heavy):
    check = f"import sys, {modules}; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
