"""From stored pixels to the greys of a pane, without a window."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dicom_files import save
from msvcl_app.display.picture import load_picture
from msvcl_app.display.placement import Placement
from msvcl_app.display.render import Renderer, Tone
from msvcl_core.exam.geometry import Box, Point
from msvcl_core.sources import read_header
from reading_room import bounds, view


@pytest.fixture(scope="module")
def turned_discs(tmp_path_factory):
    """The disc's picture in all eight stored layouts, with pixels that are not square."""
    folder, pictures = tmp_path_factory.mktemp("turned"), []
    for number, axes in enumerate(["AR", "PR", "AL", "PL", "RA", "RP", "LA", "LP"]):
        values = np.zeros((1300, 900), np.uint16)
        values[300:420, 200:280] = 4095
        made = view("LCC", values=values, PatientOrientation=list(axes), ImagerPixelSpacing=[0.15, 0.2])
        pictures.append(load_picture(read_header(save(made, folder / f"{number}.dcm"))))
    return pictures


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.integers(0, 7), st.floats(0.8, 14), st.floats(-60, 60), st.floats(-60, 60), st.booleans())
def test_a_mark_stays_on_its_lesion_through_turn_zoom_and_pan(turned_discs, layout, scale, dx, dy, hurry):
    lesion, renderer = Box(200, 300, 280, 420), Renderer()
    centre = Placement(turned_discs[layout], Point(0, 0), scale).box_to_screen(lesion).centre
    for moved in (0, 1):  # the second frame is a pan, which reuses the first one's pixels
        origin = Point(250 - centre.x + dx * moved, 250 - centre.y + dy * moved)
        placement = Placement(turned_discs[layout], origin, scale)
        x, y, grey = renderer.frame(placement, Box(0, 0, 500, 500), Tone(), hurry=hurry)
        drawn = np.add(bounds(grey > 127), [x, y, x, y])
        assert drawn == pytest.approx(placement.box_to_screen(lesion), abs=1.6)
        assert placement.box_to_stored(placement.box_to_screen(lesion)) == pytest.approx(lesion)


@pytest.mark.parametrize("layout", range(8))
def test_a_zooms_frames_are_close_and_the_one_that_stays_is_exact(turned_discs, layout):
    renderer, clip = Renderer(), Box(20, 30, 420, 380)
    start = Placement(turned_discs[layout], Point(0, 0), 0.9)
    about = start.box_to_screen(Box(200, 300, 280, 420)).centre
    for factor in (1, 1.3, 2.9, 3.1, 14, 5.5, 2):
        placement = start.magnified(factor, about)
        hurried, exact = np.zeros((2, 400, 450))
        for screen, (x, y, grey) in (
            (hurried, renderer.frame(placement, clip, Tone(inverted=True), hurry=True)),
            (exact, wanted := Renderer().frame(placement, clip, Tone(inverted=True))),
        ):
            screen[y : y + grey.shape[0], x : x + grey.shape[1]] = grey
        assert np.abs(hurried - exact).mean() < 2
    assert (renderer.frame(placement, clip, Tone(inverted=True)).grey == wanted.grey).all()
