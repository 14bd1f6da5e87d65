import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from msvcl_app.demo.anatomy import mass_centre_mm
from msvcl_app.demo.files import write_phantom
from msvcl_core.analysis import analyser as analyser_module
from msvcl_core.analysis.analyser import Analyser
from msvcl_core.analysis.device import make_fast
from msvcl_core.errors import UserError
from msvcl_core.exam.findings import Status
from msvcl_core.exam.image import Side
from msvcl_core.networks.backbone import Backbone
from msvcl_core.networks.settings import BackboneSettings
from msvcl_core.sources import read_header
from msvcl_resources import STARTER_MODEL

MM = 0.3


@pytest.fixture(scope="module")
def exam(tmp_path_factory):
    return [read_header(file) for file in write_phantom(tmp_path_factory.mktemp("exam"), spacing_mm=MM)]


@pytest.fixture(scope="module")
def left(exam):
    return [image for image in exam if image.side is Side.LEFT]


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(STARTER_MODEL, tmp_path / "model")


def test_the_phantoms_mass_is_marked_in_both_views_and_linked(analyser, left):
    cc, mlo = (image.masses[0] for image in analyser.analyse(left).images)
    assert cc.link is not None
    assert cc.link == mlo.link
    for mark, image in zip((cc, mlo), left, strict=True):
        assert np.array(mark.box.centre) * MM == pytest.approx(mass_centre_mm(image.view), abs=4)


def test_min_score_only_adds_hidden_marks(analyser, exam):
    plain, all_marks = analyser.analyse(exam), analyser.analyse(exam, min_score=0.001)
    assert any(not mark.shown for image in all_marks.images for mark in image.masses)
    shown = [replace(one, masses=tuple(m for m in one.masses if m.shown)) for one in all_marks.images]
    assert shown == list(plain.images) == list(analyser.analyse(exam, min_score=0.999).images)


def test_each_exam_of_many_gets_its_own_results_in_order(analyser, exam, tmp_path):
    missing = replace(exam[0], path=tmp_path / "gone.dcm", uid="gone")
    exams = [[exam[0], missing], [], [missing], exam[1:3]]
    results = list(analyser.analyse_all(iter(exams)))
    assert [[one.uid for one in result.images] for result in results] == [[i.uid for i in e] for e in exams]
    assert [one.status for one in results[0].images] == [Status.ANALYSED, Status.FAILED]


def test_an_exam_that_runs_out_of_memory_fails_alone(analyser, exam, monkeypatch):
    observe, calls = analyser_module.observe, iter([torch.OutOfMemoryError()])

    def short_of_memory(*arguments):
        for error in calls:
            raise error
        return observe(*arguments)

    monkeypatch.setattr(analyser_module, "IMAGES_AT_ONCE", 1)
    monkeypatch.setattr(analyser_module, "observe", short_of_memory)
    first, second = analyser.analyse_all([exam[:3], exam[3:]])
    assert {image.status for image in first.images} == {Status.FAILED}
    assert second == analyser.analyse(exam[3:])


def test_half_precision_agrees_with_plain_fp32(left):
    fast, plain = (
        Analyser(STARTER_MODEL, torch.device("cpu"), precision).analyse(left).images
        for precision in (torch.bfloat16, torch.float32)
    )
    for a, b in zip(fast, plain, strict=True):
        assert (a.density, a.nipple) == (b.density, b.nipple)
        assert a.masses[0].box == pytest.approx(b.masses[0].box, abs=1)
        assert a.masses[0].score == pytest.approx(b.masses[0].score, abs=0.01)
        assert a.masses[0].malignancy == pytest.approx(b.masses[0].malignancy, abs=0.02)


def test_folding_batch_norms_keeps_the_output():
    torch.manual_seed(0)
    backbone, picture = Backbone(BackboneSettings(name="resnet18")), torch.rand(2, 1, 64, 64)
    backbone(picture)  # gives the norms statistics of their own
    expected = backbone.eval()(picture)[-1]
    make_fast(backbone, torch.device("cpu"), torch.float32)
    assert not any(isinstance(part, torch.nn.BatchNorm2d) for part in backbone.modules())
    torch.testing.assert_close(backbone(picture)[-1], expected, atol=1e-4, rtol=1e-4)


def test_a_drawn_box_is_rated_like_the_models_own(analyser, left):
    mark = analyser.analyse(left[:1]).images[0].masses[0]
    if_a_mass = mark.malignancy / mark.score
    assert analyser.rate(left[0], mark.box).malignancy == pytest.approx(if_a_mass, abs=0.02)


def test_a_style_changes_the_breast_and_leaves_the_air(analyser, exam):
    right = next(image for image in exam if image.side is Side.RIGHT)
    restyled = analyser.restyle(replace(right, vendor="ge"), "lumisys")
    middle = len(restyled.change) // 2
    assert restyled.source == "ge"
    assert np.abs(restyled.change[middle, -100:]).mean() > 0.02
    assert not restyled.change[:, :20].any()
    assert not analyser.restyle(replace(right, vendor="ge"), "ge").change.any()
    with pytest.raises(UserError, match="no style 'sepia'"):
        analyser.restyle(right, "sepia")


def test_the_starter_model_keeps_to_its_size():
    assert sum(file.stat().st_size for file in STARTER_MODEL.iterdir()) <= 48 * 2**20


def test_damaged_weights_are_refused_by_name(model):
    file = model / "density.safetensors"
    file.write_bytes(file.read_bytes()[:-1] + b"\x07")
    with pytest.raises(UserError, match=r"density\.safetensors is missing or damaged"):
        Analyser.open(model)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": ', '"format": 9', "Update MSVCL"),
        ('"threshold"', '"treshold"', "is damaged"),
        ('"name": "convnext', '"name": "hf-hub:someone/convnext', "is damaged"),
        ('"name": "convnext', '"name": "no_such_net', "does not describe"),
        ('"width": 96', '"width": 64', "does not describe"),
    ],
)
def test_a_wrong_manifest_is_refused_with_a_reason(model, old, new, message):
    file = model / "model.json"
    file.write_text(json.dumps(json.loads(file.read_bytes())).replace(old, new))
    with pytest.raises(UserError, match=message):
        Analyser.open(model)


@pytest.mark.parametrize("device", ["cuda:99", "abacus", "meta"])
def test_an_absent_device_is_named(device):
    with pytest.raises(UserError, match=device):
        Analyser.open(STARTER_MODEL, device)
