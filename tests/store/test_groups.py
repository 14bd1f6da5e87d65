"""Finding 1 is a mass, and 2 a group, in LCC and LMLO. Finding 3 is a group in the mass, in LCC only."""

import csv
import json

import pytest

from msvcl_app.reading.analysis_state import Marked
from msvcl_app.reading.lesion import Category
from msvcl_app.reading.pathology import Proof
from msvcl_app.site.data_set import export, site_labels
from msvcl_app.site.drift import drift
from msvcl_core.exam.findings import FindingKind, Unsearched
from msvcl_core.exam.geometry import Box
from msvcl_training.data.loading import load_samples
from reading_room import ELSEWHERE, IN_THE_DISC, WITH_GROUPS, group, mass
from workstations import write_views


@pytest.fixture
def opened(reader, tmp_path):
    return reader.open(write_views(tmp_path / "exam"), masses=WITH_GROUPS, unsearched={})


def exported(folder):
    export(site_labels(), folder, folder, int)
    images, groups = (
        list(csv.DictReader((folder / name).read_text().splitlines()))
        for name in ("images.csv", "calcifications.csv")
    )
    labels = {row["path"]: row["side"] + row["view"] for row in images}
    boxes = {
        (labels[row["path"]], Box(*(float(row[edge]) for edge in Box._fields)), row["pathology"])
        for row in groups
    }
    return boxes, {labels[row["path"]] for row in images if row["annotated"] == "yes"}


def test_the_sealed_record_keeps_a_groups_outline_specks_and_mass(opened, msvcl, tmp_path):
    for number in (1, 2, 3):
        opened.select(number).accept()
    signed = opened.sign("4")
    assert opened.restart().stored() == (signed,)
    host, linked, inside = (line for line in opened.report().splitlines() if "Left breast" in line)
    assert "mass, 20 mm, with the calcifications of finding 3," in host
    assert linked.startswith("2. Left breast: calcifications, 6 mm, about 5 specks, ")
    assert "within the mass of finding 1" in inside and "searched" not in opened.report()

    msvcl("readings", "--json", tmp_path / "readings.json")
    finding = json.loads((tmp_path / "readings.json").read_text())["readings"][0]["findings"][2]
    (mark,) = finding["marks"]
    assert (finding["kind"], finding["in_mass"], mark["specks"], mark["size_mm"]) == (
        "calcifications",
        1,
        5,
        4,
    )
    assert mark["outline"] == [list(point) for point in group(IN_THE_DISC).outline]


def test_a_report_cites_no_finding_that_it_does_not_list(opened):
    opened.select(3).accept()
    assert "finding 1" not in opened.sign("4").report


def test_a_group_that_the_other_view_shows_apart_is_not_in_the_mass(reader, tmp_path):
    marks = {"LCC": [mass(link=1), group(IN_THE_DISC, link=2)], "LMLO": [mass(link=1), group(link=2)]}
    reader.open(write_views(tmp_path / "exam"), masses=marks, unsearched={})
    for number in (1, 2):
        reader.select(number).accept()
    assert "of finding" not in reader.sign("4").report


@pytest.mark.parametrize(
    ("unsearched", "said"),
    [
        (None, "Calcifications are not searched for."),
        ({"RCC": Unsearched.TOO_COARSE}, "not searched for in RCC:"),
    ],
)
def test_the_report_says_what_was_not_searched_for(reader, msvcl, tmp_path, unsearched, said):
    reader.open(write_views(tmp_path / "exam"), masses={}, unsearched=unsearched).sign("1")
    assert said in reader.report()
    msvcl("readings", "--json", tmp_path / "readings.json")
    assert said in json.loads((tmp_path / "readings.json").read_text())["readings"][0]["report"]


def test_the_worklist_knows_of_groups_after_a_restart(opened, tmp_path):
    assert opened.restart().open(tmp_path / "exam", masses=None).row.summary.marked == Marked(1, 2, True)


def test_confirmed_groups_become_labels_with_their_pathology(opened, tmp_path):
    opened.select(1).accept()
    opened.select(2).accept()
    opened.select(3).reject()
    signed = opened.sign("4")
    opened.station.store.readings.save_proofs([(signed.reading, signed.findings[1].id, Proof.MALIGNANT)])
    boxes, annotated = exported(tmp_path / "out")
    assert boxes == {("LCC", ELSEWHERE, "malignant"), ("LMLO", ELSEWHERE, "malignant")}
    assert annotated == {"RCC", "LCC", "RMLO", "LMLO"}
    samples = {sample.image.label: sample for sample in load_samples([tmp_path / "out"])}
    assert [found.box for found in samples["LCC"].groups] == [ELSEWHERE]
    assert samples["RCC"].groups_annotated and not samples["RCC"].groups


@pytest.mark.parametrize(
    ("category", "boxes", "sure"),
    [(Category.C4, {("LCC", IN_THE_DISC, "")}, False), (Category.C2, set(), True)],
)
def test_a_group_in_one_view_leaves_the_other_in_doubt_unless_it_is_typically_benign(
    opened, tmp_path, category, boxes, sure
):
    opened.select(1).accept()
    opened.select(2).reject()
    opened.select(3).set_category(category)
    opened.sign("4")
    found, annotated = exported(tmp_path / "out")
    assert (found, "LMLO" in annotated, "LCC" in annotated) == (boxes, sure, True)


@pytest.mark.parametrize(("unsearched", "added"), [({}, "1"), (None, "0")])
def test_drift_counts_a_drawn_group_only_where_the_model_searched(reader, tmp_path, unsearched, added):
    reader.open(write_views(tmp_path / "exam"), masses={}, unsearched=unsearched)
    reader.station.editor.draw(reader.image("LCC"), ELSEWHERE, FindingKind.CALCIFICATIONS)
    (row,) = drift([reader.sign("4")])
    assert row[6] == added
