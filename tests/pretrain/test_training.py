"""Pretraining on cached phantoms, in one process and in two."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from msvcl_core.networks.backbone import Backbone
from msvcl_training.augment.source import PatchSource
from msvcl_training.engine.loop import Trainer
from msvcl_training.preset import Method
from msvcl_training.pretrain.objectives import OBJECTIVES
from msvcl_training.pretrain.stage import FEATURES_FILE, imagenet_weights, pretrain, start_weights
from msvcl_training.pretrain.task import ContrastiveTask
from toy_grid import toy_run


@pytest.fixture(scope="module")
def run(toy):
    with toy_run(toy) as run:
        yield run


def trainer(run, **changes):
    torch.manual_seed(0)
    schedule = run.preset.pretrain.model_copy(update=changes)
    backbone = Backbone(run.architecture.detector.backbone)
    task = ContrastiveTask(backbone, run.training, PatchSource(run.cache), schedule)
    return Trainer("pretrain", task, schedule, 0, run.device)


@pytest.mark.parametrize(
    ("method", "losses"),
    [
        (Method.SIMCLR, {"style"}),
        (Method.MSCL, {"style"}),
        (Method.MVCL, {"view"}),
        (Method.MSVCL, {"style", "view"}),
        (Method.MSCL_PLUS, {"style"}),
        (Method.MVCL_PLUS, {"view"}),
        (Method.MSVCL_PLUS, {"style", "view"}),
    ],
)
def test_each_method_has_its_losses_and_styles(run, method, losses):
    made = trainer(run, method=method)
    assert set(made.step(0, 10)) == losses
    assert made.task.augment.restyle == (method is not Method.SIMCLR)
    assert made.task.source.blended == method.endswith("+")


@pytest.mark.parametrize("objective", ["moco", "byol"])
def test_a_resumed_objective_keeps_its_trailing_network_and_queue(run, objective):
    whole, resumed = trainer(run, objective=objective), trainer(run, objective=objective)
    whole.step(0, 10)
    whole.step(1, 10)
    resumed.task.load_state_dict(whole.task.state_dict())
    assert resumed.step(2, 10) == whole.step(2, 10)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_a_batch_of_one_image_trains(run, objective):
    made = trainer(run, objective=objective, batch=1)
    made.step(0, 10)
    assert all(weight.isfinite().all() for weight in made.task.parameters())


def test_the_tasks_start_from_the_pretrained_backbone(run):
    before = imagenet_weights(run.architecture.detector.backbone.name)
    pretrain(run, PatchSource(run.cache))
    stem = next(iter(before))
    assert 0 < (start_weights(run)[stem] - before[stem]).abs().max() < 0.05
    with np.load(run.folder.path / FEATURES_FILE) as features:
        assert features["vendor"].tolist() == ["soft"] * 8 + ["hard"] * 6
        assert not np.allclose(features["before"], features["after"])


def test_two_processes_give_the_gradients_of_one_on_the_same_batch(run, tmp_path):
    """The first process holds a breast's CC and the second its MLO, so positives cross as negatives do."""
    task = trainer(run).task
    batch = task.draw(np.random.default_rng(0), 6, 0)
    torch.save((run.architecture, run.preset.pretrain, batch), tmp_path / "batch.pt")
    script = Path(__file__).with_name("gradients.py")
    ranks = [subprocess.Popen([sys.executable, script, tmp_path, str(rank)]) for rank in range(2)]
    assert [rank.wait(timeout=300) for rank in ranks] == [0, 0]
    for objective in OBJECTIVES:
        alone = torch.load(tmp_path / f"{objective}-1-0.pt")
        assert alone.norm() > 0.01
        for rank in range(2):
            shared = torch.load(tmp_path / f"{objective}-2-{rank}.pt")
            assert (shared - alone).norm() < 1e-3 * alone.norm()
