"""`msvcl-train evaluate`, with the real model."""

import json
import runpy
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from data_sets import IMAGES, write_set
from msvcl_core.errors import UserError
from msvcl_training.cli import app
from shared_data import SHARED, needs_shared


def evaluate(data, out, *options):
    arguments = ["evaluate", str(data), "--out", str(out), "--device", "cpu", *options]
    output = CliRunner().invoke(app, arguments, catch_exceptions=False).output
    return output, json.loads((out / "evaluation.json").read_text())


@needs_shared
def test_it_agrees_with_analyze_and_the_independent_scorer(tmp_path):
    source = SHARED / "mammograms" / "cbis-ddsm"
    header, *rows = (source / "images.csv").read_text().splitlines()
    rows = [row for row in rows if row.endswith(",val")][:8]
    paths = tuple(row.partition(",")[0] for row in rows)
    mass_header, *masses = (source / "masses.csv").read_text().splitlines()
    for name, first, lines in (("images.csv", header, rows), ("masses.csv", mass_header, masses)):
        chosen = [f"{source}/{line}" for line in lines if line.startswith(paths)]
        (tmp_path / name).write_text("\n".join([first, *chosen]))

    _, record = evaluate(tmp_path / "images.csv", tmp_path / "out", "--split", "val")
    analyze = [sys.executable, "-m", "msvcl_app.cli", "analyze", "images.csv", "--device", "cpu"]
    subprocess.run([*analyze, "--min-score", "0.01", "--json", "results.json"], cwd=tmp_path, check=True)
    results = json.loads((tmp_path / "results.json").read_text())
    expected = runpy.run_path(str(SHARED / "score.py"))["score"](tmp_path, results)
    scores = record["overall"]["scores"]
    assert expected["detection"]["shown_sensitivity"] > 0
    assert {task: scores[task] for task in expected} == {
        t: pytest.approx(named) for t, named in expected.items()
    }
    assert scores["bands"]["cancers"] > 0


def test_images_that_cannot_be_analysed_count_as_misses(tmp_path):
    for image in write_set(tmp_path).glob("images/a_*"):
        image.write_bytes(image.read_bytes()[:2000])
    output, record = evaluate(tmp_path, tmp_path / "out", "--split", "train")
    assert "2 could not be analysed" in output
    detection = record["overall"]["scores"]["detection"]
    assert (detection["masses"], detection["sensitivity@2"]) == (3, 0)


def test_an_empty_split_names_those_that_have_labels(tmp_path):
    write_set(tmp_path, IMAGES.replace("test", "val"))
    with pytest.raises(UserError, match="Use --split train, val or all"):
        evaluate(tmp_path, tmp_path / "out")
