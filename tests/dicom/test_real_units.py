"""Files of real units, each against what is known about it."""

import numpy as np
import pytest
from pydicom import dcmread
from pydicom.pixels import apply_voi_lut

from msvcl_core.errors import UnsuitableImage
from msvcl_core.exam.grouping import group_exams
from msvcl_core.exam.image import Side, SpacingBasis, View
from msvcl_core.pixels import read_pixels
from msvcl_core.sources import read_entry, read_header, scan
from shared_data import SHARED, needs_shared

pytestmark = needs_shared
UNITS = SHARED / "dicom" / "units"


def unit(name):
    return read_header(UNITS / f"{name}.dcm")


@pytest.mark.parametrize(
    ("name", "label", "mm", "reason"),
    [
        ("siemens_stereo_lcc_overlay", "LCC", 0.0815, "biopsy"),
        ("ge_ds_1_presentation", "LCC", 46.575, "Too small"),
        ("ge_ds_2_repeat", "LCC", 46.575, "Too small"),
        ("ge_ds_1_processing", "LCC raw, not for reading", 46.575, "raw"),
        ("spacing_calibrated", "RCC magnified", 0.25, "magnified"),
        ("spacing_magnified", "RCC magnified", 0.3333, "magnified"),
        ("wg04_mg1_j2k_lossy", "LMLO", None, "spacing is unknown"),
    ],
)
def test_it_is_shown_and_not_analysed(name, label, mm, reason):
    image = unit(name)
    assert image.label == label and read_pixels(image).values.shape == (image.rows, image.columns)
    assert (image.spacing and image.spacing.col_mm) == pytest.approx(mm, abs=1e-4)
    assert isinstance(image.refusal, UnsuitableImage) and reason in str(image.refusal)


def test_ge_opens_with_its_normal_table_and_black_padding():
    image = unit("ge_essential_rmlo_jpegll")
    pixels, reference = read_pixels(image), dcmread(image.path)
    assert (image.label, image.vendor, image.refusal) == ("RMLO", "ge", None)
    assert [window.name for window in pixels.windows] == ["NORMAL", "HARDER", "SOFTER"] * 2
    expected = apply_voi_lut(np.arange(4096), reference) / 4095
    np.testing.assert_allclose(pixels.lut()[31:], expected[31:], atol=1e-6)
    assert not pixels.lut(invert=True)[:31].any()
    assert (pixels.values == reference.pixel_array).all()


def test_a_repeat_hangs_first_and_a_raw_twin_does_not_hang():
    (exam,) = group_exams(scan(UNITS.glob("ge_ds_[12]*")))
    assert [image.path.stem for image in exam.at(Side.LEFT, View.CC)] == [
        "ge_ds_2_repeat",
        "ge_ds_1_presentation",
    ]


def test_names_bases_and_lossiness():
    assert unit("ge_ds_utf8_name").identity.name == "Mamografía^Bịnhnhân"
    assert unit("spacing_calibrated").spacing.basis is SpacingBasis.CALIBRATED
    assert unit("spacing_magnified").spacing.basis is SpacingBasis.MAGNIFICATION
    assert unit("wg04_mg1_j2k_lossy").lossy


@pytest.mark.parametrize(
    ("name", "reason"), [("hologic_dose_sr", "dose report"), ("hologic_tomo_no_pixels", "no pixels")]
)
def test_a_file_with_no_image_is_skipped(name, reason):
    entry = read_entry(UNITS / f"{name}.dcm")
    assert entry.status == "skipped" and reason in entry.reason


def test_a_12_bit_jpeg_with_invalid_scan_parameters_shows_the_same_film():
    jpeg, j2k = (read_pixels(unit(f"wg04_mg1_{kind}_lossy")).shrunk(60, 90) for kind in ("jpeg12", "j2k"))
    np.testing.assert_allclose(jpeg, j2k, atol=0.002)
