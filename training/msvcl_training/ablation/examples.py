"""One breast of each vendor, for showing the methods side by side. No result has a say in the choice."""

from collections.abc import Sequence

import cv2
import numpy as np

from msvcl_core.networks.patches import download
from msvcl_training.ablation.records import ExampleImage, ExampleMark, ExampleResult, Examples
from msvcl_training.ablation.scoring import ScoredImage
from msvcl_training.engine.cache import CachedBreast, PictureCache, breast_pairs

PIXEL_MM = 0.5
WHITE = 1.1  # the grey of model space that is drawn as white


def pictures_of(cache: PictureCache) -> Examples:
    chosen = _chosen(cache).items()
    return Examples(by_vendor={vendor: [_picture(cache, one) for one in views] for vendor, views in chosen})


def results_on(cache: PictureCache, scored_images: Sequence[ScoredImage]) -> dict[str, list[ExampleResult]]:
    of = {scored_image.breast: scored_image for scored_image in scored_images}
    return {vendor: [_result(of[breast]) for breast in views] for vendor, views in _chosen(cache).items()}


def _chosen(cache: PictureCache) -> dict[str, Sequence[CachedBreast]]:
    """The first with a mass in both views, else the first image with one."""
    boxed = [breast for breast in cache.breasts if breast.sample.annotated and breast.sample.masses]
    chosen: dict[str, Sequence[CachedBreast]] = {}
    for views in [*breast_pairs(boxed), *((breast,) for breast in boxed)]:
        chosen.setdefault(views[0].image.vendor, views)
    return chosen


def _picture(cache: PictureCache, breast: CachedBreast) -> ExampleImage:
    flat, sample = cache.at(PIXEL_MM), breast.sample
    greys = (download(flat.picture(breast.index)) / WHITE).clip(0, 1)
    _, jpeg = cv2.imencode(".jpg", (greys * 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 85])
    return ExampleImage(
        view=breast.image.view or "",
        jpeg=jpeg.tobytes(),
        size_mm=flat.sizes_mm[breast.index].tolist(),
        masses=[
            (box, mass.birads) for box, mass in zip(breast.boxes_mm.tolist(), sample.masses, strict=True)
        ],
        density=sample.density or "",
    )


def _result(scored_image: ScoredImage) -> ExampleResult:
    result = scored_image.result
    assert result and result.density
    shown = [mark for mark in result.masses if mark.shown]
    boxes = scored_image.breast.transform.boxes_to_model([mark.box for mark in shown]).round(1).tolist()
    marks = [
        ExampleMark(box=box, birads=m.birads or "", link=m.link) for box, m in zip(boxes, shown, strict=True)
    ]
    return ExampleResult(marks=marks, density=result.density.category)
