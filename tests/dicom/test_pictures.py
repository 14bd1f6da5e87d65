"""One picture, however it is stored."""

import numpy as np
import pytest
from PIL import Image
from pydicom import dcmread, dcmwrite, uid
from pydicom.encaps import encapsulate, generate_frames
from pydicom.pixels import apply_voi_lut

from dicom_files import FORMS, RAMP, mammogram, needs_dcmtk, picture_of, save, table
from msvcl_core.dicom.content import dataset
from msvcl_core.exam.image import ImageKind
from msvcl_core.pixels import read_pixels
from msvcl_core.sources import read_header

EXPECTED = RAMP / 4095
LOSSLESS = [
    *(uid.ImplicitVRLittleEndian, uid.ExplicitVRBigEndian, uid.DeflatedExplicitVRLittleEndian),
    *(uid.RLELossless, uid.JPEGLSLossless, uid.JPEG2000Lossless),
    *(pytest.param(syntax, marks=needs_dcmtk) for syntax in (uid.JPEGLossless, uid.JPEGLosslessSV1)),
]


def pixels_of(tmp_path, made):
    return read_pixels(read_header(save(made, tmp_path / "a.dcm")))


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_picture(tmp_path, form, syntax):
    file = save(FORMS[form](mammogram(), RAMP), tmp_path / "a.dcm", syntax)
    np.testing.assert_allclose(picture_of(file), EXPECTED, atol=0.002)


@pytest.mark.parametrize("form", ["monochrome1", "signed", "signed in 16 bits"])
@pytest.mark.parametrize("syntax", LOSSLESS)
def test_every_lossless_syntax_gives_the_same_picture(tmp_path, syntax, form):
    file = save(FORMS[form](mammogram(), RAMP), tmp_path / "a.dcm", syntax)
    np.testing.assert_allclose(picture_of(file), EXPECTED, atol=1e-6)
    assert not read_header(file).lossy


@needs_dcmtk
@pytest.mark.parametrize(
    ("form", "syntax"), [("8 bits", uid.JPEGBaseline8Bit), ("exact window", uid.JPEGExtended12Bit)]
)
def test_lossy_jpeg_is_close_and_marked(tmp_path, form, syntax):
    file = save(FORMS[form](mammogram(), RAMP), tmp_path / "a.dcm", syntax)
    np.testing.assert_allclose(picture_of(file), EXPECTED, atol=0.02)
    assert read_header(file).lossy


@pytest.mark.parametrize("start", [128, 132])
def test_a_file_needs_no_preamble_or_extension(tmp_path, start):
    (tmp_path / "IM1").write_bytes(save(mammogram(), tmp_path / "a.dcm").read_bytes()[start:])
    np.testing.assert_allclose(picture_of(tmp_path / "IM1"), EXPECTED, atol=1e-6)


@pytest.mark.parametrize("implicit", [True, False])
def test_a_file_needs_no_meta_header(tmp_path, implicit):
    made = mammogram()
    del made.file_meta
    dcmwrite(tmp_path / "1.2.3", made, implicit_vr=implicit, little_endian=True)
    np.testing.assert_allclose(picture_of(tmp_path / "1.2.3"), EXPECTED, atol=1e-6)


def test_a_long_header_with_an_icon_and_open_sequences_is_read(tmp_path):
    icon = dataset(Rows=2, Columns=2)
    icon.add_new("PixelData", "OB", b"abcd")
    made = mammogram(IconImageSequence=[icon])
    made["IconImageSequence"].is_undefined_length = icon.is_undefined_length_sequence_item = True
    made.private_block(0x0029, "MAKER", create=True).add_new(1, "OB", bytes(300_000))
    np.testing.assert_allclose(picture_of(save(made, tmp_path / "a.dcm")), EXPECTED, atol=1e-6)


@pytest.mark.parametrize("function", ["LINEAR", "LINEAR_EXACT", "SIGMOID"])
def test_windows_agree_with_pydicom(tmp_path, function):
    made = mammogram(WindowCenter=1500, WindowWidth=900, VOILUTFunction=function)
    expected = apply_voi_lut(RAMP, made) / 4095
    np.testing.assert_allclose(picture_of(save(made, tmp_path / "a.dcm")), expected, atol=1e-6)


def test_tables_come_before_windows_and_all_are_offered(tmp_path):
    made = mammogram(
        WindowCenter=[1000, 5, 2000],
        WindowWidth=[500, 0, 800],
        WindowCenterWidthExplanation=["A", "no width", "B"],
        VOILUTSequence=[table([0, 100, 255], first=10, bits=8)],
    )
    pixels = pixels_of(tmp_path, made)
    assert [window.name for window in pixels.windows] == ["TABLE", "A", "B"]
    assert pixels.lut()[[0, 10, 11, 12, 4095]] * 255 == pytest.approx([0, 0, 100, 255, 255])


@pytest.mark.parametrize("invert", [False, True])
def test_padding_stays_black_under_any_window(tmp_path, invert):
    made = mammogram(PhotometricInterpretation="MONOCHROME1")
    made.add_new("PixelPaddingValue", "US", 30)
    made.add_new("PixelPaddingRangeLimit", "US", 0)
    pixels = pixels_of(tmp_path, made)
    lut = pixels.lut(pixels.dragged(pixels.windows[0], 0.2, -0.5), invert)
    assert not lut[:31].any() and lut[31] > 0


@pytest.mark.parametrize("form", ["sigmoid", "table", "monochrome1"])
def test_a_dragged_window_brightens_and_never_runs_away(tmp_path, form):
    pixels = pixels_of(tmp_path, FORMS[form](mammogram(), RAMP))
    window = pixels.windows[0]
    assert pixels.dragged(window, 0, 0) == window
    assert pixels.mapped(pixels.lut(pixels.dragged(window, 0.1, 0))).mean() > EXPECTED.mean() + 0.03
    for brighter, harder in np.random.default_rng(0).normal(0, 20, (200, 2)):
        window = pixels.dragged(window, brighter, harder)
        assert np.ptp(pixels.mapped(pixels.lut(window))) > 0.02


@pytest.mark.parametrize("size", [(64, 80), (37, 23), (200, 50)])
def test_shrinking_keeps_the_light_of_lines_and_specks(tmp_path, size):
    values = np.zeros_like(RAMP)
    values[41, :] = values[100, 77] = 4095
    shrunk = pixels_of(tmp_path, mammogram(values)).shrunk(*size)
    assert shrunk.shape == size[::-1]
    assert shrunk.mean() == pytest.approx(values.mean() / 4095, rel=0.01)
    assert shrunk[size[1] // 2 :].max() > 0.01


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.JPEGLSLossless])
def test_tomosynthesis_scrolls_with_each_frames_window(tmp_path, syntax):
    frames = [
        dataset(FrameVOILUTSequence=[dataset(WindowCenter=1000 + n, WindowWidth=801)]) for n in range(3)
    ]
    shared = dataset(
        FrameAnatomySequence=[dataset(FrameLaterality="L")],
        PixelMeasuresSequence=[dataset(PixelSpacing=[0.1, 0.1])],
    )
    made = mammogram(
        np.stack([RAMP + n for n in range(3)]),
        SOPClassUID=uid.BreastTomosynthesisImageStorage,
        ImageLaterality=None,
        ImagerPixelSpacing=None,
        PerFrameFunctionalGroupsSequence=frames,
        SharedFunctionalGroupsSequence=[shared],
    )
    file = save(made, tmp_path / "a.dcm", syntax)
    if syntax.is_compressed:  # each frame in several fragments, with no table of offsets
        made = dcmread(file)
        made.PixelData = encapsulate(
            list(generate_frames(made.PixelData, number_of_frames=3)), 3, has_bot=False
        )
        made.save_as(file)
    image = read_header(file)
    assert (image.kind, image.frames, image.side, image.spacing.row_mm) == (
        ImageKind.TOMOSYNTHESIS,
        3,
        "L",
        0.1,
    )
    for n in range(3):
        pixels = read_pixels(image, n)
        assert (pixels.values == RAMP + n).all() and pixels.windows[0].centre == 999.5 + n


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P", "I;16"])
def test_a_png_in_any_mode_gives_its_greys(tmp_path, mode):
    eight = np.rint(EXPECTED * 255).astype("u1")
    picture = (
        Image.fromarray(eight.astype("u2") * 257) if mode == "I;16" else Image.fromarray(eight).convert(mode)
    )
    picture.save(tmp_path / "a.png")
    shrunk = read_pixels(read_header(tmp_path / "a.png")).shrunk(128, 160)
    np.testing.assert_allclose(shrunk, EXPECTED, atol=0.002)
