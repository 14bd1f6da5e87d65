"""Training steps of the `paper` networks, against a plain loop: fp32, and a DICOM file decoded per image."""

from collections.abc import Callable
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
import torch
from _dicom import best_seconds, workspace
from pydicom import dcmread
from pydicom.pixels import apply_voi_lut
from torch.utils.flop_counter import FlopCounterMode

from msvcl_app.demo.files import write_phantom
from msvcl_core.analysis.device import choose_device
from msvcl_core.exam.geometry import Box
from msvcl_core.networks.backbone import Backbone
from msvcl_core.networks.detector import Detector
from msvcl_core.networks.generator import Doubling, InstanceNorm
from msvcl_core.sources import read_header
from msvcl_core.splits import Split
from msvcl_training.augment.source import PatchSource
from msvcl_training.engine.cache import PictureCache
from msvcl_training.engine.loop import Trainer
from msvcl_training.engine.task import Task
from msvcl_training.preset import load_preset
from msvcl_training.pretrain.task import ContrastiveTask
from msvcl_training.samples import LabelledMass, Sample
from msvcl_training.styles.cyclegan import StyleTask
from msvcl_training.tasks.detection import DetectionTask

SPACING_MM = 0.07
DEVICE = choose_device()
# The preset's sizes, in batches that fit the memory of a small machine.
BATCHES = ["pretrain.batch=16", "detector.batch=2"] if DEVICE.type == "cpu" else ["pretrain.batch=32"]
PRESET = load_preset("paper", BATCHES)
IMAGES = {
    "pretrain": PRESET.pretrain.batch,
    "detector": PRESET.detector.batch,
    "styles": 2 * PRESET.styles.batch,
}


def make_task(stage: str, source: PatchSource) -> Task:
    settings, breasts = PRESET.architecture, source.cache.breasts
    if stage == "pretrain":
        return ContrastiveTask(Backbone(settings.detector.backbone), breasts, source, PRESET.pretrain)
    if stage == "detector":
        return DetectionTask(Detector(settings.detector), breasts, source, PRESET.detector)
    return StyleTask({"a": breasts[:2], "b": breasts[2:]}, source, settings.generator, PRESET.styles)


def stock_step(stage: str, task: Task, files: list[Path]) -> Callable[[], float]:
    """torch's own layers and memory layout. It is spared augmentation: one batch serves every step."""
    for part in task.to(DEVICE).modules():
        if isinstance(part, Doubling | InstanceNorm):
            part.__class__ = type(part).__base__
        if isinstance(part, torch.nn.Conv2d) and part.in_channels <= 2:  # the networks' first layers
            part.register_forward_pre_hook(
                lambda _, inputs: inputs[0].clone(memory_format=torch.contiguous_format)
            )
    optimiser = torch.optim.SGD(task.parameters(), 1e-5, momentum=0.9)
    batch = task.draw(np.random.default_rng(0), getattr(PRESET, stage).batch, 0)

    def step() -> float:
        for file in map(dcmread, islice(cycle(files), IMAGES[stage])):
            greys = apply_voi_lut(file.pixel_array, file).astype(np.float32)
            cv2.resize(greys, None, fx=SPACING_MM / 0.1, fy=SPACING_MM / 0.1)
        optimiser.zero_grad()
        loss = sum(task(batch).values())
        loss.backward()
        optimiser.step()
        return loss.item()

    return step


def our_step(stage: str, task: Task) -> Callable[[], float]:
    trainer = Trainer(stage, task, getattr(PRESET, stage), 0, DEVICE)
    return lambda: float(sum(trainer.step(50, 100).values()))


with workspace() as work:
    files, mass = write_phantom(work, spacing_mm=SPACING_MM), LabelledMass(box=Box(900, 1500, 1200, 1800))
    images = [replace(read_header(file), patient=file.name[0]) for file in files]
    samples = [Sample(image=image, source="", split=Split.TRAIN, masses=(mass,)) for image in images]
    source = PatchSource(PictureCache(samples, work / "cache", PRESET.architecture.pixel_mm, DEVICE))
    # The baselines go first, because a Trainer tunes the whole process's memory allocator.
    stock = {stage: best_seconds(stock_step(stage, make_task(stage, source), files))[0] for stage in IMAGES}
    for stage, count in IMAGES.items():
        step = our_step(stage, make_task(stage, source))
        with FlopCounterMode(display=False) as counter:
            step()
        (seconds,) = best_seconds(step)
        print(
            f"{stage} on {DEVICE}: {count / seconds:.2f} images a second, "
            f"{stock[stage] / seconds:.1f}x the baseline, "
            f"{counter.get_total_flops() / seconds / 1e9:.0f} GFLOP/s"
        )
