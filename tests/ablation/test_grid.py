"""`msvcl-train ablate` on phantoms."""

import shutil
import subprocess
import sys
import time
from itertools import combinations

import pytest
from typer.testing import CliRunner

from msvcl_core.errors import UserError
from msvcl_training.ablation import records
from msvcl_training.ablation.methods import RECIPES
from msvcl_training.ablation.report.results import read_results
from msvcl_training.cli import app
from toy_grid import SPLITS, write_phantoms


def arguments(toy, out, options, data=None):
    words = ["ablate", data or toy / "data", "--out", out, "--preset", toy / "toy.toml", "--device", "cpu"]
    return [*map(str, words), "--seeds", "1", "--unseen", "New", *options.split()]


def ablate(toy, out, options, data=None):
    return CliRunner().invoke(app, arguments(toy, out, options, data), catch_exceptions=False)


def cells(*folders):
    return {result.cell.name: result for result in read_results(folders).cells}


@pytest.fixture(scope="module")
def grid(toy):
    """Every method."""
    result = ablate(toy, toy / "grid", "--labels 100")
    assert result.exit_code == 0
    assert result.output.index("Estimated time for 18 cells") < result.output.index("Training")
    return toy / "grid"


def test_every_method_trains_differently_for_the_same_steps(grid):
    results = read_results([grid])
    assert results.methods() == list(RECIPES)
    for one, other in combinations(results.cells, 2):
        assert one.losses["detector"] != other.losses["detector"], (one.cell, other.cell)
    for result in results.cells:
        taken = {stage: max(max(steps) for steps in named.values()) for stage, named in result.losses.items()}
        planned = {stage: results.plan.steps[stage] for stage in ("detector", "masses", "matcher", "density")}
        assert (taken == planned) != result.cell.recipe.longer


def test_a_rivals_side_losses_join_each_task(grid):
    found = cells(grid)
    for stage in ("detector", "masses", "density"):
        own = set(found["simclr_100_seed0"].losses[stage])
        assert set(found["dd_100_seed0"].losses[stage]) == own | {"domain"}
        assert set(found["eisnet_100_seed0"].losses[stage]) == own | {"jigsaw", "metric"}


def test_cells_share_their_pretraining_and_keep_no_weights(grid):
    kept = [file.stem for file in (grid / "stages").rglob("*.safetensors")]
    assert sorted(kept) == ["landmarks", *["pretrain"] * 10, "styles"]


def test_the_report_needs_only_the_small_files(grid, tmp_path):
    shutil.copytree(grid, tmp_path / "copy", ignore=shutil.ignore_patterns("cache", "stages", "report"))
    CliRunner().invoke(app, ["ablate-report", str(tmp_path / "copy")], catch_exceptions=False)
    page = (tmp_path / "copy" / "report" / "report.html").read_text(encoding="utf-8")
    assert page == (grid / "report" / "report.html").read_text(encoding="utf-8")
    assert page.count("t-SNE of ") == 1 + 12
    assert page.count("<use ") == 3 * 7 * 2  # vendors, methods and views
    assert all((grid / "report" / f"table-{number}.csv").exists() for number in (2, 3, 4, 5))


def test_the_unseen_vendors_images_change_nothing_in_training(toy, grid, tmp_path):
    data = write_phantoms(tmp_path / "data", SPLITS | {"new": ("val", "train", "train", "train")})
    ablate(toy, tmp_path / "out", "--labels 100 --method msvcl+", data)
    again, first = cells(tmp_path / "out")["msvcl+_100_seed0"], cells(grid)["msvcl+_100_seed0"]
    assert (again.losses, again.validation) == (first.losses, first.validation)
    assert (again.scores["new"]["density"]["images"], first.scores["new"]["density"]["images"]) == (8, 6)


def test_a_killed_grid_resumes_to_the_same_cells(toy, grid, tmp_path):
    options = "--labels 100 --method simclr --method eisnet --method dd --method moco"
    command = [sys.executable, "-m", "msvcl_training", *arguments(toy, tmp_path, options)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(tmp_path.glob("cells/*.json")):
            time.sleep(0.05)
        process.kill()
    written = {file: file.stat().st_mtime_ns for file in tmp_path.glob("cells/*.json")}
    resumed = subprocess.run([*command, "--workers", "2"], capture_output=True, text=True, check=True)
    assert f"Resuming with {len(written)} of 4 cells done" in resumed.stdout
    assert {file: file.stat().st_mtime_ns for file in written} == written
    found, expected = cells(tmp_path), cells(grid)
    assert len(found) == 4
    for name, result in found.items():
        for loss, by_step in result.losses["detector"].items():
            assert by_step == pytest.approx(expected[name].losses["detector"][loss], rel=0.02, abs=1e-3)


def test_machines_share_a_plan_and_fewer_labels_train_the_detector_alone(toy, tmp_path):
    options = "--method random --labels 100 --labels 50 --minutes 600"
    first, second = tmp_path / "first", tmp_path / "second"
    assert "Estimated time for 2 cells" in ablate(toy, first, f"{options} --plan-only").output
    assert not (first / "cells").exists()
    second.mkdir()
    shutil.copy(first / records.PLAN_FILE, second)
    ablate(toy, first, f"{options} --part 1/2")
    ablate(toy, second, f"{options} --part 2/2")
    assert (list(cells(first)), list(cells(second))) == (["random_100_seed0"], ["random_50_seed0"])
    whole, half = cells(first, second).values()
    assert list(half.losses) == list(half.scores["new"]) == ["detector"]
    assert half.losses["detector"] != whole.losses["detector"]


def test_a_diverging_cell_is_named_and_the_others_finish(toy, tmp_path):
    with pytest.raises(UserError, match="imagenet_simclr_simclr_seed0: The pretrain loss diverged"):
        ablate(toy, tmp_path, "--labels 50 --method simclr --method imagenet --set pretrain.rate=1e30")
    assert list(cells(tmp_path)) == ["imagenet_50_seed0"]
    assert (tmp_path / "report" / "label-fractions.svg").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [("--set detector.batch=2", "differs in its detector"), ("--unseen hard", "data or unseen vendors")],
)
def test_a_grid_is_not_resumed_with_other_settings(toy, grid, options, message):
    with pytest.raises(UserError, match=message):
        ablate(toy, grid, options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--unseen fuji", "No image is from fuji. Choose --unseen from soft, hard, new"),
        ("--unseen soft --unseen hard", "No training image is left"),
        ("--unseen hard --method dd --method simclr", "Two seen vendors .* needed for dd\\."),
        ("--minutes 5 --part 2/2", "grid.json is missing.* --plan-only"),
    ],
)
def test_a_grid_that_cannot_be_run_says_why(toy, tmp_path, options, message):
    with pytest.raises(UserError, match=message):
        ablate(toy, tmp_path, options)


@pytest.mark.parametrize("options", ["--method resnet", "--part 3/2", "--part half", "--labels 0"])
def test_wrong_usage(toy, tmp_path, options):
    assert ablate(toy, tmp_path / "out", options).exit_code == 2
    assert not (tmp_path / "out").exists()
