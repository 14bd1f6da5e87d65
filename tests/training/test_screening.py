"""What makes a model fit for screening: implants, labels without boxes, and thresholds from normals."""

import csv
import shutil

import numpy as np
import pytest
import timm
import torch
from timm.models._hub import save_for_hf
from typer.testing import CliRunner

from msvcl_core.analysis.analyser import Analyser
from msvcl_core.analysis.manifest import Calibration, read_manifest
from msvcl_core.analysis.weights import packed, unpacked
from msvcl_core.errors import UserError
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.image import View
from msvcl_core.networks.backbone import Backbone
from msvcl_core.networks.detector import Detector
from msvcl_core.networks.patches import Footprints
from msvcl_core.networks.settings import BackboneSettings
from msvcl_core.sources import scan
from msvcl_core.splits import Split
from msvcl_training.augment.geometry import boxes_in_patch, randomly_moved
from msvcl_training.augment.source import PatchSource
from msvcl_training.cli import app
from msvcl_training.model.calibrate import ObservedCase
from msvcl_training.model.thresholds import Validation
from msvcl_training.preset import Augmentation, load_preset
from msvcl_training.samples import LabelledMass, Sample
from msvcl_training.tasks.breasts import Candidate, labelled_candidates
from msvcl_training.tasks.detection import NOWHERE, BoxLabels, DetectionTask
from msvcl_training.tasks.mass_examples import MassExamples
from observed_views import seen
from toy_grid import toy_run

BOX = Box(10, 10, 30, 30)
PLAIN = Calibration(mark=(1, 0, 0, 0), confirmed=(1, 0, 0))


@pytest.fixture(scope="module")
def run(toy):
    with toy_run(toy) as opened:
        yield opened


@pytest.fixture(scope="module")
def parent(toy):
    return finetune(toy, toy / "data", toy / "parent")


def finetune(toy, data, out, *more):
    words = ["finetune", data, "--out", out, "--preset", toy / "toy.toml", *more]
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return out / "model"


def test_an_implant_brightens_its_box_and_nothing_far_from_it_in_any_patch(run):
    implanter, flat = PatchSource(run.cache).implanter(run.training, 1.0, 10), run.cache.at(1.0)
    random, turned = np.random.default_rng(0), Augmentation(flip=True, turn_degrees=180, scale=1.3, shift=0.1)
    for host in run.training:
        implant = implanter.mass_in(host, random)
        footprints = randomly_moved(Footprints.upright([host.index], implant.centre_mm, 96), turned, random)
        patch = flat.cut(footprints, 96)
        change = (implanter.added(patch, footprints, [implant]) - patch)[0, 0].numpy()
        box = boxes_in_patch(implant.box_mm[None, None], footprints, 96)[0, 0]
        rows, columns = np.nonzero(change > change.max() / 2)
        assert change.max() > 0.1
        assert [columns.mean() + 0.5, rows.mean() + 0.5] == pytest.approx((box[:2] + box[2:]) / 2, abs=2.5)
        assert (np.abs(change) > 0.01).sum() < 3 * np.prod(box[2:] - box[:2])


def test_a_vendor_without_a_boxed_mass_gets_as_many_masses_as_false_boxes(run):
    boxed = [breast for breast in run.training if breast.image.vendor == "soft"]
    candidates = [one for breast in boxed for one in labelled_candidates(breast)]
    candidates += [Candidate(breast, np.array(BOX), None) for breast in run.training]
    examples = MassExamples(candidates, [], PatchSource(run.cache).implanter(boxed, 1.0, 10))
    drawn = examples.drawn(np.random.default_rng(0), 2000)
    for vendor in ("soft", "hard"):
        own = [one for one in drawn if one.candidate.breast.image.vendor == vendor]
        assert np.mean([one.candidate.mass is not None for one in own]) == pytest.approx(0.5, abs=0.05)
        assert any(one.implant and not one.candidate.mass for one in own)


def test_the_detector_is_not_blamed_for_a_mark_on_an_unsure_place(run):
    task = DetectionTask(
        Detector(run.architecture.detector), run.training, PatchSource(run.cache), run.preset.detector
    )
    outputs = task.network(torch.zeros(1, 1, 32, 32))
    outputs = outputs._replace(logits=torch.where((outputs.places < 16).all(1), 5.0, -20.0)[None])
    nowhere, corner = torch.tensor([[NOWHERE]]), torch.tensor([[[0.0, 0, 16, 16]]])
    assert task.losses(outputs, BoxLabels(nowhere, nowhere))["score"] > 1
    assert task.losses(outputs, BoxLabels(nowhere, corner))["score"] < 1e-6


def test_breast_pathology_alone_trains_the_mass_network(toy, parent, tmp_path):
    data = shutil.copytree(toy / "data", tmp_path / "data", ignore=shutil.ignore_patterns("masses.csv"))
    rows = list(csv.DictReader((data / "images.csv").read_text().splitlines()))
    with (data / "images.csv").open("w", newline="") as file:
        table = csv.DictWriter(file, [*rows[0], "breast_pathology"])
        table.writeheader()
        for row in rows:
            outcome = "malignant" if row["density"] == "C" else "benign"
            table.writerow(row | {"annotated": "no", "density": "", "breast_pathology": outcome})
    model = finetune(toy, data, tmp_path / "run", "--from", parent)
    old, new = read_manifest(parent).checksums, read_manifest(model).checksums
    assert [name for name in old if old[name] != new[name]] == ["masses.safetensors"]


def test_a_new_transformer_takes_the_second_look_and_the_other_networks_stay(toy, parent, tmp_path):
    save_for_hf(timm.create_model("test_vit"), tmp_path / "vit", safe_serialization=True)
    changes = [
        f"architecture.masses.backbone={{name='local-dir:{tmp_path / 'vit'}', blocks=2}}",
        "masses={anew=true, int8=true, frozen=1, layer_decay=0.5, implants=5, augment={detail=1}}",
        "keep=['detector', 'density']",
    ]
    model = finetune(
        toy, toy / "data", tmp_path / "run", "--from", parent, *(f"--set={one}" for one in changes)
    )
    old, new = read_manifest(parent).checksums, read_manifest(model).checksums
    assert {name for name in old if old[name] != new[name]} == {"masses.safetensors", "matcher.safetensors"}
    shutil.rmtree(tmp_path / "run/stages")
    image = next(iter(scan([toy / "data/images.csv"])))
    assert Analyser.open(model).analyse([image], min_score=0).images[0].status == "analysed"


def test_a_backbone_whose_strides_would_misplace_boxes_is_refused():
    with pytest.raises(UserError, match=r"strides of \[16, 16, 16\]"):
        Backbone(BackboneSettings(name="test_vit"))


def test_eight_bit_storage_keeps_each_row_to_within_a_percent_at_half_the_size():
    weights = {"matrix": torch.randn(400, 400) * torch.logspace(-3, 0, 400)[:, None], "bias": torch.ones(400)}
    stored = packed(weights, int8=True)
    error = (unpacked(stored)["matrix"] - weights["matrix"]).norm(dim=1) / weights["matrix"].norm(dim=1)
    assert error.max() < 0.012
    assert stored["matrix"].nbytes == 400 * 400
    assert unpacked(stored).keys() == weights.keys()


def case(patient, score, *, cancer=False, view=View.CC):
    """An image with one candidate, which lies on the cancer if there is one."""
    at = 10 if view is View.CC else 110  # too far apart to link
    observed = seen(view, (np.log(score / (1 - score)), at), patient=patient)
    masses = (LabelledMass(box=Box(at, 10, at + 10, 20), lesion="1", malignant=True),) if cancer else ()
    sample = Sample(image=observed.image, source="set", split=Split.VAL, annotated=True, masses=masses)
    return ObservedCase(sample, observed, [masses[0] if cancer else None])


def screened(normal_count):
    """Normals score evenly from 0 to 1. Half of the cancers are clear in one view, and the rest in none."""
    cases = [case(f"normal{n}", (n + 0.5) / normal_count) for n in range(normal_count)]
    for n in range(20):
        cases += [
            case(f"c{n}", 0.3, cancer=True),
            case(f"c{n}", 0.99 if n % 2 else 0.3, cancer=True, view=View.MLO),
        ]
    return Validation(cases, PLAIN)


def test_the_threshold_is_chosen_on_normal_images_and_cancers_count_in_either_view():
    validation = screened(100)
    chosen = validation.thresholds(
        load_preset("screening", ["marks_per_normal_image=0.1", "faint_per_image=0.8"])
    )
    points = {point.threshold: point for point in chosen.points}
    assert (chosen.shown, chosen.faint) == pytest.approx((0.905, 0.205))
    default, faint = points[chosen.shown], points[chosen.faint]
    assert (default.marks_per_normal_image, default.cancers_found, default.sensitivity) == (0.1, 0.5, 0.25)
    assert (faint.marks_per_normal_image, faint.cancers_found) == (0.8, 1)
    shares = validation.band_shares(chosen.bands)
    assert sum(share.normals for share in shares.values()) == pytest.approx(1)
    assert shares["low"].cancers == 0.5


def test_a_few_normal_images_set_no_band_and_give_no_rate():
    chosen = screened(10).thresholds(load_preset("screening"))
    assert chosen.bands is None
    assert {point.marks_per_normal_image for point in chosen.points} == {None}
