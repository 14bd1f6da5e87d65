"""Each image is decoded once, into model space on disk. Training maps those files into memory."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile

import numpy as np
import torch

from msvcl_core.errors import UnreadableImage, UnsuitableImage, UserError
from msvcl_core.exam.grouping import paired_views
from msvcl_core.exam.image import ImageInfo
from msvcl_core.imaging.prepare import prepare
from msvcl_core.imaging.transform import Floats, StoredToModel
from msvcl_core.networks.patches import FlatPictures, resampled
from msvcl_core.splits import Split
from msvcl_core.threads import map_ahead
from msvcl_training.engine.atomic import replacing
from msvcl_training.engine.progress import say, tracked
from msvcl_training.samples import GroupVerdict, Sample, Verdict

T = TypeVar("T")

FORMAT = 2  # raise it when `prepare` changes
GPU_SHARE = 0.15  # pictures stay on disk if they would take more of the GPU's free memory than this


@dataclass(frozen=True, eq=False)
class CachedBreast:
    """A sample whose picture is in the cache."""

    index: int
    sample: Sample
    transform: StoredToModel

    @property
    def image(self) -> ImageInfo:
        return self.sample.image

    @cached_property
    def boxes_mm(self) -> Floats:
        return self.transform.boxes_to_model([mass.box for mass in self.sample.masses])

    @cached_property
    def unsure_mm(self) -> Floats:
        return self.transform.boxes_to_model([one.box for one in self.sample.reviewed_as(Verdict.UNSURE)])

    def groups_mm(self, verdict: GroupVerdict) -> Floats:
        """A box with no verdict is a group."""
        boxes = [one.box for one in self.sample.places if (one.verdict or GroupVerdict.GROUP) is verdict]
        return self.transform.boxes_to_model(boxes)


def by_vendor(things: Iterable[T], breast_of: Callable[[T], CachedBreast]) -> dict[str, list[T]]:
    groups: dict[str, list[T]] = {}
    for thing in things:
        groups.setdefault(breast_of(thing).image.vendor, []).append(thing)
    return groups


def breast_pairs(breasts: Sequence[CachedBreast]) -> list[tuple[CachedBreast, CachedBreast]]:
    """CC and MLO, paired as in analysis."""
    return [(breasts[cc], breasts[mlo]) for cc, mlo in paired_views([breast.image for breast in breasts])]


class PictureCache:
    def __init__(
        self, samples: Sequence[Sample], folder: Path, pixel_mm: float, device: torch.device
    ) -> None:
        self.folder, self.pixel_mm, self.device = folder, pixel_mm, device
        self.breasts: list[CachedBreast] = []
        self._flats: dict[str, FlatPictures] = {}
        decoded = tracked(map_ahead(self._decode, samples), "Preparing images", len(samples))
        for sample, outcome in zip(samples, list(decoded), strict=True):
            if isinstance(outcome, UserError):
                say(f"Left out {sample.image.path}: {outcome}")
            else:
                self.breasts.append(CachedBreast(len(self.breasts), sample, outcome))
        self._files = [self._file(breast.image) for breast in self.breasts]
        self._contents = digest(file.name for file in self._files)

    def split(self, split: Split) -> list[CachedBreast]:
        return [breast for breast in self.breasts if breast.sample.split is split]

    def at(self, pixel_mm: float) -> FlatPictures:
        def read(file: Path) -> Floats:
            with np.load(file) as stored:
                return resampled(stored["picture"], self.pixel_mm, pixel_mm)

        return self.derived(f"{pixel_mm:g}mm", pixel_mm, lambda: map_ahead(read, self._files))

    def derived(self, name: str, pixel_mm: float, make: Callable[[], Iterable[Floats]]) -> FlatPictures:
        """Pictures that follow from the cached ones. They are made only if they are not on disk."""
        if name not in self._flats:
            greys_file = self.folder / f"{self._contents}-{name}.f16"
            shapes_file = greys_file.with_suffix(".npy")
            if not shapes_file.exists():
                _write_flat(make(), greys_file, shapes_file)
            shapes = np.load(shapes_file)
            greys = torch.from_numpy(np.memmap(greys_file, np.float16, "c"))
            if (
                self.device.type == "cuda"
                and greys.nbytes < GPU_SHARE * torch.cuda.mem_get_info(self.device)[0]
            ):
                greys = greys.to(self.device)
            self._flats[name] = FlatPictures(greys, shapes, pixel_mm, self.device)
        return self._flats[name]

    def _file(self, image: ImageInfo) -> Path:
        status = (image.zipped[0] if image.zipped else image.path).stat()
        source = (image.path.resolve(), status.st_size, status.st_mtime_ns, image.spacing, image.orientation)
        return self.folder / "images" / f"{digest([*source, image.view, self.pixel_mm, FORMAT])}.npz"

    def _decode(self, sample: Sample) -> StoredToModel | UserError:
        file = self._file(sample.image)
        # No cached file, or one that a power cut left empty.
        with suppress(OSError, EOFError, ValueError, BadZipFile), np.load(file) as stored:
            return StoredToModel(stored["matrix"])
        try:
            breast = prepare(sample.image, self.pixel_mm)
        except (UnreadableImage, UnsuitableImage) as error:
            return error
        with replacing(file, durable=False) as stream:
            np.savez(stream, picture=breast.picture.astype(np.float16), matrix=breast.transform.matrix)
        return breast.transform


def digest(parts: Iterable[object]) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode(errors="backslashreplace")).hexdigest()[:20]


def _write_flat(pictures: Iterable[Floats], greys_file: Path, shapes_file: Path) -> None:
    shapes = []
    with replacing(greys_file) as stream:
        for picture in pictures:
            stream.write(torch.from_numpy(picture).half().contiguous().numpy().data)
            shapes.append(picture.shape)
    with replacing(shapes_file) as stream:
        np.save(stream, np.array(shapes, np.intp))
