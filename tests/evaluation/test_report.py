import json
import re
from base64 import b64decode
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from data_sets import IMAGES, write_set
from msvcl_core.analysis.manifest import Manifest
from msvcl_core.exam.findings import ImageResult, Status
from msvcl_training.data.loading import load_samples
from msvcl_training.evaluation.history import vendor_mixing
from msvcl_training.evaluation.marks import Case
from msvcl_training.evaluation.run import write_evaluation
from msvcl_training.evaluation.tables import markdown_tables
from msvcl_training.evaluation.worst_cases import worst_misses
from scored_cases import mark, result, square

MANIFEST = Manifest.model_construct(
    name="site", version="1", threshold=0.5, faint_threshold=0.2, trained_on=("ge",)
)
ODD_VENDOR = "<b>a|b$x^$"


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = write_set(tmp_path_factory.mktemp("set"), IMAGES.replace("hologic", ODD_VENDOR))
    cc, mlo, other, normal = load_samples([folder])
    return [
        Case(cc, result(mark(cc.masses[0].box, 0.9, malignancy=0.7), density="C")),
        Case(mlo, result(mark(mlo.masses[0].box, 0.2), density="B")),
        Case(other, ImageResult(path=other.image.path, status=Status.FAILED, reason="The file is empty.")),
        Case(normal, result(mark(square(50), 0.8))),
    ]


@pytest.fixture(scope="module")
def run(cases, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    (folder / "losses").mkdir()
    (folder / "losses/finetune.jsonl").write_text('{"step": 1, "box": 3}\n{"step": 2, "box": 2}\n')
    features, vendor = np.random.default_rng(0).normal(size=(60, 8)), np.array(["ge", ODD_VENDOR] * 30)
    np.savez(
        folder / "features.npz",
        before=features + 9 * (vendor == "ge")[:, None],
        after=features,
        vendor=vendor,
    )
    write_evaluation(cases, MANIFEST, folder, run=folder)
    return folder


@pytest.fixture(scope="module")
def record(run):
    return json.loads((run / "evaluation.json").read_text())


def test_the_record_breaks_figures_down(record):
    assert {name: group["seen"] for name, group in record["vendors"].items()} == {
        "ge": True,
        ODD_VENDOR: False,
    }
    assert record["overall"]["scores"]["detection"]["shown_sensitivity"] == pytest.approx(1 / 3)
    sizes = {name: group["scores"]["detection"]["masses"] for name, group in record["by_size"].items()}
    assert {name: count for name, count in sizes.items() if count} == {"10 to 15 mm": 3}
    assert record["confusion"]["density"]["counts"][2] == [0, 1, 1, 0]
    assert record["calibration"]["brier"] == pytest.approx(
        (0.3**2 + 0.5**2) / 2
    )  # a cancer, and a false mark
    assert [image["reason"] for image in record["not_analysed"]] == ["The file is empty."]
    assert record["vendor_mixing"] == {"before": 0, "after": pytest.approx(1, abs=0.15)}


def test_the_report_is_whole_in_one_file(run):
    html = (run / "report.html").read_text(encoding="utf-8")
    sources = re.findall(r'(?:src|href)="([^"]*)"', html)
    assert all(source.startswith("data:image/") for source in sources)
    assert sum("jpeg" in source[:20] for source in sources) == 3  # two misses and a false mark
    for title in ("FROC", "Precision and recall", "Density", "Calibration", "After: mixing", "Finetune"):
        assert f'<img alt="{title}' in html
    assert "the figures flatter it" in html


def test_a_vendors_name_stays_text(run, record):
    html = (run / "report.html").read_text(encoding="utf-8")
    assert ODD_VENDOR not in html
    charts = [b64decode(data).decode() for data in re.findall(r'svg\+xml;base64,([^"]*)', html)]
    assert any("&lt;b&gt;a|b$x^$" in chart for chart in charts)
    assert r"| \<b\>a\|b\$x^\$ (unseen) | 1 | 0.00 |" in markdown_tables(record)


def test_a_missed_cancer_comes_first_with_its_box_in_true_proportions(cases):
    cancer, benign = worst_misses(cases)
    assert (cancer.caption, benign.caption) == (
        "Malignant, 13 mm, best score 0.20",
        "Benign, 12 mm, no candidate",
    )
    alone = Case(replace(cases[1].sample, masses=cases[1].sample.masses[:1]), cases[1].result)
    pixels = np.asarray(Image.open(BytesIO(worst_misses([alone])[0].jpeg)), dtype=int)
    rows, columns = np.nonzero(pixels[..., 2] - pixels[..., 0] > 120)
    assert np.ptp(rows) / np.ptp(columns) == pytest.approx(42.25 * 0.3 / (36 * 0.166), rel=0.06)


def test_a_rare_vendor_that_lies_apart_is_not_hidden_by_a_common_one():
    features = np.repeat(np.eye(2), [200, 20], axis=0)
    assert vendor_mixing(features, np.repeat(["common", "rare"], [200, 20])) == 0


def test_mass_free_images_alone_still_give_their_false_marks(cases, tmp_path):
    record = write_evaluation(cases[3:], MANIFEST, tmp_path)
    assert "| All | 1 | 1.00 | 0.00 |" in markdown_tables(record).partition("Normal images")[2]
