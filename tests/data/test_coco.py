"""Boxes from annotation tools."""

import json

import pytest

from data_sets import COLUMNS, ROWS, write_dicom, write_set
from msvcl_core.errors import UserError
from msvcl_training.data.loading import load_samples, read_data

BOX = {"image_id": 1, "category_id": 1, "bbox": [20, 40, 50, 30]}


def write_coco(file, annotations=(BOX,), name="images/a_cc.png", size=(COLUMNS, ROWS), category="Mass"):
    coco = {
        "images": [{"id": 1, "file_name": name, "width": size[0], "height": size[1]}],
        "categories": [{"id": 1, "name": category}, {"id": 2, "name": "benign calcification"}],
        "annotations": annotations,
    }
    file.write_text(json.dumps(coco))
    return file


def test_boxes_and_their_attributes_are_read(tmp_path):
    write_set(tmp_path, masses=None)
    labelled = BOX | {"attributes": {"BI-RADS": "4b", "lesion": 7, "occluded": False}}
    write_coco(tmp_path / "masses.json", [labelled, BOX | {"category_id": 2}], category="malignant mass")
    data = read_data([tmp_path]).checked()
    [mass] = data.samples[0].masses
    assert (mass.box, mass.birads, mass.lesion, mass.malignant) == ((20, 40, 70, 70), "4B", "7", True)
    assert "1 boxes of 'benign calcification' are left out" in str(data.problems.notes[0])


def test_boxes_drawn_on_a_smaller_png_land_on_the_dicom_file(tmp_path):
    write_dicom(tmp_path / "dicom/IM1.dcm", "p1")
    export = write_coco(tmp_path / "export.json", name="upload/IM1.png", size=(COLUMNS // 2, ROWS // 2))
    [sample] = load_samples([tmp_path / "dicom", export])
    assert sample.masses[0].box == (40, 80, 140, 140)
    assert sample.annotated


def test_a_name_that_fits_two_images_is_not_guessed(tmp_path):
    for patient in ("p1", "p2"):
        write_dicom(tmp_path / patient / "IM1.dcm", patient)
    write_coco(tmp_path / "masses.json", name="IM1.png")
    with pytest.raises(UserError, match="2 images are named IM1"):
        load_samples([tmp_path])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"size": (640, 640)}, "annotation 1: .* was drawn on 640 × 640 pixels"),
        ({"annotations": [BOX, BOX | {"bbox": [1, 2]}]}, "annotation 2: bbox"),
        ({"annotations": [BOX | {"image_id": 9}]}, "annotation 1: No image has the id 9"),
        ({"annotations": [BOX | {"bbox": [300, 0, 30, 30]}]}, "annotation 1: .* lies outside"),
        ({"annotations": None}, "is not COCO JSON"),
        ({"category": "object"}, "If they are masses, name it"),
    ],
)
def test_a_fault_is_named_by_its_annotation(tmp_path, settings, message):
    write_set(tmp_path, masses=None)
    with pytest.raises(UserError, match=message):
        load_samples([write_coco(tmp_path / "export.json", **settings)])
