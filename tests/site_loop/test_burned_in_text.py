"""Burned-in text that no header declares. The phantom's nipple is at x = 115 mm, y = 116 mm."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from dicom_files import save
from msvcl_app.demo.anatomy import draw_view
from msvcl_app.site.pictures import write_picture
from msvcl_core.errors import UnsuitableImage
from msvcl_core.exam.image import Side, View
from msvcl_core.sources import read_header, scan
from reading_room import breast, view
from shared_data import SHARED, needs_shared

PER_MM = 5


@pytest.fixture(scope="module")
def phantom():
    return draw_view(Side.LEFT, View.CC, 1, 1 / PER_MM)


def ink(text, size_mm):
    font = ImageFont.load_default(size_mm * PER_MM)
    picture = Image.new("L", font.getbbox(text)[2:])
    ImageDraw.Draw(picture).text((0, 0), text, 255, font)
    return np.array(picture) / 255


def stamped(greys, cover, x_mm, y_mm, grey=1.0):
    greys = greys.copy()
    under = greys[round(y_mm * PER_MM) :, round(x_mm * PER_MM) :][: len(cover), : cover.shape[1]]
    under += cover[: len(under), : under.shape[1]] * (grey - under)
    return greys


def exported(greys, folder):
    values = np.rint(greys * 4095).astype(np.uint16)
    save(view("LCC", spacing=1 / PER_MM, values=values), folder / "image.dcm")
    write_picture(read_header(folder / "image.dcm"), folder / "image.png")
    return np.array(Image.open(folder / "image.png")) / 65535


@pytest.mark.parametrize(
    ("text", "size_mm", "turn", "grey"),
    [
        ("Doe, Jane", 2.2, np.asarray, 1),
        ("4471902", 3, np.rot90, 1),
        ("1960-01-01", 5, np.fliplr, 0.85),
        ("Doe, Jane", 6, np.asarray, 0),
        ("DOE", 10, np.flipud, 1),
        ("Jane", 20, np.asarray, 1),
    ],
)
def test_an_image_with_text_on_the_breast_is_left_out(phantom, tmp_path, text, size_mm, turn, grey):
    with pytest.raises(UnsuitableImage, match="text lies on the breast"):
        exported(stamped(phantom, turn(ink(text, size_mm)), 25, 120, grey), tmp_path)
    assert not (tmp_path / "image.png").exists()


@pytest.mark.parametrize("size_mm", [2.5, 6])
@pytest.mark.parametrize("x_mm", [112, 116, 118, 121, 130])
@pytest.mark.parametrize("turn", [np.asarray, np.rot90])
def test_text_beside_the_skin_never_leaves(phantom, tmp_path, size_mm, x_mm, turn):
    cover = turn(ink("DOE JANE", size_mm))
    try:
        greys = exported(stamped(phantom, cover, x_mm, 103), tmp_path)
    except UnsuitableImage:
        assert x_mm < 130  # that far out, it is blanked
    else:
        assert greys[stamped(0 * phantom, cover, x_mm, 103) > 0.8].max() < 0.3


def test_a_label_that_runs_up_to_the_skin_is_blanked_whole(tmp_path):
    greys = breast("L", 1 / PER_MM) / 4095
    greys = exported(stamped(greys, np.tile(np.arange(10) < 3, (30, 19)), 112, 97), tmp_path)
    assert greys[:, 111 * PER_MM :].max() < 0.1


def test_calcifications_and_clips_are_not_taken_for_text(phantom, tmp_path):
    random, picture = np.random.default_rng(0), Image.new("L", (40 * PER_MM,) * 2)
    draw = ImageDraw.Draw(picture)
    for x, y, side in random.uniform((0, 0, 0.2), (15, 15, 1.2), (40, 3)) * PER_MM:
        draw.ellipse((x, y, x + side, y + side), 255)
    for place in range(6):
        x, y = (5 + 5 * place) * PER_MM, 30 * PER_MM
        draw.line((x, y, x + random.uniform(-2, 2) * PER_MM, y + 4 * PER_MM), 255, 3)
    assert exported(stamped(phantom, np.array(picture) / 255, 30, 110), tmp_path).max() == 1


@needs_shared
def test_real_tissue_is_not_taken_for_text(tmp_path):
    images = list(scan([SHARED / "dicom/exams", SHARED / "dicom/units/ge_essential_rmlo_jpegll.dcm"]))
    for place, image in enumerate(images):
        write_picture(image, tmp_path / f"{place}.png")
    assert len(list(tmp_path.glob("*.png"))) == 7
