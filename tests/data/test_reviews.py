"""Labels of a whole breast, and a review of places, as `msvcl-train` reads them."""

import pytest

from data_sets import write_set
from msvcl_core.errors import UserError
from msvcl_training.data.loading import calibration_only, load_samples
from msvcl_training.data.review import with_reviews

IMAGES = """\
path,patient,side,view,row_mm,col_mm,breast_pathology,breast_birads,split
images/a_cc.png,a,L,CC,0.3,0.3,Malignant,BI-RADS 4c,train
images/a_mlo.png,a,L,MLO,0.3,0.3,malignant,4C,train
images/b_cc.png,b,R,CC,0.3,0.3,benign,3,val
images/c_mlo.png,c,R,MLO,0.3,0.3,,1,test
"""
HEADER = "path,x0,y0,x1,y1,verdict,lesion\n"


def reviewed(folder, rows):
    """The review lies apart from the images, and knows only their names."""
    write_set(folder / "set", IMAGES, None)
    (folder / "mine.review.csv").write_text(HEADER + rows)
    return by_name(with_reviews(load_samples([folder / "set", folder / "mine.review.csv"])))


def by_name(samples):
    return {sample.image.path.stem: sample for sample in samples}


def test_breast_labels_need_no_boxes_and_a_negative_reading_is_mass_free(tmp_path):
    samples = by_name(load_samples([write_set(tmp_path, IMAGES, None)]))
    assert {name: (s.breast_malignant, s.breast_birads, s.annotated) for name, s in samples.items()} == {
        "a_cc": (True, "4C", False),
        "a_mlo": (True, "4C", False),
        "b_cc": (False, "3", False),
        "c_mlo": (None, "1", True),
    }


def test_views_of_one_breast_with_two_pathologies_are_refused(tmp_path):
    write_set(tmp_path, IMAGES.replace("Malignant", "benign"), None)
    with pytest.raises(UserError, match="another breast_pathology"):
        load_samples([tmp_path])


def test_a_breasts_only_reviewed_mass_takes_its_labels(tmp_path):
    samples = reviewed(tmp_path, "a_cc.png,10,10,50,50,Mass,1\na_mlo.png,10,10,50,50,unsure,\n")
    assert [(mass.malignant, mass.birads) for mass in samples["a_cc"].masses] == [(True, "4C")]
    assert (samples["a_mlo"].annotated, samples["a_mlo"].masses) == (True, ())
    assert not samples["b_cc"].annotated


def test_of_two_masses_in_a_malignant_breast_neither_is_taken_for_the_cancer(tmp_path):
    samples = reviewed(tmp_path, "a_cc.png,10,10,50,50,mass,1\na_mlo.png,10,10,50,50,mass,2\n")
    assert [(mass.malignant, mass.birads) for mass in samples["a_cc"].masses] == [(None, "")]


def test_a_cancer_that_the_review_did_not_find_never_becomes_normal_tissue(tmp_path):
    samples = reviewed(tmp_path, "a_cc.png,10,10,50,50,not a mass,\nb_cc.png,10,10,50,50,not a mass,\n")
    assert (samples["a_cc"].annotated, samples["b_cc"].annotated) == (False, True)


def test_a_review_gives_an_evaluation_nothing_to_score(tmp_path):
    write_set(tmp_path, IMAGES, None)
    (tmp_path / "review.csv").write_text(HEADER + "images/a_cc.png,10,10,50,50,mass,1\n")
    sample = by_name(load_samples([tmp_path]))["a_cc"]
    assert (len(sample.review), sample.masses, sample.annotated) == (1, (), False)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a_cc.png,10,10,50,50,perhaps,\n", "Write mass, not a mass or unsure"),
        ("a_cc.png,10,10,50,50,,\n", "Nothing is in verdict"),
        ("other.png,10,10,50,50,mass,\n", "other.png is missing"),
    ],
)
def test_a_bad_row_of_a_review_is_named(tmp_path, row, message):
    with pytest.raises(UserError, match=message):
        reviewed(tmp_path, row)


def test_data_to_calibrate_on_is_never_trained_on_and_keeps_its_test_split_out(tmp_path):
    samples = by_name(calibration_only([write_set(tmp_path, IMAGES, None)], []))
    assert {name: s.split for name, s in samples.items()} == {"a_cc": "val", "a_mlo": "val", "b_cc": "val"}
