"""An image's identity, and which of its copies counts."""

import os
import random
import shutil
import zipfile
from itertools import count

import numpy as np
import pytest
from PIL import Image
from pydicom import uid

from dicom_files import RAMP, mammogram, save
from msvcl_core.errors import UnreadableImage
from msvcl_core.exam.copies import Difference, successor
from msvcl_core.exam.grouping import group_exams
from msvcl_core.exam.image import Side, View
from msvcl_core.pixels import read_pixels
from msvcl_core.sources import read_header, scan

OTHER = RAMP[::-1]
LEFT = {"ImageLaterality": "L", "PatientOrientation": ["A", "R"]}


@pytest.fixture
def arrive(tmp_path):
    """Writes one more file with the same UID, later than the last, under a name that sorts anywhere."""
    clock, names = count(1), random.Random(0)

    def write(values=RAMP, syntax=uid.ExplicitVRLittleEndian, bits=12, **changes):
        made = mammogram(values, bits, **{"SOPInstanceUID": "1.5"} | changes)
        file = save(made, tmp_path / f"{names.random()}.dcm", syntax)
        os.utime(file, (0, 10**9 + next(clock)))
        return read_header(file)

    return write


def test_an_image_that_is_there_twice_shows_once_and_corrects_nothing(arrive):
    old, new = arrive(), arrive(syntax=uid.JPEGLSLossless)
    (exam,) = group_exams([old, new])
    assert (exam.images, exam.copies, exam.corrections) == ((new,), (old,), ())


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.JPEGLSLossless])
@pytest.mark.parametrize(
    ("changes", "difference"),
    [
        ({"PatientName": "X^Y"}, Difference.PATIENT),
        ({"PatientBirthDate": "19610101"}, Difference.PATIENT),
        ({"AccessionNumber": "7"}, Difference.STUDY),
        (LEFT, Difference.POSITION),
        ({"ViewPosition": "MLO"}, Difference.POSITION),
        ({"ImagerPixelSpacing": [0.4, 0.4]}, Difference.SPACING),
    ],
)
def test_the_newest_copy_wins_and_says_what_it_corrected(arrive, changes, difference, syntax):
    old, new = arrive(ImageComments="a larger file " * 50), arrive(syntax=syntax, **changes)
    for listed in ([old, new], [new, old]):
        (exam,) = group_exams(listed)
        assert exam.images == (new,) and exam.is_corrected(new) and not exam.disputed
        assert [correction.differences for correction in exam.corrections] == [(difference,)]
    assert successor(old, [new]) is new


def test_replaced_pixels_are_a_correction(arrive):
    old, new = arrive(), arrive(OTHER)
    (exam,) = group_exams([old, new])
    assert exam.images == (new,) and exam.corrections[0].differences == (Difference.PIXELS,)


def test_a_corrected_patient_id_takes_the_image_from_the_wrong_patient(arrive):
    wrong, stays, right = arrive(), arrive(OTHER, SOPInstanceUID="1.6", **LEFT), arrive(PatientID="2")
    exams = group_exams([wrong, stays, right])
    assert {exam.identity.patient_id: exam.images for exam in exams} == {"1": (stays,), "2": (right,)}


@pytest.mark.parametrize("who", [{"PatientName": "OTHER^Woman"}, {"PatientID": "2"}])
def test_another_womans_image_with_the_same_uid_is_no_correction(arrive, who):
    hers, other = arrive(), arrive(OTHER, **who)
    assert [exam.images for exam in group_exams([hers, other])] == [(hers,), (other,)]
    assert successor(hers, [other]) is None


@pytest.mark.parametrize("first, second", [({}, LEFT), ({"ViewPosition": None}, {"ViewPosition": None})])
def test_images_that_share_a_uid_keep_their_own_ids_whatever_else_is_there(arrive, first, second):
    one, two = arrive(**first), arrive(OTHER, **second)
    (exam,) = group_exams([one, two])
    assert {image.id for image in exam.images} == {one.id, two.id} and one.id != two.id
    assert [successor(image, exam.images) for image in (one, two)] == [one, two]
    assert successor(one, [two]) is None


def test_an_id_and_a_digest_outlast_encoding_packing_and_a_corrected_name(arrive, tmp_path):
    images = [arrive(), arrive(syntax=uid.JPEG2000Lossless), arrive(syntax=uid.ExplicitVRBigEndian)]
    images.append(arrive(PatientName="X^Y"))
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(images[0].path, "a")
    images += [*scan([tmp_path / "a.zip"]), images[0].placed(Side.LEFT, View.MLO)]
    assert len({(image.id, read_pixels(image).digest) for image in images}) == 1


def test_one_changed_pixel_changes_the_digest(arrive):
    touched = RAMP.copy()
    touched[-1, -1] -= 1
    assert read_pixels(arrive()).digest != read_pixels(arrive(touched)).digest


def test_images_are_told_apart_below_a_wide_band_of_air(arrive):
    def breast(seed):
        values = np.zeros((1200, 1000), np.uint16)
        values[700:900, :300] = np.random.default_rng(seed).integers(4096, size=(200, 300))
        return values

    assert len(group_exams([arrive(breast(0)), arrive(breast(1), **LEFT)])[0].images) == 2


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.JPEGLSLossless])
def test_a_newer_copy_that_is_cut_off_does_not_win(arrive, syntax):
    whole, file = arrive(syntax=syntax), arrive(syntax=syntax).path
    file.write_bytes(file.read_bytes()[:-100])
    (exam,) = group_exams([whole, read_header(file)])
    assert exam.images == (whole,) and not exam.corrections


def test_a_lossy_copy_wins_only_if_it_corrects_something(arrive):
    original = arrive()
    copy, corrected = (arrive(LossyImageCompression="01", **more) for more in ({}, {"PatientName": "X^Y"}))
    assert group_exams([original, copy])[0].images == (original,)
    assert group_exams([original, corrected])[0].images == (corrected,)


def test_pixels_that_were_replaced_after_listing_are_not_shown_as_the_listed_ones(arrive):
    listed = arrive()
    arrive(OTHER).path.replace(listed.path)
    with pytest.raises(UnreadableImage, match="changed since it was listed"):
        read_pixels(listed)


def test_a_picture_keeps_its_id_when_its_folder_is_renamed(tmp_path):
    for name, values in (("cc", RAMP), ("mlo", OTHER)):
        (tmp_path / "old" / name).mkdir(parents=True)
        Image.fromarray(values).save(tmp_path / "old" / name / "1.png")
    (tmp_path / "old" / "images.csv").write_text(
        "path,patient,side,view\ncc/1.png,7,L,CC\nmlo/1.png,7,L,MLO\n"
    )
    (before,) = group_exams(scan([tmp_path / "old"]))
    (after,) = group_exams(scan([shutil.move(tmp_path / "old", tmp_path / "new")]))
    assert tuple(successor(image, after.images) for image in before.images) == after.images
    assert [image.id for image in before.images] == [image.id for image in after.images]
    assert len({image.id for image in after.images}) == 2
