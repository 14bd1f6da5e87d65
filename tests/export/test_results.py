"""The CAD report, the presentation state and the summary picture."""

import shutil
import subprocess
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pydicom import dcmread

from dicom_files import FORMS, RAW, picture_of, save
from exported import MARKS, phantom, snapshot_for, write_exam
from msvcl_app.display.placement import grown
from msvcl_app.export.objects import write_results
from msvcl_app.reading.draft import Conclusion, Draft
from msvcl_app.reading.lesion import Category, Lesion, Mark, Stamp, Verdict
from msvcl_app.reading.signed import Snapshot
from msvcl_core.dicom.cad_marks import read_cad_report
from msvcl_core.errors import UserError
from msvcl_core.exam.findings import DensityCategory, FindingKind, Unsearched
from msvcl_core.exam.geometry import Box
from msvcl_core.sources import scan
from reading_room import group, marks_in

needs_validators = pytest.mark.skipif(
    not (shutil.which("dciodvfy") and shutil.which("dsrdump")), reason="needs dicom3tools and DCMTK"
)
VIEWS = ("RCC", "LCC", "RMLO", "LMLO")
DRAWN = Box(200, 200, 230, 220)


@pytest.fixture
def exam(tmp_path):
    write_exam(tmp_path / "exam", SpecificCharacterSet="ISO_IR 100", PatientName="Müller^Zoë")
    return tmp_path / "exam"


@pytest.fixture
def export(tmp_path):
    return lambda snapshot: {
        each.Modality: each for each in map(dcmread, write_results(snapshot, tmp_path / "out"))
    }


def reviewed(snapshot):
    """The pair is confirmed, the lone mark rejected, and calcifications are added."""
    pair, lone = snapshot.lesions
    stamp = Stamp("Dr Ø", datetime(2025, 1, 2))
    added = Lesion(
        id="added",
        number=3,
        marks=(Mark(snapshot.images[2].id, DRAWN),),
        kind=FindingKind.CALCIFICATIONS,
        verdict=Verdict.CONFIRMED,
    )
    lesions = (
        replace(pair, verdict=Verdict.CONFIRMED, category=Category.C5, reviewed=stamp),
        replace(lone, verdict=Verdict.REJECTED, reviewed=stamp),
        added,
    )
    conclusion = Conclusion(assessment=Category.C5, density=DensityCategory.C)
    return replace(snapshot, touched=lesions, untouched=(), conclusion=conclusion)


def items(report, name):
    found = (item for element in report.iterall() if element.keyword == "ContentSequence" for item in element)
    return [
        i for i in found if "ConceptNameCodeSequence" in i and i.ConceptNameCodeSequence[0].CodeValue == name
    ]


def values(report, name):
    return [i.get("TextValue") or i.ConceptCodeSequence[0].CodeValue for i in items(report, name)]


def boxes_in(report, snapshot):
    labels = {image.uid: image.label for image in snapshot.images}
    marks = read_cad_report(Path(report.filename), report.StudyInstanceUID).marks
    return {labels[mark.image]: Box(*np.min(mark.outline, 0), *np.max(mark.outline, 0)) for mark in marks}


def assert_valid(objects):
    for each in objects.values():
        checked = subprocess.run(
            ["dciodvfy", each.filename], capture_output=True, text=True, errors="replace"
        )
        assert [line for line in checked.stderr.splitlines() if line.startswith("Error")] == []
    dump = subprocess.run(
        ["dsrdump", objects["SR"].filename], capture_output=True, text=True, errors="replace"
    )
    assert dump.returncode == 0 and "Mammography CAD Report" in dump.stdout and "E: " not in dump.stderr


@needs_validators
def test_every_kind_of_export_is_valid(exam, export):
    model_only = snapshot_for(exam)
    for snapshot in (
        model_only,
        reviewed(model_only),
        replace(reviewed(model_only), result=None, model=None),
        with_groups(model_only, {"RCC": Unsearched.TOO_COARSE}),
        snapshot_for(exam, {}, ["LCC"]),
        snapshot_for(exam, {}, VIEWS),
    ):
        objects = export(snapshot)
        assert objects.keys() == {"SR", "PR", "OT"}
        assert_valid(objects)


def test_results_join_the_study_as_new_series_and_say_that_they_are_research(exam, export):
    source, objects = dcmread(exam / "RCC.dcm"), export(snapshot_for(exam))
    assert len({each.SeriesInstanceUID for each in (source, *objects.values())}) == 4
    for each in objects.values():
        assert (each.StudyInstanceUID, each.PatientName) == (source.StudyInstanceUID, "Müller^Zoë")
        assert "research" in each.SeriesDescription
    (study,) = objects["SR"].CurrentRequestedProcedureEvidenceSequence
    assert len(study.ReferencedSeriesSequence[0].ReferencedSOPSequence) == 4


def test_marks_links_and_density_come_back(exam, export):
    snapshot = snapshot_for(exam)
    report = export(snapshot)["SR"]
    assert boxes_in(report, snapshot) == {view: box for view, (box, _) in MARKS.items()}
    (pair,) = items(report, "111015")
    assert pair.ConceptCodeSequence[0].CodeValue == "129788004" and values(pair, "111016") == ["111154"]
    assert values(pair, "111059") == ["129793001"] * 2
    assert values(report, "129715009") == ["129717001"]
    assert sum("Suggested by the model only" in text for text in values(report, "111033")) == 2


@pytest.mark.parametrize(
    ("marks", "failed", "summary", "detections"),
    [
        ({}, (), "111241", "111222"),
        (MARKS, (), "111242", "111222"),
        ({}, ["RMLO"], "111243", "111223"),
        (MARKS, ["RMLO"], "111244", "111223"),
        ({}, VIEWS, "111245", "111224"),
    ],
)
def test_the_summary_tells_failure_from_no_findings(exam, export, marks, failed, summary, detections):
    objects = export(snapshot_for(exam, marks, failed))
    assert (values(objects["SR"], "111017"), values(objects["SR"], "111064")) == ([summary], [detections])
    for words in (values(objects["SR"], "111033")[0], objects["OT"].ImageComments):
        assert ("RMLO could not be analysed: It is damaged." in words) == bool(failed)
        assert ("No mass marked" in words) == (not marks and failed != VIEWS)


def test_the_scores_are_numbers_by_side_and_only_a_whole_exam_has_a_band(exam, export):
    objects = export(snapshot_for(exam))
    scores = {
        tuple(values(item, "272741003")): item.MeasuredValueSequence[0].NumericValue
        for item in items(objects["SR"], "SUSPICION")
    }
    assert scores == {(): 0.9, ("73056007",): 0.6, ("80248007",): 0.9}
    for words in (values(objects["SR"], "111033")[0], objects["OT"].ImageComments):
        assert "AI suspicion: high (right 0.60, left 0.90)." in words
    assert (
        "low (right 0.04, left 0.04). Low does not rule" in export(snapshot_for(exam, {}))["OT"].ImageComments
    )
    assert "AI suspicion: no band" in export(snapshot_for(exam, {}, ["LCC"]))["OT"].ImageComments


def test_the_readers_decisions_are_told_apart(exam, export):
    snapshot = reviewed(snapshot_for(exam))
    objects = export(snapshot)
    assert boxes_in(objects["SR"], snapshot) == {
        "LCC": MARKS["LCC"][0],
        "LMLO": MARKS["LMLO"][0],
        "RMLO": DRAWN,
    }
    words = " ".join(values(objects["SR"], "111033"))
    assert all(
        each in words for each in ("Confirmed by the reader (Dr Ø)", "Rejected by", "Marked by", "not signed")
    )
    assert values(objects["SR"], "129715009") == ["129718006"]
    assert [
        each.GraphicLayer
        for each in objects["PR"].GraphicAnnotationSequence
        if "GraphicObjectSequence" in each
    ] == ["CONFIRMED"] * 3


def test_what_the_reader_calls_a_lymph_node_leaves_without_the_models_rating_of_a_mass(exam, export):
    snapshot = snapshot_for(exam, {"LCC": MARKS["LCC"]})
    node = replace(snapshot.lesions[0], kind=FindingKind.NODE, verdict=Verdict.CONFIRMED)
    assert "BI-RADS 4C" in " ".join(values(export(snapshot)["SR"], "111033"))
    assert "BI-RADS" not in " ".join(
        values(export(replace(snapshot, touched=(node,), untouched=()))["SR"], "111033")
    )


def test_a_correction_cites_what_it_replaces_and_a_repeat_is_the_same_object(exam, export):
    model_only = snapshot_for(exam)
    first, corrected = export(model_only)["SR"], export(reviewed(model_only))
    assert "PredecessorDocumentsSequence" not in first
    (cited,) = corrected["SR"].PredecessorDocumentsSequence[0].ReferencedSeriesSequence
    assert cited.SeriesInstanceUID == first.SeriesInstanceUID
    assert cited.ReferencedSOPSequence[0].ReferencedSOPInstanceUID == first.SOPInstanceUID
    assert (
        first.SOPInstanceUID in corrected["OT"].ImageComments
        and "Replaces" in corrected["PR"].ContentDescription
    )
    assert export(reviewed(model_only)) == corrected


def test_a_second_correction_cites_both_earlier_reports(exam, export):
    snapshots = (snapshot_for(exam, {}), snapshot_for(exam), reviewed(snapshot_for(exam)))
    first, second, third = (export(snapshot)["SR"] for snapshot in snapshots)
    replaces = read_cad_report(Path(third.filename), third.StudyInstanceUID).replaces
    assert replaces == (second.SOPInstanceUID, first.SOPInstanceUID)


def test_one_patients_report_never_replaces_anothers(tmp_path, export):
    for patient in "AB":
        write_exam(tmp_path / patient, ["LCC"], PatientID=patient, StudyInstanceUID="1.2.3")
        assert "PredecessorDocumentsSequence" not in export(snapshot_for(tmp_path / patient))["SR"]


def test_the_model_alone_never_replaces_a_reader(exam, export):
    export(reviewed(snapshot_for(exam)))
    assert "PredecessorDocumentsSequence" not in export(snapshot_for(exam))["SR"]


def test_a_raw_twin_does_not_make_an_exam_partial(exam, export):
    twin = dcmread(exam / "RCC.dcm")
    twin.SOPClassUID, twin.SOPInstanceUID = RAW, "1.2.3"
    save(twin, exam / "raw.dcm")
    assert values(export(snapshot_for(exam, failed=["RCC raw, not for reading"]))["SR"], "111017") == [
        "111242"
    ]


@needs_validators
@pytest.mark.parametrize(
    "form",
    [
        "monochrome1",
        "signed table",
        "sigmoid",
        "rescaled",
        "modality table",
        *(f for f in FORMS if "turned" in f),
    ],
)
def test_the_presentation_state_shows_what_the_viewer_shows(tmp_path, export, form):
    original = phantom()["LCC"]
    file = save(FORMS[form](original, original.pixel_array), tmp_path / "exam" / "a.dcm")
    objects = export(snapshot_for(file.parent))
    assert_valid(objects)
    subprocess.run(["dcmp2pgm", "-p", objects["PR"].filename, file, tmp_path / "a.pgm"], check=True)
    shown, expected = np.asarray(Image.open(tmp_path / "a.pgm")) / 255, picture_of(file)
    assert np.corrcoef(shown.ravel(), expected.ravel())[0, 1] > 0.98
    (line,) = objects["PR"].GraphicAnnotationSequence[1].GraphicObjectSequence
    assert line.GraphicData[:2] + line.GraphicData[4:6] == list(MARKS["LCC"][0])


def test_exports_never_hang_as_mammograms(exam, export, tmp_path):
    export(snapshot_for(exam))
    assert [entry.status for entry in scan([tmp_path / "out"])] == ["skipped"] * 3


def test_images_that_share_a_uid_get_no_export(exam, export):
    for file in exam.iterdir():
        made = dcmread(file)
        made.SOPInstanceUID = "1.2.3"
        made.save_as(file)
    with pytest.raises(UserError, match="share one UID"):
        export(snapshot_for(exam))


def test_results_are_not_exported_onto_a_swapped_disc(exam, export):
    snapshot = snapshot_for(exam)
    write_exam(exam, PatientID="another")
    with pytest.raises(UserError, match="has changed"):
        export(snapshot)


def with_groups(snapshot, unsearched=None):
    """A linked group in the linked mass. `unsearched` gives, by view, why it was not searched."""
    marks = {view: [group(grown(MARKS[view][0], -12), link=2)] for view in ("LCC", "LMLO")}
    images = tuple(
        replace(found, **marks_in(marks, image.label, unsearched or {}) | {"masses": found.masses})
        for image, found in zip(snapshot.images, snapshot.result.images, strict=True)
    )
    return Snapshot.of(Draft(result=replace(snapshot.result, images=images)), snapshot.images, snapshot.model)


def test_a_group_is_a_calcification_cluster_with_its_outline_count_extent_and_specks(exam, export):
    snapshot = with_groups(snapshot_for(exam))
    objects, shape = export(snapshot), snapshot.lesions[-1].marks[0].group
    report = objects["SR"]
    assert values(report, "111015") == ["129788004", "129769006"]
    cluster = next(i for i in items(report, "111059") if i.ConceptCodeSequence[0].CodeValue == "129769006")
    numbers = {
        name: items(cluster, name)[0].MeasuredValueSequence[0].NumericValue
        for name in ("111038", "103339001")
    }
    assert numbers == {"111038": 5, "103339001": pytest.approx(shape.extent_mm, abs=0.01)}
    assert values(cluster, "111008") == ["111346"]
    assert items(cluster, "121055")[0].GraphicData == [*shape.specks[1], *shape.specks[3]]

    marks = read_cad_report(Path(report.filename), report.StudyInstanceUID).marks
    closed = (*shape.outline, shape.outline[0])
    assert closed in [mark.outline for mark in marks if not mark.optional]
    assert [mark.outline[0] for mark in marks if mark.optional][:5] == list(shape.specks)
    lines = [
        line
        for each in objects["PR"].GraphicAnnotationSequence
        for line in each.get("GraphicObjectSequence", [])
    ]
    assert [value for point in closed for value in point] in [line.GraphicData for line in lines]
    assert "calcifications, 6 mm, about 5 specks, within the mass of finding 1" in objects["OT"].ImageComments


def detections(report, outcome):
    """By what was sought, the places of its images in the library."""
    return {
        done.ConceptCodeSequence[0].CodeValue: [
            i.ReferencedContentItemIdentifier[-1] for i in done.ContentSequence[2:]
        ]
        for container in items(report, outcome)
        for done in container.ContentSequence
    }


def test_the_detections_say_where_calcifications_were_searched_for(exam, export):
    masses_only, every = snapshot_for(exam), [1, 2, 3, 4]
    objects = export(masses_only)
    assert detections(objects["SR"], "111063") == {"129793001": every}
    assert "Calcifications are not searched for" in objects["OT"].ImageComments

    objects = export(with_groups(masses_only))
    assert detections(objects["SR"], "111063") == dict.fromkeys(
        ["129793001", "129769006", "129770007"], every
    )
    assert values(objects["SR"], "111064") == ["111222"] and "not searched" not in objects["OT"].ImageComments

    objects = export(with_groups(masses_only, {"RCC": Unsearched.TOO_COARSE}))
    assert detections(objects["SR"], "111025") == {"129769006": [1], "129770007": [1]}
    assert (values(objects["SR"], "111064"), values(objects["SR"], "111017")) == (["111223"], ["111244"])
    assert "not searched for in RCC: the pixels are too coarse" in objects["OT"].ImageComments
    notes = [
        each.TextObjectSequence[0].UnformattedTextValue for each in objects["PR"].GraphicAnnotationSequence
    ]
    assert sum("pixels too coarse" in note for note in notes) == 1
