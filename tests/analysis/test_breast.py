from dataclasses import replace
from itertools import islice, product

import cv2
import numpy as np
import pytest

from msvcl_app.demo.anatomy import draw_view
from msvcl_core.exam.findings import Status
from msvcl_core.exam.image import Orientation, Side, View
from msvcl_core.imaging.breast import find_breast
from msvcl_core.imaging.prepare import prepare
from msvcl_core.pixels import read_pixels
from msvcl_core.sources import scan
from shared_data import SHARED, needs_shared

MM = 0.5
ROWS, COLUMNS = np.indices((460, 360))


@pytest.fixture(scope="module")
def breast():
    return np.pad(0.8 * draw_view(Side.LEFT, View.CC, 0, MM), [(20, 20), (0, 60)])


def with_label(picture):
    picture = picture.copy()
    picture[20:90, -70:-20] = 1
    return picture


def with_light_box(picture):
    return np.pad(picture, [(0, 0), (0, 110)], constant_values=1)


def with_frame(picture):
    return np.pad(picture, 12, constant_values=1)


@pytest.mark.parametrize(
    "change",
    [
        with_label,
        with_light_box,
        with_frame,
        np.fliplr,
        lambda p: 0.15 + 0.8 * p,
        lambda p: np.pad(0.04 + p, 40),
    ],
    ids=["label", "wide white band", "frame", "mirror", "grey air", "grey air in black padding"],
)
def test_the_model_sees_the_same_breast_whatever_surrounds_it(breast, as_image, change):
    plain, changed = (prepare(as_image(one, MM), MM).picture for one in (breast, change(breast)))
    assert changed.shape == pytest.approx(plain.shape, abs=4)
    assert changed.sum(0)[:100] == pytest.approx(plain.sum(0)[:100], rel=0.03)


def test_a_mass_in_fat_as_black_as_air_stays_inside_the_mask():
    rows, columns = np.indices((200, 160))
    picture = 0.6 * (np.hypot(rows - 100, columns) < 90)
    picture[60:140, :40] = 0
    picture[96:104, 16:24] = 0.7
    assert find_breast(picture).mask[60:140, :40].all()


def test_digital_fat_that_is_barely_brighter_than_air_is_breast():
    rows, columns = np.indices((200, 160))
    outline = np.hypot(rows - 100, columns) < 90
    picture = 0.015 * outline + 0.8 * (np.hypot(rows - 100, columns - 55) < 25)
    assert find_breast(picture).mask[outline].mean() > 0.99


def black_fat(picture, rows, columns):
    picture[(np.hypot(rows - 100, columns) < 73) & (np.hypot(rows - 100, columns - 55) > 22)] = 0


def black_band(picture, rows, columns):
    picture[97:104] = 0


def white_line(picture, rows, columns):
    picture[:, 15:17] = 1


@pytest.mark.parametrize("spoil", [black_fat, black_band, white_line])
def test_no_part_of_the_breast_is_silently_left_out(spoil):
    rows, columns = np.indices((200, 160))
    outline = np.hypot(rows - 100, columns) < 76
    picture = 0.6 * outline
    spoil(picture, rows, columns)
    assert find_breast(picture).mask[outline & (abs(rows - 100) > 4)].mean() > 0.98


def test_two_breasts_in_one_image_are_refused(analyser, breast, as_image):
    both = np.hstack([breast, 0.9 * breast[:, ::-1]])
    assert analyser.analyse([as_image(both, MM)]).images[0].status is Status.SKIPPED


def test_a_stray_line_behind_the_chest_wall_does_not_turn_the_breast():
    rows, columns = np.indices((200, 160))
    picture = 0.6 * ((np.hypot(rows - 100, 140 - columns) < 90) & (columns < 140))
    picture[100:103, 100:] = 0.6
    assert not find_breast(picture).wall_is_left


@pytest.mark.parametrize("view", [View.CC, View.MLO])
def test_the_model_sees_one_picture_however_it_is_stored_and_whether_or_not_that_is_stated(as_image, view):
    drawn = draw_view(Side.LEFT, view, 0, 0.47)[3:, :-2]  # no whole number of millimetres
    plain = prepare(as_image(drawn, 0.47), MM)
    for transpose, flip_x, flip_y in product([False, True], repeat=3):
        stored = drawn[:: -1 if flip_y else 1, :: -1 if flip_x else 1]
        image = replace(as_image(stored.T if transpose else stored, 0.47), view=view)
        for stated in [Orientation(transpose, flip_x, flip_y), *([] if transpose else [None])]:
            turned = prepare(replace(image, orientation=stated), MM)
            assert np.array_equal(turned.picture, plain.picture)
            corner = [drawn.shape[1] * flip_x, drawn.shape[0] * flip_y][:: -1 if transpose else 1]
            assert turned.transform.points_to_model(corner) == pytest.approx(
                plain.transform.points_to_model([0, 0])
            )


@needs_shared
@pytest.mark.parametrize(
    "name", ["mammograms/cbis-ddsm", "mammograms/cdd-cesm", "mammograms/mini-mias", "mcbd"]
)
def test_real_oblique_views_stay_upright_and_are_righted_when_upside_down(as_image, name):
    images = (image for image in scan([SHARED / name / "images.csv"], "val") if image.view is View.MLO)
    for image in islice(images, 4):
        upright = prepare(image, MM)
        top, bottom = upright.transform.points_to_model([(0, 0), (0, image.rows)])[:, 1]
        assert top < bottom
    greys = read_pixels(image).shrunk(image.columns, image.rows)[::-1, ::-1]
    righted = prepare(as_image(greys, image.spacing.row_mm, image.spacing.col_mm), MM)
    assert righted.picture == pytest.approx(upright.picture, abs=1e-4)


@pytest.mark.parametrize("specks", [False, True])
def test_a_flat_fatty_breast_is_analysed(analyser, breast, as_image, specks):
    flat = (breast > 0.02) * (0.5 + 0.04 * breast + np.random.default_rng(0).normal(0, 0.004, breast.shape))
    if specks:
        for row in range(160, 280, 20):
            flat[row : row + 2, 60:62] = 1
    assert analyser.analyse([as_image(flat, MM)]).images[0].status is Status.ANALYSED


def test_the_chest_wall_of_a_flat_breast_is_not_taken_for_a_frame():
    rows, columns = np.indices((200, 160))
    outline = np.hypot(rows - 100, columns) < 110
    picture = outline * (0.5 + 0.02 * np.sin(rows / 5) * np.sin(columns / 7))
    assert find_breast(picture).mask[outline].mean() > 0.99


def texture(sigma):
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=ROWS.shape), (0, 0), sigma)
    return 0.5 + 0.12 * noise / noise.std()


NOT_BREASTS = {
    "black": np.zeros(ROWS.shape),
    "grey": np.full(ROWS.shape, 0.5),
    "noise": np.random.default_rng(0).random(ROWS.shape),
    "clouds": texture(6),
    "gradient": ROWS / 460,
    "head": texture(4) * (np.hypot(ROWS - 230, COLUMNS - 180) < 150),
    "block phantom": texture(4) * ((abs(ROWS - 230) < 110) & (COLUMNS < 200)),
    "torso": texture(8) * (abs(COLUMNS - 180) < 110 + ROWS / 10),
    "flat half disc": 0.6 * (np.hypot(ROWS - 230, COLUMNS) < 200),
    "faintly noisy half disc": np.random.default_rng(0).normal(0.6, 0.02, ROWS.shape)
    * (np.hypot(ROWS - 230, COLUMNS) < 200),
    "noisy half disc": np.random.default_rng(0).random(ROWS.shape) * (np.hypot(ROWS - 230, COLUMNS) < 200),
}


@pytest.mark.parametrize("name", NOT_BREASTS)
def test_what_is_not_a_breast_is_refused_and_never_reads_as_no_findings(analyser, as_image, name):
    exam = analyser.analyse([as_image(NOT_BREASTS[name], MM)])
    assert exam.images[0].status is Status.SKIPPED
    assert "Not a mammogram" in exam.images[0].reason
    assert exam.density is None
