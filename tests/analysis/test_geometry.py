import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from msvcl_core.exam.image import Orientation, Spacing
from msvcl_core.imaging.landmarks import Landmarks, wall_along
from msvcl_core.imaging.transform import StoredToModel
from msvcl_core.networks.patches import Footprints, PicturesInMemory

seeded = settings(derandomize=True, max_examples=40, deadline=None)
turns = st.builds(Orientation, st.booleans(), st.booleans(), st.booleans())
spacings = st.builds(Spacing, st.floats(0.05, 0.5), st.floats(0.05, 0.5))


def test_a_flipped_box_maps_to_the_hand_worked_place():
    transform = StoredToModel.of(1000, 800, Spacing(0.1, 0.2), Orientation(flip_x=True), (10, 5))
    assert transform.boxes_to_model([[100, 200, 300, 400]])[0] == pytest.approx([130, 15, 170, 35])


@seeded
@given(turns, spacings, st.floats(0, 50), st.floats(0, 900), st.floats(1, 100))
def test_boxes_come_back_and_keep_their_size(turn, spacing, origin, corner, side):
    transform = StoredToModel.of(1000, 1200, spacing, turn, (origin, origin / 2))
    box = [[corner, corner / 2, corner + side, corner / 2 + 2 * side]]
    in_model = transform.boxes_to_model(box)
    assert transform.boxes_to_stored(in_model) == pytest.approx(np.array(box), abs=1e-6)
    assert sorted(in_model[0, 2:] - in_model[0, :2]) == pytest.approx(
        sorted([side * spacing.col_mm, 2 * side * spacing.row_mm])
    )


@seeded
@given(turns)
def test_a_picture_lands_where_its_points_do(turn):
    transform = StoredToModel.of(300, 400, Spacing(0.25, 0.5), turn, (7, 3))
    picture = np.zeros((80, 80), np.float32)
    picture[30:36, 20:26] = 1
    stored = transform.picture_to_stored(picture, 1.0, (300, 400), (150, 200))
    centre = np.average(np.argwhere(stored > 0) + 0.5, axis=0, weights=stored[stored > 0])[::-1] * 2
    assert centre == pytest.approx(transform.points_to_stored([23, 33]), abs=0.1)


@seeded
@given(st.integers(0, 10**6))
def test_patches_agree_with_scipy_and_never_show_a_neighbour(seed):
    random = np.random.default_rng(seed)
    pictures = [random.random(random.integers(5, 30, 2), np.float32) for _ in range(3)]
    flat = PicturesInMemory(pictures, 0.5, torch.device("cpu")).at(0.5)
    footprints = Footprints(np.array([1]), random.uniform(0, 15, (1, 2)), random.normal(0, 12, (1, 2, 2)))
    steps = (np.arange(8) + 0.5) / 8 - 0.5
    points_mm = np.stack(np.meshgrid(steps, steps), -1) @ footprints.axes_mm[0].T + footprints.centres_mm[0]
    rows_columns = (points_mm / 0.5 - 0.5).transpose(2, 0, 1)[::-1]
    expected = map_coordinates(pictures[1], rows_columns, order=1, mode="grid-constant")
    assert flat.cut(footprints, 8)[0, 0].numpy() == pytest.approx(expected, abs=1e-4)
    assert footprints.to_patch(points_mm[None, 2], 8)[0, 5] == pytest.approx([5.5, 2.5])


def test_cues_are_the_hand_worked_distances():
    landmarks = Landmarks(np.array([100.0, 90.0]), np.array([[30.0, 0.0], [0.0, 40.0]]))
    to_nipple, to_wall, size, depth = landmarks.cues(np.array([[60.0, 45.0, 80.0, 55.0]]))[0]
    assert (to_nipple, to_wall, size, depth) == pytest.approx((50, 62, 20, 48))


def test_the_wall_follows_the_muscle_or_else_the_base():
    rows, columns = np.indices((100, 60)) + 0.5
    (top_x, top_y), (bottom_x, bottom_y) = wall_along(columns < 30 - rows / 2, 2.0)
    assert (top_x + top_y / 2, bottom_x + bottom_y / 2) == pytest.approx((60, 60), abs=1)
    assert wall_along(np.zeros((100, 60), bool), 2.0).tolist() == [[0, 0], [0, 200]]
