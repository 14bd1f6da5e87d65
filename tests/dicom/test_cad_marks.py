"""Other systems' CAD reports."""

import zipfile

import numpy as np
import pytest
from pydicom import uid

from dicom_files import RAMP, STUDY, foreign_finding, foreign_report, mammogram, save
from msvcl_core.dicom.cad_marks import read_cad_report
from msvcl_core.dicom.content import dataset
from msvcl_core.imaging.cad_placement import place_mark
from msvcl_core.sources import read_header

RAW_UID = "1.2.3.9"


def marks_of(tmp_path, *findings, **options):
    return read_cad_report(
        save(foreign_report(RAW_UID, findings, **options), tmp_path / "sr.dcm", uid.ImplicitVRLittleEndian),
        STUDY,
    ).marks


def test_rendering_intent_decides_what_is_offered(tmp_path):
    marks = marks_of(tmp_path, *(foreign_finding([n, 5], intent=f"11115{n}") for n in range(3)))
    assert [(mark.outline, mark.optional) for mark in marks] == [(((0, 5),), False), (((1, 5),), True)]
    assert marks_of(tmp_path, foreign_finding([1, 5]), intent="111152") == ()


@pytest.mark.parametrize(
    ("kind", "data", "bounds"),
    [
        ("CIRCLE", [50, 60, 53, 64], [45, 55, 55, 65]),
        ("ELLIPSE", [40, 60, 60, 60, 50, 55, 50, 65], [40, 55, 60, 65]),
        ("POLYLINE", [1, 2, 9, 3, 4, 8, 1, 2], [1, 2, 9, 8]),
    ],
)
def test_outlines_keep_their_place(tmp_path, kind, data, bounds):
    (mark,) = marks_of(tmp_path, foreign_finding(data, kind))
    assert [*np.min(mark.outline, 0), *np.max(mark.outline, 0)] == pytest.approx(bounds)
    assert (mark.image, mark.finding) == (RAW_UID, "mass")


def test_broken_references_and_coordinates_draw_nothing(tmp_path):
    broken = [
        foreign_finding([1, 2], position=[1, 7, 1]),
        foreign_finding([1, 2, 3]),
        foreign_finding([np.nan, 2]),
    ]
    assert marks_of(tmp_path, *broken) == ()


@pytest.mark.parametrize(
    ("preserved", "axes", "expected"),
    [
        ("YES", None, [(10, 20)]),
        ("NO", None, []),
        (None, None, []),
        ("REORIENTED_ONLY", None, []),
        ("REORIENTED_ONLY", "A\\R", [(128 - 10, 160 - 20)]),
        ("REORIENTED_ONLY", "R\\P", [(20, 160 - 10)]),
    ],
)
def test_a_mark_on_a_raw_twin_follows_only_where_locations_are_kept(tmp_path, preserved, axes, expected):
    source = dataset(
        ReferencedSOPInstanceUID=RAW_UID, SpatialLocationsPreserved=preserved, PatientOrientation=axes
    )
    image = read_header(save(mammogram(RAMP, SourceImageSequence=[source]), tmp_path / "a.dcm"))
    (mark,) = marks_of(tmp_path, foreign_finding([10, 20]))
    assert [(each.image, *each.outline) for each in place_mark(mark, [image])] == [
        (image.uid, p) for p in expected
    ]


def test_a_mark_is_placed_on_neither_of_two_images_with_its_uid(tmp_path):
    right, left = (
        read_header(save(mammogram(SOPInstanceUID=RAW_UID, ImageLaterality=side), tmp_path / side))
        for side in "RL"
    )
    (mark,) = marks_of(tmp_path, foreign_finding([10, 20]))
    assert (place_mark(mark, [right]), place_mark(mark, [right, left])) == ([mark], [])


def test_a_report_is_read_inside_a_zip(tmp_path):
    (mark,) = marks_of(tmp_path, foreign_finding([10, 20]))
    with zipfile.ZipFile(tmp_path / "cd.zip", "w") as archive:
        archive.write(tmp_path / "sr.dcm", "DICOM/1")
    assert read_cad_report(tmp_path / "cd.zip" / "DICOM" / "1", STUDY).marks == (mark,)
