"""Training steps of the `paper` networks, against the same in fp32 with a DICOM file decoded per image."""

from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
from _dicom import best_seconds, workspace
from pydicom import dcmread
from pydicom.pixels import apply_voi_lut

from msvcl_app.demo.files import write_phantom
from msvcl_core.analysis.device import choose_device
from msvcl_core.exam.geometry import Box
from msvcl_core.networks.backbone import Backbone
from msvcl_core.networks.detector import Detector
from msvcl_core.sources import read_header
from msvcl_training.augment.source import PatchSource
from msvcl_training.engine.cache import PictureCache
from msvcl_training.engine.loop import Trainer
from msvcl_training.preset import load_preset
from msvcl_training.pretrain.task import ContrastiveTask
from msvcl_training.samples import LabelledMass, Sample, Split
from msvcl_training.styles.cyclegan import StyleTask
from msvcl_training.tasks.detection import DetectionTask

SPACING_MM = 0.07
DEVICE = choose_device()
CPU_SIZES = ["pretrain.batch=4", "detector.batch=1", "styles.crop_px=256"]


def our_step(trainer: Trainer) -> None:
    float(sum(trainer.step(50, 100).values()))


def stock_step(trainer: Trainer, batch: object, files: list[Path], images: int) -> None:
    for file in map(dcmread, islice(cycle(files), images)):
        greys = apply_voi_lut(file.pixel_array, file).astype(np.float32)
        cv2.resize(greys, None, fx=SPACING_MM / 0.1, fy=SPACING_MM / 0.1)
    trainer.optimiser.zero_grad()
    loss = sum(trainer.task(batch).values())
    loss.backward()
    trainer.optimiser.step()
    loss.item()


with workspace() as work:
    preset = load_preset("paper", CPU_SIZES if DEVICE.type == "cpu" else ["pretrain.batch=32"])
    settings, files = preset.architecture, write_phantom(work, spacing_mm=SPACING_MM)
    mass = LabelledMass(box=Box(900, 1500, 1200, 1800))
    samples = [
        Sample(
            image=replace(read_header(file), patient=file.name[0]),
            source="",
            split=Split.TRAIN,
            masses=(mass,),
        )
        for file in files
    ]
    source = PatchSource(PictureCache(samples, work / "cache", settings.pixel_mm, DEVICE))
    breasts = source.cache.breasts
    tasks = {
        "pretrain": ContrastiveTask(Backbone(settings.detector.backbone), breasts, source, preset.pretrain),
        "detector": DetectionTask(Detector(settings.detector), breasts, source, preset.detector),
        "styles": StyleTask({"a": breasts[:2], "b": breasts[2:]}, source, settings.generator, preset.styles),
    }
    for name, task in tasks.items():
        schedule = getattr(preset, name)
        trainer = Trainer(name, task, schedule, 0, DEVICE)
        batch = task.draw(np.random.default_rng(0), schedule.batch, 0)
        images = schedule.batch * (2 if name == "styles" else 1)
        stock, ours = best_seconds(
            partial(stock_step, trainer, batch, files, images), partial(our_step, trainer)
        )
        print(f"{name} on {DEVICE}: {images / ours:.1f} images a second, {stock / ours:.1f}x the baseline")
