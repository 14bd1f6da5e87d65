"""DICOM folders, and a split that never puts one patient on two sides."""

import shutil
from collections import Counter

import pytest

from data_sets import write_dicom, write_png, write_set
from msvcl_core.errors import UserError
from msvcl_core.exam.grouping import group_exams
from msvcl_core.sources import scan
from msvcl_training.data.loading import load_samples, read_data
from msvcl_training.samples import view_pairs


def by_name(*paths):
    return {sample.image.path.stem: sample for sample in load_samples(paths)}


def unsplit_set(folder, patients):
    rows = [f"{write_png(folder / f'{n}.png').name},p{n},0.2,0.2,B" for n in patients]
    (folder / "images.csv").write_text("\n".join(["path,patient,row_mm,col_mm,density", *rows]))
    return {name: sample.split for name, sample in by_name(folder).items()}


def test_a_dicom_folder_needs_no_table(tmp_path):
    for view in ("CC", "MLO"):
        write_dicom(tmp_path / "deep" / view, "p1", view=view)
    write_dicom(tmp_path / "raw.dcm", "p1", PresentationIntentType="FOR PROCESSING")
    (tmp_path / "empty.dcm").touch()
    shutil.copy(tmp_path / "deep/CC", tmp_path / "deep/copy")
    data = read_data([tmp_path]).checked()
    assert [(s.image.vendor, s.annotated) for s in data.samples] == [("siemens", False)] * 2
    assert len(view_pairs(data.samples)) == 1
    assert [note.place.file.name for note in data.problems.notes] == ["copy", "empty.dcm", "raw.dcm"]


@pytest.mark.parametrize("given", [["."], ["dicom", "labels"], ["labels/images.csv", "dicom", "dicom"]])
def test_unlisted_files_follow_their_patient_in_the_table(tmp_path, given):
    for name, patient, view in (("cc", "p1", "CC"), ("mlo", "p1", "MLO"), ("other", "p2", "CC")):
        write_dicom(tmp_path / f"dicom/{name}.dcm", patient, view=view)
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels/images.csv").write_text("path,patient,density,split\n../dicom/cc.dcm,case 7,D,test")
    samples = load_samples(tmp_path / path for path in given)
    [(cc, mlo)] = view_pairs(samples)
    assert len(samples) == 3
    assert (cc.density, cc.split, mlo.density, mlo.split) == ("D", "test", None, "test")


def test_boxes_on_dicom_files_need_no_image_table(tmp_path):
    write_dicom(tmp_path / "marked.dcm", "p1")
    write_dicom(tmp_path / "unread.dcm", "p2")
    (tmp_path / "masses.csv").write_text("path,x0,y0,x1,y1\nmarked.dcm,10,10,50,50")
    samples = by_name(tmp_path)
    assert (samples["marked"].annotated, samples["unread"].annotated) == (True, False)


def test_a_table_of_some_images_brings_no_others_through_their_boxes(tmp_path):
    for name in ("chosen", "held-back"):
        write_dicom(tmp_path / f"{name}.dcm", name)
    (tmp_path / "masses.csv").write_text("path,x0,y0,x1,y1\nchosen.dcm,9,9,50,50\nheld-back.dcm,9,9,50,50")
    (tmp_path / "some.csv").write_text("path\nchosen.dcm")
    assert list(by_name(tmp_path / "some.csv")) == ["chosen"]


def test_one_patient_in_two_tables_cannot_be_in_two_splits(tmp_path):
    for folder, split in (("old", "train"), ("new", "test")):
        write_dicom(tmp_path / folder / "cc.dcm", "p1")
        (tmp_path / folder / "images.csv").write_text(f"path,patient,split\ncc.dcm,{folder}-1,{split}")
    with pytest.raises(UserError, match="in two splits"):
        load_samples([tmp_path])


def test_a_table_tells_apart_patients_whom_an_anonymiser_merged(tmp_path):
    for name in "ab":
        write_dicom(tmp_path / f"{name}.dcm", "ANONYMOUS")
    (tmp_path / "images.csv").write_text("path,patient,split\na.dcm,1,train\nb.dcm,2,test")
    data = read_data([tmp_path]).checked()
    assert len({sample.image.patient for sample in data.samples}) == 2
    assert "If they are one, give them one name" in data.problems.notes[-1].text


def test_equal_names_in_two_data_sets_are_different_people(tmp_path):
    folders = [tmp_path / site / "data" for site in ("north", "south")]
    for folder in folders:
        write_png(folder / f"{folder.parent.name}.png")
        (folder / "images.csv").write_text(f"path,patient,row_mm,col_mm\n{folder.parent.name}.png,1,0.2,0.2")
    assert len({sample.image.patient for sample in load_samples(folders)}) == 2
    assert len(group_exams(scan(folders))) == 2


def test_the_split_survives_new_patients_a_move_and_another_order(tmp_path):
    few = unsplit_set(tmp_path / "here", range(40))
    many = unsplit_set(tmp_path / "there", reversed(range(200)))
    assert few.items() <= many.items()
    counts = Counter(many.values())
    assert 20 <= counts["val"] <= 40
    assert 20 <= counts["test"] <= 40


@pytest.mark.parametrize("first", range(0, 30, 3))
def test_three_labelled_patients_fill_every_split(tmp_path, first):
    assert set(unsplit_set(tmp_path, range(first, first + 3)).values()) == {"train", "val", "test"}


def test_a_given_split_is_never_changed(tmp_path):
    write_set(tmp_path)
    table = tmp_path / "images.csv"
    table.write_text(table.read_text().replace("val", "train").replace("test", "train"))
    assert {sample.split for sample in load_samples([table])} == {"train"}
