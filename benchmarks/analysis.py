"""A four-view exam from files to findings, against the paper's pipeline from stock parts."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from _dicom import best_seconds, workspace
from pydicom import dcmread
from pydicom.pixels import apply_voi_lut
from torch.nn.functional import interpolate
from torch.utils.flop_counter import FlopCounterMode
from torchvision.models import resnet50
from torchvision.models.detection import fcos_resnet50_fpn

from msvcl_app.demo.files import write_phantom
from msvcl_core.analysis.analyser import Analyser
from msvcl_core.analysis.device import choose_device, fast_precision
from msvcl_core.exam.image import ImageInfo
from msvcl_core.imaging.prepare import Prepared
from msvcl_core.sources import read_header
from msvcl_resources import STARTER_MODEL

SPACINGS_MM = (0.1, 0.07, 0.053)
DEVICE = choose_device()


class Stock:
    """Untrained, which takes as long as trained."""

    def __init__(self) -> None:
        self.detector = fcos_resnet50_fpn(weights_backbone=None, num_classes=2).eval().to(DEVICE)
        self.density, self.rating = (resnet50(num_classes=count).eval().to(DEVICE) for count in (2, 5))

    @torch.inference_mode()
    def analyse(self, files: list[Path]) -> None:
        for file in map(dcmread, files):
            greys = torch.from_numpy(apply_voi_lut(file.pixel_array, file).astype(np.float32)).to(DEVICE)
            picture = (greys / greys.max()).expand(3, -1, -1)
            self.detector([picture])
            self.density(interpolate(picture[None], (224, 224))).cpu()
            marks = torch.stack([picture[:, top : top + 300, :300] for top in (400, 900)])
            self.rating(interpolate(marks, (224, 224))).cpu()


class Uncropped(Analyser):
    def _prepare(self, image: ImageInfo) -> Prepared:
        breast = super()._prepare(image)
        whole = np.array([image.rows, image.columns]) * image.spacing.row_mm / breast.pixel_mm
        missing = np.maximum(whole.astype(int) - breast.picture.shape, 0)
        return replace(breast, picture=np.pad(breast.picture, [(0, length) for length in missing]))


def analyse(analyser: Analyser, files: list[Path]) -> None:
    assert all(image.density for image in analyser.analyse([read_header(file) for file in files]).images)


def seconds_to_masses(analyser: Analyser, files: list[Path]) -> float:
    """They are sent ahead of the search for calcifications."""
    started, sent = time.perf_counter(), []
    images = [read_header(file) for file in files]
    analyser.analyse(images, masses_first=lambda _: sent.append(time.perf_counter()))
    return sent[0] - started


@torch.inference_mode()
def arithmetic_rates(analyser: Analyser) -> tuple[float, float]:
    """GFLOP/s of the detector on one breast, and of a large matrix product."""
    detector, picture = analyser._networks.detector, torch.rand(1, 1, 512, 288, device=DEVICE)
    with FlopCounterMode(display=False) as counter:
        detector(picture)
    matrix = torch.randn(2048, 2048, device=DEVICE).to(fast_precision(DEVICE))
    network, product = best_seconds(
        lambda: detector(picture).logits.cpu(), lambda: (matrix @ matrix)[0].cpu(), rounds=8
    )
    return counter.get_total_flops() / network / 1e9, 2 * 2048**3 / product / 1e9


with workspace() as work:
    stock, fast = Stock(), Analyser.open(STARTER_MODEL)
    full, plain = (kind(STARTER_MODEL, DEVICE, torch.float32) for kind in (Analyser, Uncropped))
    print(f"Analysis on {DEVICE}, in {fast_precision(DEVICE)}")
    for spacing_mm in SPACINGS_MM:
        files = write_phantom(work / str(spacing_mm), spacing_mm=spacing_mm)
        contenders = [partial(analyse, analyser, files) for analyser in (fast, full, plain)]
        stock_s, fast_s, full_s, plain_s = best_seconds(partial(stock.analyse, files), *contenders, rounds=4)
        masses_s = min(seconds_to_masses(fast, files) for _ in range(4))
        print(
            f"{spacing_mm} mm: masses after {masses_s:.3f} s, {stock_s / masses_s:.1f}x the stock pipeline. "
            f"With calcifications {fast_s:.3f} s an exam, {stock_s / fast_s:.1f}x the stock pipeline, "
            f"{plain_s / fast_s:.1f}x our weights in fp32 uncropped. Without half precision: "
            f"{stock_s / full_s:.1f}x and {plain_s / full_s:.1f}x"
        )
    network, peak = arithmetic_rates(fast)
    print(
        f"The detector runs at {network:.0f} GFLOP/s, {network / peak:.0%} of a matrix product's {peak:.0f}"
    )
