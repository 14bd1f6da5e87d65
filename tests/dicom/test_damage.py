"""A damaged file costs itself, with a reason, and nothing else."""

import os
import signal
import struct
import zipfile
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from pydicom import uid

from dicom_files import FORMS, RAMP, code, mammogram, needs_dcmtk, recoded, save
from msvcl_core.dicom import decoders
from msvcl_core.dicom.content import dataset
from msvcl_core.dicom.file import salvage_dicom
from msvcl_core.errors import UnreadableImage
from msvcl_core.exam.grouping import group_exams
from msvcl_core.exam.image import ImageInfo
from msvcl_core.pixels import read_pixels
from msvcl_core.sources import read_header, scan

COMPRESSED = [uid.JPEGLSLossless, uid.JPEG2000Lossless, uid.RLELossless]
PLAIN = [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian]
# Places are fractions of the file, cubed so that the header gets most of the damage.
DAMAGE = st.lists(
    st.tuples(
        st.floats(0, 1), st.sampled_from([0, 1, 4, 10**6]), st.binary(max_size=4) | st.just(b"\xff" * 4)
    ),
    min_size=1,
    max_size=4,
)


def seeded(examples):
    checks = list(HealthCheck)
    return settings(
        max_examples=examples, derandomize=True, deadline=None, database=None, suppress_health_check=checks
    )


def sample(tmp_path, kind):
    if kind in ("PNG", "JPEG"):
        stream = BytesIO()
        Image.fromarray((RAMP >> 4).astype("u1")).save(stream, kind)
        return stream.getvalue()
    made = FORMS["signed table"](mammogram(), RAMP[:24, :16]) if kind in PLAIN else mammogram()
    made.ViewCodeSequence = [code("399162004", ViewModifierCodeSequence=[code("399055006")])]
    made["ViewCodeSequence"].is_undefined_length = True
    made.update(dataset(SpecificCharacterSet="ISO_IR 192", PatientName="Zoë", NumberOfFrames=1))
    if kind != "ZIP":
        return save(made, tmp_path / "whole", kind).read_bytes()
    stream = BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(save(mammogram(RAMP[:8, :8]), tmp_path / "whole"), "a.dcm")
    return stream.getvalue()


def read_or_refuse(file, whole, damage):
    data = bytearray(whole)
    for place, removed, inserted in damage:
        at = int(len(data) * (place if whole.startswith(b"PK") else place**3))
        data[at : at + (len(inserted) if removed == 4 else removed)] = inserted
    file.write_bytes(data)
    entries = list(scan([file]))
    assert entries and all(isinstance(entry, ImageInfo) or entry.reason for entry in entries)
    for exam in group_exams(entry for entry in entries if isinstance(entry, ImageInfo)):
        try:
            grey = read_pixels(exam.images[0]).shrunk(8, 8)
        except UnreadableImage as error:
            assert str(error)
        else:
            assert ((grey >= 0) & (grey <= 1.0001)).all()


@pytest.mark.filterwarnings("ignore:::pydicom")
@pytest.mark.parametrize("kind", [*PLAIN, *COMPRESSED, "PNG", "JPEG", "ZIP"])
def test_any_damage_gives_a_picture_or_a_reason(tmp_path, kind):
    whole = sample(tmp_path, kind)

    @seeded(25 if kind in COMPRESSED else 120)
    @given(DAMAGE)
    def check(damage):
        read_or_refuse(tmp_path / "a.dcm", whole, damage)

    check()


@pytest.mark.parametrize("syntax", [PLAIN[0], *COMPRESSED])
def test_a_file_cut_inside_its_pixels_keeps_its_place_and_fails(tmp_path, syntax):
    file = save(mammogram(), tmp_path / "a.dcm", syntax)
    file.write_bytes(file.read_bytes()[:-100])
    image = read_header(file)
    assert image.label == "RCC"
    with pytest.raises(UnreadableImage, match="ends inside its pixel data"):
        read_pixels(image)


@pytest.mark.parametrize(
    "syntax", [uid.JPEG2000Lossless, pytest.param(uid.JPEGLosslessSV1, marks=needs_dcmtk)]
)
def test_half_a_codestream_in_a_whole_file_fails(tmp_path, syntax):
    file = recoded(save(mammogram(), tmp_path / "a.dcm", syntax), lambda data: data[: len(data) // 2])
    with pytest.raises(UnreadableImage, match="cut off"):
        read_pixels(read_header(file))


def test_a_whole_copy_hangs_before_a_cut_one(tmp_path):
    made = mammogram()
    cut, whole = save(made, tmp_path / "a.dcm"), save(made, tmp_path / "b.dcm")
    cut.write_bytes(cut.read_bytes()[:-100])
    (exam,) = group_exams(scan([tmp_path]))
    assert [image.path for image in exam.images] == [whole]


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    image = read_header(save(mammogram(Rows=60000, Columns=60000), tmp_path / "a.dcm"))
    with pytest.raises(UnreadableImage, match="limit of 120 million"):
        read_pixels(image)


@pytest.mark.parametrize("zeros", [False, True])
def test_a_header_cut_after_its_study_keeps_its_exam_and_yields_to_a_whole_copy(tmp_path, zeros):
    file = save(mammogram(), tmp_path / "a.dcm")
    whole, data = read_header(file), file.read_bytes()
    for end in range(data.index(b"\x20\0\x0e\0"), data.index(b"\xe0\x7f\x10\0") + 1):
        (tmp_path / "cut.dcm").write_bytes(data[:end].ljust(len(data) if zeros else 0, b"\0"))
        cut = read_header(tmp_path / "cut.dcm")
        assert isinstance(cut.refusal, UnreadableImage)
        (exam,) = group_exams([cut, whole])
        assert (exam.images, exam.copies) == ((whole,), (cut,))


def test_zeros_that_begin_inside_a_sequence_end_the_reading(tmp_path):
    whole = sample(tmp_path, uid.ExplicitVRLittleEndian)
    inside = whole.index(b"\x54\0\x20\x02") + 12  # at the view code's first item
    with BytesIO(whole[:inside] + bytes(10**6)) as stream:
        assert "damaged" in salvage_dicom(stream).damage and stream.tell() < inside + 1000


def test_a_file_that_inflates_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("msvcl_core.dicom.file.MAX_HEADER_BYTES", 10**4)
    with pytest.raises(UnreadableImage, match="inflates to more"):
        read_header(save(mammogram(RAMP * 0), tmp_path / "a.dcm", uid.DeflatedExplicitVRLittleEndian))


def test_a_codestream_cannot_claim_more_pixels_than_the_header(tmp_path):
    file = save(mammogram(), tmp_path / "a.dcm", uid.JPEG2000Lossless)
    recoded(file, lambda data: data.replace(struct.pack(">LL", 128, 160), struct.pack(">LL", 60000, 60000)))
    with pytest.raises(UnreadableImage, match="another size"):
        read_pixels(read_header(file))


@pytest.mark.skipif(os.name == "nt", reason="stops a process with a signal")
@pytest.mark.parametrize("fault", ["crash", "hang"])
def test_a_decoder_that_crashes_or_hangs_costs_one_image(tmp_path, monkeypatch, fault):
    image = read_header(save(mammogram(), tmp_path / "a.dcm", uid.JPEGLSLossless))
    borrow = decoders._borrow

    def doomed():
        child = borrow()
        child.process.send_signal(signal.SIGKILL if fault == "crash" else signal.SIGSTOP)
        return child

    with monkeypatch.context() as patch:
        patch.setattr(decoders, "_borrow", doomed)
        patch.setattr(decoders, "TIME_LIMIT_S", 0.3)
        with pytest.raises(UnreadableImage, match="crashed or hung"):
            read_pixels(image)
    with ThreadPoolExecutor(3) as threads:
        assert all(np.array_equal(pixels.values, RAMP) for pixels in threads.map(read_pixels, [image] * 6))


@pytest.mark.filterwarnings("ignore:::pydicom")
def test_a_damaged_character_set_costs_only_the_names_spelling(tmp_path):
    file = save(mammogram(SpecificCharacterSet="ISO_IR 192", PatientName="Zoë"), tmp_path / "a.dcm")
    file.write_bytes(file.read_bytes().replace(b"ISO_IR", b"IS\0_IR"))
    assert read_header(file).identity.name.startswith("Zo")


def test_an_empty_zip_is_listed(tmp_path):
    zipfile.ZipFile(tmp_path / "a.zip", "w").close()
    assert [entry.reason for entry in scan([tmp_path])] == ["The ZIP holds no files."]


def test_another_image_in_a_listed_files_place_is_not_shown(tmp_path):
    listed = read_header(save(mammogram(), tmp_path / "a.dcm"))
    save(mammogram(PatientID="2"), tmp_path / "a.dcm")
    with pytest.raises(UnreadableImage, match="has changed"):
        read_pixels(listed)
