import pytest

from data_sets import write_set
from msvcl_training.data.loading import load_samples, read_data

HEADER = "path,x0,y0,x1,y1,pathology\n"


def by_name(*paths):
    return {sample.image.path.stem: sample for sample in load_samples(paths)}


def test_only_a_set_with_the_table_says_which_images_hold_no_group(tmp_path):
    write_set(tmp_path)
    assert not any(sample.free_of_groups for sample in load_samples([tmp_path]))
    (tmp_path / "calcifications.csv").write_text(HEADER + "images/a_cc.png,20,40,75,83,malignant\n")
    samples = by_name(tmp_path / "images.csv")
    assert [(one.box, one.malignant) for one in samples["a_cc"].groups] == [((20, 40, 75, 83), True)]
    assert len(samples["a_cc"].masses) == 1
    assert {name for name, sample in samples.items() if sample.free_of_groups} == {"c_mlo"}
    assert samples["a_mlo"].groups_annotated  # but its cancer may hold a group that nobody outlined


def test_a_review_may_lie_apart_and_no_figure_rests_on_it(tmp_path):
    review = tmp_path / "site.calcifications.csv"
    rows = ["a_cc.png,20,40,75,83,group", "a_mlo.png,20,40,75,83,unsure", "b_cc.png,20,40,75,83,not a group"]
    review.write_text("\n".join(["path,x0,y0,x1,y1,verdict", *rows]))
    samples = by_name(write_set(tmp_path / "site"), review)
    assert {name for name, sample in samples.items() if sample.free_of_groups} == {"b_cc", "c_mlo"}
    assert not any(sample.groups or sample.groups_annotated for sample in samples.values())


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ("images/a_cc.png,20,40,900,83,", "lies outside"),
        ("images/a_cc.png,0.1,0.2,0.3,0.4,", "too small for a group"),
        ("images/a_cc.png,20,40,75,,", "Nothing is in y1"),
        ("images/a_cc.png,20,40,75,83,\nimages/a_cc.png,20,40,75,83,", "duplicate"),
        ("images/z.png,20,40,75,83,", "is missing"),
    ],
)
def test_a_bad_row_is_named(tmp_path, rows, problem):
    (write_set(tmp_path) / "calcifications.csv").write_text(HEADER + rows)
    (error,) = map(str, read_data([tmp_path]).problems.errors)
    assert problem in error
    assert "calcifications.csv" in error
