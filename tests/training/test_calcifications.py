"""The search for calcifications: its simulation, its stages, and the model that they leave."""

import csv
import shutil

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from msvcl_app.demo.anatomy import MASS_SIDE, draw_view
from msvcl_core.analysis.analyser import Analyser
from msvcl_core.analysis.manifest import read_manifest
from msvcl_core.exam.findings import Unsearched
from msvcl_core.exam.image import View
from msvcl_core.sources import scan
from msvcl_training.cli import app
from msvcl_training.model.group_cutoffs import cutoff_marking
from msvcl_training.simulation import lookalikes, scenes
from msvcl_training.simulation.canvas import Canvas
from msvcl_training.simulation.exposure import Unit, exposed

BRIEF = [f"--set={stage}={{epochs=0.008, batch=4}}" for stage in ("specks", "groups")]
FINE_MM = 0.12


def finetune(data, out, *more, succeeds=True):
    result = CliRunner().invoke(app, list(map(str, ["finetune", data, "--out", out, *more])))
    assert (result.exit_code == 0) is succeeds, (result.output, result.exception)
    return out / "model" if succeeds else str(result.exception)


@pytest.fixture(scope="module")
def fine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fine")
    rows = [["path", "patient", "side", "view", "row_mm", "col_mm", "split"]]
    for view in (View.CC, View.MLO):
        small = Image.fromarray(
            (draw_view(MASS_SIDE, view, 0, 4 * FINE_MM).clip(0, 1) * 240).astype(np.uint8)
        )
        greys = np.array(small.resize((4 * small.width, 4 * small.height), Image.Resampling.BILINEAR))
        grain = np.random.default_rng(0).integers(0, 6, greys.shape, np.uint8) * (greys > 9)
        Image.fromarray(greys + grain).save(folder / f"{view}.png", compress_level=1)
        rows.append([f"{view}.png", "a", "L", view, FINE_MM, FINE_MM, "train"])
    with (folder / "images.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder


@pytest.fixture(scope="module")
def parent(toy):
    return finetune(toy / "data", toy / "parent", "--preset", toy / "toy.toml")


@pytest.fixture(scope="module")
def searching(toy, fine, parent):
    return finetune(fine, toy / "searching", "--from", parent, "--preset", "calcifications", *BRIEF)


def test_adding_the_search_changes_nothing_else_in_the_model(parent, searching):
    old, new = read_manifest(parent).model_dump(), read_manifest(searching).model_dump()
    assert {key for key in old if old[key] != new[key]} == {
        "version",
        "calcifications",
        "history",
        "checksums",
    }
    assert {name for name, _ in new["checksums"].items() ^ old["checksums"].items()} == {
        "specks.safetensors",
        "groups.safetensors",
    }
    assert "It does not look for calcifications" in (parent / "MODEL_CARD.md").read_text()
    assert "--preset calcifications" in (searching / "MODEL_CARD.md").read_text()


def test_masses_come_first_and_an_image_that_was_not_searched_says_why(toy, fine, parent, searching):
    images = [next(iter(scan([folder / "images.csv"]))) for folder in (fine, toy / "data")]
    ahead = []
    without = Analyser.open(parent).analyse(images, 0, ahead.append)
    whole = Analyser.open(searching).analyse(images, 0, ahead.append)
    (first,) = ahead
    assert [one.unsearched for one in without.images] == [Unsearched.NO_NETWORK] * 2
    assert [one.unsearched for one in first.images] == [Unsearched.NOT_YET, Unsearched.TOO_COARSE]
    assert [one.calcifications is not None for one in whole.images] == [True, False]
    assert first.images[0].masses == whole.images[0].masses == without.images[0].masses


def test_a_sites_boxes_train_the_group_network_alone(fine, searching, tmp_path):
    data = shutil.copytree(fine, tmp_path / "data")
    (data / "calcifications.csv").write_text("path,x0,y0,x1,y1\nCC.png,200,900,280,980\n")
    model = finetune(data, tmp_path / "run", "--from", searching, BRIEF[1])
    old, new = read_manifest(searching), read_manifest(model)
    assert [name for name in old.checksums if old.checksums[name] != new.checksums[name]] == [
        "groups.safetensors"
    ]
    assert (new.calcifications, new.history[0]["groups"]) == (old.calcifications, 1)


def test_retraining_on_masses_keeps_the_search(toy, searching, tmp_path):
    model = finetune(toy / "data", tmp_path / "run", "--from", searching, "--preset", toy / "toy.toml")
    old, new = read_manifest(searching), read_manifest(model)
    assert new.calcifications == old.calcifications
    assert new.checksums["groups.safetensors"] == old.checksums["groups.safetensors"]


def test_coarse_images_alone_make_no_search(toy, parent, tmp_path):
    more = ["--from", parent, "--preset", "calcifications"]
    assert "at most 0.125 mm" in finetune(toy / "data", tmp_path / "run", *more, succeeds=False)


def test_the_cutoff_marks_no_more_than_its_share_of_images():
    bests = [*np.linspace(0, 9, 60), *[-np.inf] * 40]
    assert sum(best >= cutoff_marking(bests, 0.04, 0) for best in bests) == 4
    assert cutoff_marking([-np.inf] * 100, 0.04, 1.5) == 1.5


def test_made_up_specks_are_labelled_where_they_show_in_any_unit():
    random, groups = np.random.default_rng(0), 0
    tissue = random.normal(0.5, 0.01, (200, 200)).astype(np.float32)
    tissue[:, :20] = 0
    for _ in range(40):
        one = exposed(tissue, scenes.with_group(200, random), Unit.drawn(random), random)
        assert not one.detail.fine[:, :20].any()
        if one.shows_a_group:
            groups += 1
            assert np.median(one.detail.fine[one.specks]) > 2
    assert groups > 20


@pytest.mark.parametrize("draw", [lookalikes.vessel, lookalikes.rim, lookalikes.clip, lookalikes.dust])
def test_a_lookalike_shows_and_is_never_labelled_as_specks(draw):
    random = np.random.default_rng(0)
    tissue, peaks = random.normal(0.5, 0.01, (200, 200)).astype(np.float32), []
    for _ in range(9):
        draw(canvas := Canvas(200), random, np.zeros(2))
        one = exposed(tissue, canvas, Unit.drawn(random), random)
        assert not one.specks.any()
        peaks.append(one.detail.fine.max())
    assert np.median(peaks) > 7
