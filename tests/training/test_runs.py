"""`msvcl-train`, with every real stage, on phantoms and toy-sized networks."""

import errno
import json
import os
import shutil
import subprocess
import sys
import time

import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from typer.testing import CliRunner

from msvcl_core.analysis.analyser import Analyser
from msvcl_core.analysis.manifest import read_manifest
from msvcl_core.errors import UserError
from msvcl_core.sources import scan
from msvcl_resources import STARTER_MODEL
from msvcl_training.cli import app
from msvcl_training.engine import loop
from msvcl_training.evaluation.record import measured_vendors
from msvcl_training.tasks.detection import DetectionTask
from toy_grid import write_phantoms

STAGES = {"styles", "pretrain", "detector", "landmarks", "masses", "matcher", "density", "judge"}
ONE_STEP = [f"--set={stage}.epochs=0.01" for stage in ("detector", "masses", "density")]
SHORT = ["--set", "judge.epochs=0.1", "--set", "judge.batch=2"]


@pytest.fixture(scope="module")
def finished(toy):
    train("run", toy, toy / "run")
    return toy / "run"


def arguments(command, toy, out, *more, data=None):
    words = [command, data or toy / "data", "--out", out, "--preset", toy / "toy.toml", *SHORT, *more]
    return list(map(str, words))


def train(*args, **options):
    result = CliRunner().invoke(app, arguments(*args, **options), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def without(toy, folder, *, masses=False, density=False):
    shutil.copytree(toy / "data", folder)
    table = (folder / "images.csv").read_text()
    if masses:
        (folder / "masses.csv").unlink()
        table = table.replace(",yes,", ",no,")
    if density:
        table = table.replace(",B,", ",,").replace(",C,", ",,")
    (folder / "images.csv").write_text(table)
    return folder


def test_a_run_does_every_stage_and_leaves_a_model_that_analyses(toy, finished):
    assert set(json.loads((finished / "plan.json").read_text())["steps"]) == STAGES
    assert {"report.html", "evaluation.json", "styles.png", "styles.json"} <= {
        f.name for f in finished.iterdir()
    }
    analyser = Analyser.open(finished / "model")
    assert set(analyser.manifest.generators) == {("hard", "soft"), ("soft", "hard")}
    assert analyser.manifest.metrics["evaluation"]["vendors"]
    assert analyser.manifest.evaluated_on == ()  # a handful of masses is no evaluation
    assert analyser.analyse(list(scan([toy / "data/images.csv"]))[:2]).density
    card = (finished / "model/MODEL_CARD.md").read_text(encoding="utf-8")
    assert "model-labelled" in card
    assert "suggests no BI-RADS category" in card
    assert not analyser.manifest.calibration.rates


def test_the_starter_claims_no_vendor_on_a_handful_of_masses():
    starter = read_manifest(STARTER_MODEL)
    assert "ge" in starter.metrics["evaluation"]["vendors"]
    assert measured_vendors(starter.metrics["evaluation"]) == starter.evaluated_on
    assert starter.evaluated_on == ("howtek", "lumisys", "mias")


def test_a_model_names_no_image_not_even_one_that_could_not_be_analysed(toy, finished, tmp_path):
    extra = write_phantoms(tmp_path / "TEST Patient", {"new": ("test", "test")})
    Image.new("L", Image.open(extra / "new0_CC.png").size).save(extra / "new0_CC.png")
    out = shutil.copytree(finished, tmp_path / "run")
    train("run", toy, out, "--report-on", extra)
    assert "new0_CC" in (out / "evaluation.json").read_text()
    assert "1 could not be analysed" in (out / "model/MODEL_CARD.md").read_text(encoding="utf-8")
    for file in ("model.json", "MODEL_CARD.md"):
        assert not any(word in (out / "model" / file).read_bytes() for word in (b".png", b"TEST Patient"))


def test_card_writes_new_figures_into_a_finished_model(toy, finished, tmp_path):
    model = shutil.copytree(finished / "model", tmp_path / "model")
    extra = write_phantoms(tmp_path / "public-set", {"new": ("test",)})
    words = ["card", extra, "--model", model, "--out", tmp_path / "report", "--name-sets"]
    assert CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).exit_code == 0
    assert list(read_manifest(model).metrics["evaluation"]["data_sets"]) == ["public-set"]
    assert "2 images of 1 patient" in (model / "MODEL_CARD.md").read_text(encoding="utf-8")
    assert Analyser.open(model).manifest.version == read_manifest(finished / "model").version


def test_the_stage_commands_in_turn_give_the_same_model_as_run(toy, finished, tmp_path):
    for command in ("styles", "pretrain", "finetune"):
        train(command, toy, tmp_path / "run")
    assert read_manifest(tmp_path / "run/model").checksums == read_manifest(finished / "model").checksums


@pytest.mark.parametrize("trouble", ["interrupt", "full disk"])
def test_a_run_that_was_cut_short_resumes_to_the_same_weights(toy, finished, tmp_path, monkeypatch, trouble):
    out, draw = tmp_path / "run", DetectionTask.draw

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def troubled(task, random, size, step):
        if step == 2 and trouble == "interrupt":
            raise KeyboardInterrupt
        if step == 2:
            patch.setattr(os, "fsync", full)
        return draw(task, random, size, step)

    with monkeypatch.context() as patch:
        patch.setattr(loop, "CHECKPOINT_SECONDS", (0, 0))
        patch.setattr(DetectionTask, "draw", troubled)
        result = CliRunner().invoke(app, arguments("run", toy, out))
    assert result.exit_code == 130 if trouble == "interrupt" else "Free some space" in str(result.exception)
    next(out.glob("cache/images/*.npz")).write_bytes(b"")  # as a power cut can leave it
    assert "Resuming detector at step 2" in train("run", toy, out)
    assert read_manifest(out / "model").checksums == read_manifest(finished / "model").checksums


def test_a_killed_run_resumes_with_the_steps_that_it_planned(toy, tmp_path):
    out, budget = tmp_path / "run", ["--minutes", "0.1", "--set", "pretrain.epochs=10000"]
    process = subprocess.Popen([sys.executable, "-m", "msvcl_training", *arguments("run", toy, out, *budget)])
    try:
        while process.poll() is None and not (out / "stages/pretrain.safetensors").exists():
            time.sleep(0.02)
        with pytest.raises(UserError, match="Another run is using"):
            train("run", toy, out, *budget)
    finally:
        process.kill()
        process.wait()
    planned = json.loads((out / "plan.json").read_text())["steps"]["pretrain"]
    output = train("run", toy, out, *budget)
    assert "Resuming" in output
    assert "Training pretrain" not in output
    assert json.loads((out / "plan.json").read_text())["steps"]["pretrain"] == planned < 10000


def test_two_processes_under_torchrun_make_one_model(toy, tmp_path):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    loopback = ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1"]
    words = arguments("run", toy, tmp_path / "run", "--minutes", "1", "--device", "cpu")
    done = subprocess.run(
        [*torchrun, *loopback, "-m", "msvcl_training", *words], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("The model is in") == 1
    assert set(read_manifest(tmp_path / "run/model").history[0]["steps"]) == STAGES


def test_a_task_without_labels_keeps_the_parents_weights_and_the_card_says_so(toy, finished, tmp_path):
    data = without(toy, tmp_path / "data", masses=True)
    more = ["--from", finished / "model", "--set", "density.distil=1"]
    train("finetune", toy, tmp_path / "run", *more, data=data)
    old, new = (read_manifest(run / "model").checksums for run in (finished, tmp_path / "run"))
    assert [name for name in old if old[name] != new[name]] == ["density.safetensors"]
    card = (tmp_path / "run/model/MODEL_CARD.md").read_text(encoding="utf-8")
    assert "keep the parent's weights: detector, landmarks, masses, matcher." in card
    assert "distil" in (tmp_path / "run/losses/density.jsonl").read_text()


def test_few_patients_move_the_weights_only_part_of_the_way_from_the_parents(toy, finished, tmp_path):
    data = without(toy, tmp_path / "data", masses=True)
    patients = read_manifest(finished / "model").history[0]["patients"]

    def density(*more):
        if more:
            train("finetune", toy, tmp_path / "run", "--from", finished / "model", *more, data=data)
        weights = load_file((tmp_path / "run" if more else finished) / "model/density.safetensors")
        return torch.cat([value.flatten().float() for value in weights.values()])

    whole, part = (density("--set", f"parent_patients={n}") - density() for n in (0, 3 * patients))
    assert float(part @ whole / (whole @ whole)) == pytest.approx(1 / 4, abs=0.02)


def test_a_few_masses_leave_the_parents_scores_and_threshold_alone(toy, tmp_path):
    train("finetune", toy, tmp_path / "run", "--from", STARTER_MODEL, *ONE_STEP)
    old, new = read_manifest(STARTER_MODEL), read_manifest(tmp_path / "run/model")
    assert (new.calibration, new.threshold, new.styles) == (old.calibration, old.threshold, old.styles)
    assert new.checksums["detector.safetensors"] != old.checksums["detector.safetensors"]


def test_without_a_parent_missing_labels_are_named_before_any_training(toy, tmp_path):
    with pytest.raises(UserError, match="lacks densities"):
        train("run", toy, tmp_path / "run", data=without(toy, tmp_path / "data", density=True))
    assert not (tmp_path / "run/stages").exists()


def test_resuming_with_other_settings_or_data_is_refused(toy, finished, tmp_path):
    with pytest.raises(UserError, match="differs in its detector"):
        train("run", toy, finished, "--set", "detector.rate=1")
    with pytest.raises(UserError, match="differs in its data"):
        train("run", toy, finished, data=without(toy, tmp_path / "data", density=True))
    table = shutil.copytree(toy / "data", tmp_path / "finer") / "images.csv"
    table.write_text(table.read_text().replace("0.7,", "0.6,"))
    with pytest.raises(UserError, match="differs in its data"):
        train("run", toy, finished, data=table)
    with pytest.raises(UserError, match="in the run's data too"):
        train("run", toy, finished, "--report-on", toy / "data")
    (tmp_path / "other/model").mkdir(parents=True)
    with pytest.raises(UserError, match="is not from a run"):
        train("run", toy, tmp_path / "other")
    with pytest.raises(UserError, match="would be replaced"):
        train("run", toy, finished, "--from", finished / "model")


def test_a_diverging_loss_ends_in_advice(toy, tmp_path):
    with pytest.raises(UserError, match=r"detector loss diverged.*--set detector\.rate="):
        train("finetune", toy, tmp_path / "run", "--set", "detector.rate=1e30")


def test_too_little_memory_ends_in_advice_that_works(toy, tmp_path, monkeypatch):
    draw = DetectionTask.draw

    def limited(task, random, size, step):
        if size > 2 and step == 2:
            raise RuntimeError("DefaultCPUAllocator: can't allocate memory")
        return draw(task, random, size, step)

    monkeypatch.setattr(DetectionTask, "draw", limited)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", (0, 0))
    with pytest.raises(UserError, match=r"--set detector\.batch=2"):
        train("finetune", toy, tmp_path / "run")
    assert "The model is in" in train("finetune", toy, tmp_path / "run", "--set", "detector.batch=2")
