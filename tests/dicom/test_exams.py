"""Finding files, and grouping them into exams."""

import os
import struct
import zipfile

import pytest
from PIL import Image
from pydicom.fileset import FileSet

from dicom_files import RAMP, RAW, mammogram, save
from msvcl_core.exam.findings import ImageResult
from msvcl_core.exam.grouping import PatientMatch, group_exams, paired_views, priors_of
from msvcl_core.exam.image import ImageInfo, Side, View
from msvcl_core.pixels import read_pixels
from msvcl_core.sources import scan

FOUR = [{"ImageLaterality": side, "ViewPosition": view} for view in ("CC", "MLO") for side in "RL"]


@pytest.fixture
def exams_of(tmp_path):
    def exams(*changes):
        for number, each in enumerate(changes):
            save(mammogram(**each), tmp_path / f"{number}.dcm")
        return group_exams(scan([tmp_path]))

    return exams


def names(images):
    return [image.path.stem for image in images]


def verdicts(*paths, **options):
    return {e.path.name: e.status if isinstance(e, ImageResult) else e.label for e in scan(paths, **options)}


def test_eight_files_give_four_views(exams_of):
    (exam,) = exams_of(*(each | {"SOPClassUID": RAW} for each in FOUR), *FOUR)
    assert [image.label for image in exam.readable] == ["RCC", "LCC", "RMLO", "LMLO"]
    assert names(exam.at(Side.LEFT, View.MLO)) == ["7"] and len(exam.images) == 8


def test_a_lone_raw_file_hangs_and_says_so(exams_of):
    (exam,) = exams_of({"SOPClassUID": RAW})
    assert [image.label for image in exam.at(Side.RIGHT, View.CC)] == ["RCC raw, not for reading"]


def test_the_newest_true_2d_image_hangs_first(exams_of):
    (exam,) = exams_of(
        {"StudyTime": "0900"},
        {"StudyTime": "0905"},
        {"StudyTime": "0910", "ImageType": "DERIVED\\PRIMARY\\\\GENERATED_2D"},
        {"StudyTime": "0915", "EstimatedRadiographicMagnificationFactor": 1.8},
    )
    assert names(exam.at(Side.RIGHT, View.CC)) == ["1", "0", "3", "2"]


def test_an_ml_view_never_fills_the_mlo_slot(exams_of):
    (exam,) = exams_of({"ViewPosition": "ML"})
    assert exam.at(Side.RIGHT, View.MLO) == () and len(exam.readable) == 1


@pytest.mark.parametrize(
    "other",
    [
        {"PatientID": "2"},
        {"PatientName": "TEST^Two"},
        {"IssuerOfPatientID": "B"},
        {"PatientBirthDate": "19500101"},
        {"StudyInstanceUID": "1.9"},
    ],
)
def test_other_people_and_studies_are_other_exams(exams_of, other):
    known = {"IssuerOfPatientID": "A", "PatientBirthDate": "19600101"}
    one, two = exams_of(known, known | other)
    assert one.key != two.key
    assert one.disputed == two.disputed == ("StudyInstanceUID" not in other)


@pytest.mark.parametrize(
    "more",
    [
        {"IssuerOfPatientID": "A"},
        {"PatientBirthDate": "19600101"},
        {"PatientName": "Tést^ONE^Maria", "SpecificCharacterSet": "ISO_IR 192"},
    ],
)
def test_a_detail_on_two_views_of_four_does_not_split_the_study(exams_of, more):
    (exam,) = exams_of(*FOUR[:2], *(each | more for each in FOUR[2:]))
    assert len(exam.images) == 4 and exam.identity == exam.images[2].identity and not exam.disputed
    assert paired_views(exam.images) == [(0, 2), (1, 3)]


def test_an_image_that_would_fit_two_patients_joins_neither(exams_of):
    exams = exams_of({"PatientName": "TEST^One"}, {"PatientName": "TEST^Two"}, {"PatientName": ""})
    assert len({exam.key for exam in exams}) == 3


def test_a_damaged_view_is_no_copy_of_another_with_its_uid(exams_of):
    same = {"SOPInstanceUID": "1.5"}
    (exam,) = exams_of(same, same | {"ImageLaterality": "L", "PixelData": None})
    assert [image.label for image in exam.images] == ["RCC", "LCC"]


def test_priors_need_id_name_issuer_and_birth_date(exams_of):
    def study(year, **more):
        return {
            "StudyInstanceUID": f"1.{year}",
            "StudyDate": f"{year}0101",
            "PatientBirthDate": "19600101",
        } | more

    now, *_ = exams = exams_of(
        study(2024),
        study(2020, PatientName="Test^One^Maria"),
        study(2022, PatientName="MARRIED^One"),
        study(2025),
        study(2019, PatientBirthDate="19610101"),
        study(2018, IssuerOfPatientID="B"),
        study(2017, PatientID="2"),
    )
    found = [(prior.taken.year, match) for prior, match in priors_of(now, exams)]
    assert found == [
        (2022, PatientMatch.CONFLICT),
        (2020, PatientMatch.SAME),
        (2019, PatientMatch.CONFLICT),
        (2018, PatientMatch.CONFLICT),
    ]


def test_each_file_of_a_folder_is_listed_once_with_its_fate(tmp_path):
    folder = tmp_path / "Маммография 乳房"
    whole = save(mammogram(), folder / "good.dcm").read_bytes()
    for name, data in {
        "empty.dcm": b"",
        "cut.dcm": whole[:400],
        "foreign.dcm": b"<html>",
        "notes.txt": b"hi",
    }.items():
        (folder / name).write_bytes(data)
    assert verdicts(tmp_path, folder / "good.dcm") == {
        "good.dcm": "RCC",
        "empty.dcm": "failed",
        "cut.dcm": "failed",
        "foreign.dcm": "failed",
        "notes.txt": "skipped",
    }
    assert len(list(scan([tmp_path, folder / "good.dcm"]))) == 5


@pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")
def test_link_loops_and_pipes_do_not_hang_a_listing(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "self").symlink_to(tmp_path / "self")
    os.mkfifo(tmp_path / "pipe")
    assert verdicts(tmp_path) == {"pipe": "failed", "self": "failed"}
    assert verdicts(tmp_path / "pipe") == {"pipe": "failed"}


@pytest.mark.skipif(os.name == "nt", reason="needs links, pipes and long paths")
def test_a_folder_is_walked_to_any_depth_and_once_however_many_links_lead_to_it(tmp_path):
    deep = tmp_path / "tree"
    for _ in range(600):
        (deep := deep / "a").mkdir(parents=True)
    save(mammogram(), deep / "image.dcm")
    (tmp_path / "tree" / "0").symlink_to(deep)
    (tmp_path / "tree" / "up").symlink_to(tmp_path)
    save(mammogram(), tmp_path / "outside.dcm")
    os.mkfifo(tmp_path / "tree" / "images.csv")
    assert [entry.path.name for entry in scan([tmp_path / "tree"])] == ["images.csv", "image.dcm"]
    (deep / "image.dcm").unlink()
    os.removedirs(deep)  # pytest's own clearing up recurses


def test_a_dicomdir_opens_its_disc(tmp_path):
    disc = FileSet()
    for each in FOUR:
        disc.add(
            save(
                mammogram(StudyTime="1200", StudyID="1", SeriesNumber=1, InstanceNumber=1, **each),
                tmp_path / "a.dcm",
            )
        )
    disc.write(tmp_path / "cd")
    assert sorted(verdicts(tmp_path / "cd" / "DICOMDIR").values()) == [
        "LCC",
        "LMLO",
        "RCC",
        "RMLO",
        "skipped",
    ]


def test_a_zip_is_read_in_place_whatever_its_names(tmp_path):
    with zipfile.ZipFile(tmp_path / "exam.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, each in zip(["検査/1", "../../2.dcm", "/3.dcm", "C:\\4.dcm"], FOUR, strict=True):
            archive.writestr(name, save(mammogram(**each), tmp_path / "a.dcm").read_bytes())
    images = list(scan([tmp_path / "exam.zip"]))
    assert len(images) == 4 and all((read_pixels(image).values == RAMP).all() for image in images)
    assert all(image.path.resolve().is_relative_to(tmp_path / "exam.zip") for image in images)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.dcm", "exam.zip"]


def test_a_zip_past_the_limit_is_refused_from_its_directory(tmp_path):
    with zipfile.ZipFile(tmp_path / "big.zip", "w") as archive:
        for number in range(10):
            archive.writestr(f"{number}.dcm", b"12345")
    sizes = struct.pack("<LL", 5, 5)
    (tmp_path / "big.zip").write_bytes(
        (tmp_path / "big.zip").read_bytes().replace(sizes, struct.pack("<LL", 5, 4 * 10**9))
    )
    (entry,) = scan([tmp_path / "big.zip"])
    assert entry.status == "failed" and "32 GiB" in entry.reason


def test_a_table_gives_pictures_their_side_view_and_spacing(tmp_path):
    for name in "abc":
        Image.new("L", (200, 300)).save(tmp_path / f"{name}.png")
    (tmp_path / "images.csv").write_text(
        "path,patient,side,view,row_mm,col_mm,split\na.png,7,L,CC,0.3,0.4,val\nb.png,7,,MLO,0.3,0.4,test\ngone.png,8,L,CC,0.3,0.4,test\n"
    )
    assert verdicts(tmp_path) == {"a.png": "LCC", "b.png": "? MLO", "gone.png": "failed", "c.png": "? ?"}
    assert verdicts(tmp_path / "images.csv", split="val") == {"a.png": "LCC"}
    listed, alone = group_exams(entry for entry in scan([tmp_path]) if isinstance(entry, ImageInfo))
    assert [image.refusal for image in listed.images] == [None, None]
    assert "spacing is unknown" in str(alone.images[0].refusal)


def test_a_table_is_found_in_any_letter_case_and_with_tabs(tmp_path):
    Image.new("L", (800, 800)).save(tmp_path / "a.png")
    table = tmp_path / "Images.CSV"
    table.write_text("path\tside\tview\na.png\tL\tCC\n")
    assert verdicts(tmp_path) == {"a.png": "LCC"}
    assert verdicts(table.rename(tmp_path / "rows.tsv")) == {"a.png": "LCC"}
