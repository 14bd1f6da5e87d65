"""The report, from cell files whose figures are chosen by hand."""

import csv

import numpy as np
import pytest
from typer.testing import CliRunner

from msvcl_core.errors import UserError
from msvcl_training.ablation import records
from msvcl_training.ablation.cells import Cell
from msvcl_training.cli import app
from msvcl_training.preset import load_preset

ODD_NAME = "=<b>$x$"
MASSES = {"a": 50, "b": 50, "few": 3, ODD_NAME: 50}


def write_plan(folder):
    vendors = {
        name: records.Vendor(
            unseen=name == ODD_NAME, cases={"detector": count, "matching": 0, "birads": 0, "density": 0}
        )
        for name, count in MASSES.items()
    }
    plan = records.GridPlan(
        id="one",
        preset=load_preset("starter"),
        data="",
        device="cpu",
        images={"train": 1, "val": 1, "scored": 1},
        vendors=vendors,
        steps={"detector": 5},
        timing=records.Timing(step={}, setup={}, image=0),
    )
    records.write(folder / records.PLAN_FILE, plan)
    records.write(folder / records.EXAMPLES_FILE, records.Examples(by_vendor={}))


def write_cell(folder, cell, ap50, **fields):
    scores = {
        name: {"detector": {"ap50": value / 100, "sensitivity@0.5": 0.5}}
        for name, value in zip(MASSES, ap50, strict=True)
    }
    fields = {"plan": "one", "cell": cell, "seconds": 1, "scores": scores, "validation": {}} | fields
    records.write(records.cell_file(folder, cell), records.CellResult(**fields))


def report(*folders):
    CliRunner().invoke(app, ["ablate-report", *map(str, folders)], catch_exceptions=False)
    return (folders[0] / "report" / "report.html").read_text(encoding="utf-8")


def rows(folder, name):
    with (folder / "report" / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def grid(tmp_path):
    write_plan(tmp_path)
    for seed, shift in enumerate((-1, 0, 1)):
        write_cell(tmp_path, Cell("simclr", 100, seed), (40 + shift, 60 + shift, 0, 30 + shift))
    write_cell(tmp_path, Cell("msvcl+", 100, 0), (44, 64, 100, 36))
    return tmp_path


def test_means_spreads_and_noise(grid):
    page = report(grid)
    simclr, msvcl = rows(grid, "table-2.csv")
    assert (simclr["Seeds"], simclr["Seen Average"], simclr["Seen few"]) == ("3", "50.00", "0.00")
    assert simclr["Seen Average, SD over vendors"] == "14.14"
    assert simclr["Seen Average, SD over seeds"] == "1.00"
    assert msvcl["Seen Average, change from SimCLR"] == "4.00"
    assert msvcl["Seen Average, noise margin"] == "4.97"  # t(2) is 4.303, times 1 x sqrt(1 + 1/3)
    assert "54.0 ± 14.1 </td>" in " ".join(page.split())
    assert "36.0 ▲" in " ".join(page.split())


def test_a_loss_is_marked_like_a_gain(grid):
    write_cell(grid, Cell("bigaug", 100, 0), (40, 60, 0, 24))
    assert "24.0 ▼" in " ".join(report(grid).split())
    assert [row["Method"] for row in rows(grid, "table-4.csv")] == ["SimCLR", "BigAug", "MSVCL+"]


def test_recipes_can_be_chosen_on_validation(grid):
    write_cell(grid, Cell("mscl", 100, 0), (1, 1, 1, 1), validation={"density": {"accuracy_dense": 0.75}})
    report(grid)
    assert [row["Seen Density"] for row in rows(grid, "validation.csv")] == ["", "75.00", ""]


def test_mixing_is_low_for_vendors_apart_and_high_for_vendors_alike(grid):
    vendors = ["a", "b"] * 30
    alike = np.random.default_rng(0).normal(size=(60, 8))
    for method, values in (("imagenet", alike + np.tile([[0], [20]], (30, 1))), ("msvcl+", alike)):
        features = records.StartFeatures(vendors=vendors, values=values.astype("<f2").tobytes())
        write_cell(grid, Cell(method, 100, 0), (1, 1, 1, 1), features=features)
    page = report(grid)
    assert "<b>ImageNet</b> 0.00" in page
    assert float(page.partition("<b>MSVCL+</b> ")[2][:4]) == pytest.approx(1, abs=0.15)


def test_a_vendors_name_stays_text(grid):
    write_cell(grid, Cell("simclr", 5, 0), (10, 10, 10, 10))
    assert ODD_NAME not in report(grid)
    assert "=&lt;b&gt;$x$" in (grid / "report" / "label-fractions.svg").read_text(encoding="utf-8")
    assert f"Unseen {ODD_NAME}" in {row["images"] for row in rows(grid, "scores.csv")}


def test_parts_are_joined_only_if_they_had_one_plan(grid):
    write_cell(grid / "second", Cell("mscl", 100, 0), (1, 2, 3, 4))
    report(grid, grid / "second")
    assert [row["Method"] for row in rows(grid, "table-2.csv")] == ["SimCLR", "MSCL", "MSVCL+"]
    write_cell(grid / "second", Cell("mvcl", 100, 0), (1, 2, 3, 4), plan="another")
    with pytest.raises(UserError, match=r"mvcl_100_seed0\.json had other data, settings or step counts"):
        report(grid, grid / "second")


@pytest.mark.parametrize(("content", "message"), [('{"format": 2}', "has format 2"), ('{"for', "is damaged")])
def test_an_unreadable_cell_is_named(grid, content, message):
    records.cell_file(grid, Cell("mscl", 100, 0)).write_text(content)
    with pytest.raises(UserError, match=rf"mscl_100_seed0\.json {message}"):
        report(grid)
