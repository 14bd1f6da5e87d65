"""An exam in, findings out. The window, `analyze` and `evaluate` all use this."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice, tee
from pathlib import Path

import cv2
import numpy as np
import torch

from msvcl_core.analysis.conclude import Cutoffs, Observed, conclude
from msvcl_core.analysis.device import choose_device, fast_precision, make_fast
from msvcl_core.analysis.first_pass import FirstPass, first_pass
from msvcl_core.analysis.grading import rating_of, risks_of
from msvcl_core.analysis.manifest import GroupCutoffs, read_manifest
from msvcl_core.analysis.observe import observe
from msvcl_core.analysis.specks import search
from msvcl_core.analysis.styles import Styles
from msvcl_core.analysis.weights import SearchNetworks, load_generator, load_networks, read_weights
from msvcl_core.errors import UnreadableImage, UnsuitableImage, UserError
from msvcl_core.exam.findings import ExamResult, ImageResult, Rating, Restyled, Unsearched
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.image import ImageInfo
from msvcl_core.imaging.detail import FINE_MM, is_searchable
from msvcl_core.imaging.prepare import Prepared, prepare
from msvcl_core.networks.generator import Generator
from msvcl_core.networks.patches import PicturesInMemory, download
from msvcl_core.sources import refused
from msvcl_core.threads import map_ahead

IMAGES_AT_ONCE = 8  # bounds the memory that an exam with very many images takes

Ahead = Callable[[ExamResult], None]


class Analyser:
    def __init__(self, folder: Path, device: torch.device, precision: torch.dtype) -> None:
        self.manifest = manifest = read_manifest(folder)
        self.device = device
        self._networks = load_networks(folder, manifest)
        self._networks.make_fast(device, precision)
        self._search_networks = None
        if manifest.calcifications:
            weights_of = partial(read_weights, folder, manifest)
            self._search_networks = SearchNetworks.built(weights_of, device, precision)

        @cache
        def generator(source: str, target: str) -> Generator:
            network = load_generator(folder, manifest, source, target)
            make_fast(network, device, torch.float32)  # half precision would band smooth tissue
            return network

        self._styles = Styles(
            manifest.looks, manifest.generators, generator, manifest.architecture.generator.pixel_mm
        )

    @classmethod
    def open(cls, folder: Path, device: str | None = None) -> "Analyser":
        chosen = choose_device(device)
        return cls(folder, chosen, fast_precision(chosen))

    def analyse(
        self, images: Sequence[ImageInfo], min_score: float | None = None, masses_first: Ahead | None = None
    ) -> ExamResult:
        """One result for each image of one exam. `min_score` adds weaker marks, and changes nothing else.

        Where a search for calcifications follows, `masses_first` gets the result so far before it begins.
        """
        (result,) = self.analyse_all([images], min_score, masses_first)
        return result

    def analyse_all(
        self,
        exams: Iterable[Sequence[ImageInfo]],
        min_score: float | None = None,
        masses_first: Ahead | None = None,
    ) -> Iterator[ExamResult]:
        """Decodes the next images while the networks run."""
        to_decode, to_analyse = tee(exams)
        prepared = map_ahead(self._prepare_or_refuse, chain.from_iterable(to_decode))
        for images in to_analyse:
            own = islice(prepared, len(images))
            try:
                result = self._analyse(images, own, min_score, masses_first)
            except (RuntimeError, MemoryError, ValueError, cv2.error, UnreadableImage) as error:
                deque(own, maxlen=0)  # so that the next exam starts at its own images
                result = ExamResult(self.manifest.id, tuple(_failed(image, error) for image in images), None)
            yield result

    @torch.inference_mode()
    def rate(self, image: ImageInfo, box: Box) -> Rating | None:
        """The rating of a box that a reader drew, so of a mass that is surely there."""
        breast = self._prepare(image)
        boxes_mm = breast.transform.boxes_to_model(box)
        seen = self._networks.masses.describe(self._pictures([breast]), np.zeros(1, np.intp), boxes_mm)
        calibration = self.manifest.calibration
        (risk,) = risks_of(download(seen.malignant), download(seen.birads), calibration)
        return rating_of(1, risk, calibration)

    def restyle(self, image: ImageInfo, target: str) -> Restyled:
        if target not in self.manifest.styles:
            known = ", ".join(self.manifest.styles) or "none"
            raise UserError(f"This model has no style '{target}'. Its styles are: {known}.")
        breast = self._prepare(image)
        pictures, pixel_mm = self._pictures([breast]), self._styles.pixel_mm
        source = self._styles.source_for(target, image.vendor, pictures, 0)
        change = self._styles.change(source, target, pictures, 0) * breast.grey_range
        assert image.spacing is not None
        size = (
            round(image.columns * image.spacing.col_mm / pixel_mm),
            round(image.rows * image.spacing.row_mm / pixel_mm),
        )
        stored = breast.transform.picture_to_stored(change, pixel_mm, (image.columns, image.rows), size)
        return Restyled(source, stored)

    def _analyse(
        self,
        images: Sequence[ImageInfo],
        prepared: Iterator[Prepared | ImageResult],
        min_score: float | None,
        masses_first: Ahead | None,
    ) -> ExamResult:
        results: dict[int, ImageResult] = {}
        observed: dict[int, Observed] = {}
        breasts: dict[int, Prepared] = {}
        numbered = enumerate(prepared)
        while batch := dict(islice(numbered, IMAGES_AT_ONCE)):
            results |= {place: one for place, one in batch.items() if isinstance(one, ImageResult)}
            if breasts := {place: one for place, one in batch.items() if isinstance(one, Prepared)}:
                views = [images[place].view for place in breasts]
                seen = observe(self._networks, self._pictures(breasts.values()), range(len(breasts)), views)
                for (place, breast), one in zip(breasts.items(), seen, strict=True):
                    observed[place] = Observed(
                        images[place], breast.transform, one, self._unsearched(images[place])
                    )
        waiting = [place for place, one in observed.items() if one.search is Unsearched.NOT_YET]
        if waiting and masses_first:
            masses_first(self._concluded(results, observed, min_score))

        def looked_over(place: int) -> FirstPass:
            breast = breasts.get(place) or self._prepare(
                images[place]
            )  # only the last batch is still in memory
            return first_pass(breast.at(FINE_MM))

        if self._search_networks:
            for place, first in zip(waiting, map_ahead(looked_over, waiting, IMAGES_AT_ONCE), strict=True):
                observed[place] = replace(observed[place], search=search(self._search_networks, first))
        return self._concluded(results, observed, min_score)

    def _unsearched(self, image: ImageInfo) -> Unsearched:
        if self._search_networks is None:
            return Unsearched.NO_NETWORK
        return Unsearched.NOT_YET if is_searchable(image) else Unsearched.TOO_COARSE

    def _concluded(
        self, refusals: dict[int, ImageResult], observed: dict[int, Observed], min_score: float | None
    ) -> ExamResult:
        manifest = self.manifest
        floor = manifest.threshold if min_score is None else min_score
        cutoffs = Cutoffs(
            manifest.threshold, manifest.faint_threshold, floor, manifest.calcifications or GroupCutoffs()
        )
        concluded = conclude(list(observed.values()), manifest.calibration, cutoffs)
        results = refusals | dict(zip(observed, concluded, strict=True))
        densities = [result.density for result in concluded if result.density]
        densest = max(densities, key=lambda density: density.category, default=None)
        return ExamResult(manifest.id, tuple(results[place] for place in sorted(results)), densest)

    def _prepare(self, image: ImageInfo) -> Prepared:
        return prepare(image, self.manifest.architecture.pixel_mm)

    def _prepare_or_refuse(self, image: ImageInfo) -> Prepared | ImageResult:
        try:
            return self._prepare(image)
        except (UnreadableImage, UnsuitableImage) as error:
            return refused(image, error)
        except (cv2.error, MemoryError, ValueError) as error:
            return _failed(image, error)

    def _pictures(self, breasts: Iterable[Prepared]) -> PicturesInMemory:
        pictures = [breast.picture for breast in breasts]
        return PicturesInMemory(pictures, self.manifest.architecture.pixel_mm, self.device)


def _failed(image: ImageInfo, error: Exception) -> ImageResult:
    reason = f"The analysis failed ({type(error).__name__}). Free some memory, or try --device cpu."
    return refused(image, UnreadableImage(reason))
