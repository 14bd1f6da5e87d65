"""`msvcl-train check` tells what the data holds, and names every problem by file and row."""

import re
import shutil

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from data_sets import COLUMNS, IMAGES, MASSES, ROWS, noise, write_dicom, write_png, write_set
from msvcl_training.data.command import check
from msvcl_training.data.loading import load_samples
from shared_data import SHARED, needs_shared


def run_check(*arguments):
    app = typer.Typer()
    app.command()(check)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def errors(result):
    return [line for line in result.output.splitlines() if line.startswith("Error: ")]


def with_landmarks(mask):
    header, first, *rest = IMAGES.splitlines()
    return "\n".join([f"{header},landmarks", f"{first},{mask}", *rest])


def test_sound_data_is_summarised(tmp_path):
    result = run_check(write_set(tmp_path))
    assert result.exit_code == 0
    for line in (r"Patients +1 +1 +1 +3", r"CC/MLO pairs +1 +0 +0 +1", r"Lesions in both views +1 "):
        assert re.search(line, result.output)
    assert re.search(r"hologic +1 +1 +0 +0.25", result.output)
    assert "No labels in val for detection, matching, BI-RADS." in result.output


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("b_cc.png", "gone.png", r"row 4: The image .*gone.png is missing"),
        ("b_cc.png", "x" * 5000, r"row 4: The image .* is missing"),
        ("images/b_cc.png", "", r"row 4: path is empty"),
        ("b_cc.png", "a_cc.png", r"row 4: a_cc.png is a duplicate of .*row 2"),
        (",b,", ",A,", r"row 4: Its patient is in two splits: val here, and train at .*row 2"),
        (",b,", ",,", r"row 4: It has no patient"),
        ("0.25,0.25", ",", r"row 4: The pixel spacing is unknown"),
        ("0.25,0.25", "0.25,", r"row 4: Only one of row_mm and col_mm"),
        ("0.25,0.25", "250,250", r"row 4: .* implausible"),
        ("0.25,0.25", "0,-1", r"row 4: A pixel cannot measure"),
        (",A,no", ",E,no", r"row 4: density is 'E'"),
        (",val", ",holdout", r"row 4: split is 'holdout'"),
    ],
    ids=range(12),
)
def test_a_fault_in_the_image_table_is_named_once(tmp_path, old, new, message):
    result = run_check(write_set(tmp_path, images=IMAGES.replace(old, new)))
    [error] = errors(result)
    assert re.search(rf"images.csv, {message}", error)
    assert result.exit_code == 1


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("images/a_cc.png,3,100,100,330,150,,", "lies outside a_cc.png, which has 320 × 400 pixels"),
        ("images/a_cc.png,3,100,100,40,40,,", "has no area"),
        ("images/a_cc.png,3,0.1,0.2,0.3,0.4,,", "not in fractions"),
        ("images/a_cc.png,3,20.5,40,75.4,83,,", "is a duplicate of"),
        ("images/a_cc.png,1,100,100,150,150,,", "has the same lesion id"),
        ("images/a_cc.png,3,100,100,,150,,", "Nothing is in x1"),
        ("images/a_cc.png,3,100,100,150,150,2.3,", "birads is '2.3'"),
        ("images/gone.png,3,100,100,150,150,,", "gone.png is missing"),
    ],
)
def test_a_fault_in_the_mass_table_is_named_once(tmp_path, row, message):
    [error] = errors(run_check(write_set(tmp_path, masses=MASSES + row)))
    assert "masses.csv, row 5: " in error
    assert message in error


def test_every_problem_is_found_in_one_pass(tmp_path):
    write_set(tmp_path, IMAGES.replace(",A,no", ",E,maybe"), MASSES.replace("130", "999"))
    (tmp_path / "images/c_mlo.png").write_bytes(b"")
    places = [re.search(r"\w+.csv, row \d", error)[0] for error in errors(run_check(tmp_path))]
    assert places == ["images.csv, row 4", "images.csv, row 4", "images.csv, row 5", "masses.csv, row 4"]


def test_a_copy_under_another_name_is_a_duplicate(tmp_path):
    write_set(tmp_path)
    shutil.copy(tmp_path / "images/a_cc.png", tmp_path / "images/c_mlo.png")
    [error] = errors(run_check(tmp_path))
    assert re.search(r"row 5: c_mlo.png is a duplicate of the image at .*row 2", error)


def test_a_box_over_the_edge_by_rounding_is_clipped(tmp_path):
    write_set(tmp_path, masses="path,x0,y0,x1,y1\nimages/a_cc.png,-0.4,360,40,401")
    assert load_samples([tmp_path])[0].masses[0].box == (0, 360, 40, ROWS)


def test_an_image_is_mass_free_only_where_the_table_says_so(tmp_path):
    write_set(tmp_path, IMAGES.replace("yes", ""))
    assert [sample.annotated for sample in load_samples([tmp_path])] == [True, True, False, False]
    assert "1 images have no box, and annotated is empty" in run_check(tmp_path).output


def test_a_landmark_mask_must_fit_its_image(tmp_path):
    write_set(tmp_path, with_landmarks("mask.png"))
    assert "is missing" in errors(run_check(tmp_path))[0]
    write_png(tmp_path / "mask.png", np.zeros((10, 10), np.uint8))
    assert "Make it 320 × 400" in errors(run_check(tmp_path))[0]
    write_png(tmp_path / "mask.png", np.full((ROWS, COLUMNS), 255, np.uint8))
    assert load_samples([tmp_path])[0].landmarks == tmp_path / "mask.png"
    assert "The mask holds 255" in errors(run_check(tmp_path, "--pixels"))[0]


def test_decoding_finds_cut_blank_and_renamed_images(tmp_path):
    write_set(tmp_path)
    cut = tmp_path / "images/a_cc.png"
    cut.write_bytes(cut.read_bytes()[:2000])
    write_png(tmp_path / "images/b_cc.png", np.zeros((ROWS, COLUMNS), np.uint8))
    for name in ("one", "two"):
        write_dicom(tmp_path / f"{name}.dcm", name, pixels=noise("same"))
    assert run_check(tmp_path).exit_code == 0
    cut_off, blank, copy = errors(run_check(tmp_path, "--pixels"))
    assert ("cut off" in cut_off, "blank" in blank, "duplicate" in copy) == (True, True, True)


def test_a_users_text_is_not_taken_for_markup(tmp_path):
    assert "[/b]:smile:" in run_check(write_set(tmp_path, IMAGES.replace("hologic", "[/b]:smile:"))).output


@pytest.mark.parametrize(("name", "message"), [("nowhere", "no such file"), ("", "no usable mammogram")])
def test_a_path_without_data_says_so(tmp_path, name, message):
    result = run_check(tmp_path / name)
    assert result.exit_code == 1
    assert message in result.output


@needs_shared
def test_the_public_sets_are_read_whole():
    samples = load_samples([SHARED / "mammograms"])
    assert len(samples) == 1592 + 326 + 322
    assert sum(len(sample.masses) for sample in samples) == 1696 + 40 + 58
    assert sum(s.source == "cbis-ddsm" and s.split == "test" for s in samples) == 361
