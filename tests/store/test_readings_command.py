"""`msvcl readings`, with the images' files gone."""

import csv
import json
import shutil
import subprocess

import pytest
from pydicom import dcmread

from msvcl_app.reading.lesion import Category
from msvcl_app.station import signing
from workstations import write_views


@pytest.fixture(autouse=True)
def signed(reader, tmp_path):
    """One amended reading, one plain, and one that is not signed."""
    folder = tmp_path / "exams"
    reader.open(write_views(folder / "1", patient="4471", AccessionNumber="A1042")).sign("1")
    signing.start_addendum(reader.session)
    reader.select(1).set_category(Category.C4B)
    reader.sign("4B", addendum="Second look")
    reader.open(write_views(folder / "2", patient="2", PatientName="@1+1^[red]Inês")).sign("2")
    reader.open(write_views(folder / "3", patient="3")).select(1).accept()
    shutil.rmtree(folder)


def test_the_json_has_the_current_reading_and_what_it_superseded(msvcl, tmp_path):
    status, text = msvcl("readings", "--json", tmp_path / "out.json")
    written = json.loads((tmp_path / "out.json").read_text())
    amended, plain = written["readings"]
    assert (status, written["format"]) == (0, 1) and "[red]Inês" in text and "2 signed readings" in text
    facts = [amended[key] for key in ("patient_id", "accession", "reader", "assessment")]
    assert facts == ["4471", "A1042", "AB", "4B"] and "1. Left breast" in amended["report"]
    (finding,) = amended["findings"]
    assert (finding["number"], finding["side"], finding["marks"][0]["box"]) == (1, "L", [80, 120, 120, 160])
    assert [(each["assessment"], each["findings"]) for each in amended["superseded"]] == [("1", [])]
    assert plain["superseded"] == []


def test_a_search_narrows_the_table_and_no_cell_is_a_formula(msvcl, tmp_path):
    assert "1 signed reading." in msvcl("readings", "--search", "inês ab", "--csv", tmp_path / "out.csv")[1]
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
        (row,) = csv.DictReader(stream)
    assert (row["patient_name"], row["assessment"], row["aided"]) == ("'@1+1, [red]Inês", "2", "yes")
    (tmp_path / "image.dcm").write_bytes(b"pixels")
    assert msvcl("readings", "--csv", tmp_path / "image.dcm")[0] == 2
    assert (tmp_path / "image.dcm").read_bytes() == b"pixels"


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
def test_the_pdf_and_the_dicom_results_need_no_files(msvcl, tmp_path, qapp):
    assert (
        msvcl("readings", "--search", "A1042", "--pdf", tmp_path / "out", "--dicom-out", tmp_path / "out")[0]
        == 0
    )
    assert sorted(dcmread(file).Modality for file in (tmp_path / "out").glob("*.dcm")) == ["OT", "PR", "SR"]
    (pdf,) = (tmp_path / "out").glob("*.pdf")
    assert "Finding 1: LCC, LMLO" in subprocess.check_output(["pdftotext", pdf, "-"], encoding="utf-8")
    assert subprocess.check_output(["pdfimages", "-list", pdf], encoding="utf-8").count(" image ") == 2
