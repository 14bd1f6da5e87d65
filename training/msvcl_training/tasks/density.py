"""Trains the density network on whole breasts."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from msvcl_core.exam.findings import DensityCategory
from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.density import DensityNetwork, whole_breasts
from msvcl_core.networks.patches import upload
from msvcl_training.augment.geometry import randomly_moved
from msvcl_training.augment.source import PatchSource, vendor_balanced
from msvcl_training.engine.cache import CachedBreast
from msvcl_training.engine.task import Losses, weighted_mean
from msvcl_training.preset import Schedule
from msvcl_training.tasks.supervised import Choice, LabelledBatch, SupervisedTask, class_divergence

READER_SPREAD = 0.42  # readers often differ by one category, so a label leaks to its neighbours
EVENNESS = 0.7  # 1 would draw a vendor's categories equally often
FEW_OF_A_CATEGORY = 15  # a rarer one is weighted as if it had this many images


class DensityTask(SupervisedTask[DensityNetwork, Tensor, Tensor]):
    def __init__(
        self,
        network: DensityNetwork,
        breasts: Sequence[CachedBreast],
        source: PatchSource,
        schedule: Schedule,
        parent: DensityNetwork | None = None,
    ) -> None:
        """`breasts` must each have a density."""
        super().__init__(network, source, schedule, parent)
        self.pictures = np.array([breast.index for breast in breasts])
        self.grades = np.array(
            [list(DensityCategory).index(DensityCategory(str(b.sample.density))) for b in breasts]
        )
        self.chances = _balanced(breasts)
        self.examples = len(breasts)

    def choose(self, random: np.random.Generator, size: int) -> Choice[Tensor]:
        settings = self.network.settings
        chosen = random.choice(len(self.chances), size, p=self.chances)
        footprints = whole_breasts(self.source.cache.at(settings.pixel_mm), self.pictures[chosen])
        grades = upload(self.grades[chosen], self.source.device)
        return Choice(randomly_moved(footprints, self.schedule.augment, random), settings.size_px, grades)

    def predict(self, network: DensityNetwork, maps: list[Tensor], batch: LabelledBatch[Tensor]) -> Tensor:
        return network.predict(maps, batch.patches)

    def losses(self, outputs: Tensor, labels: Tensor) -> Losses:
        away = torch.arange(len(DensityCategory), device=labels.device) - labels[:, None]
        return {"density": functional.cross_entropy(outputs, (-((away / READER_SPREAD) ** 2) / 2).softmax(1))}

    def drift(self, outputs: Tensor, parents: Tensor, restyled: Tensor) -> Tensor:
        return weighted_mean(class_divergence(outputs, parents), restyled)


def _balanced(breasts: Sequence[CachedBreast]) -> Floats:
    """Evens out each vendor's categories, so that neither a look nor a category's rarity is a clue."""
    groups = [(breast.image.vendor, breast.sample.density) for breast in breasts]
    counts = Counter(groups)
    weights = np.array([max(counts[group], FEW_OF_A_CATEGORY) ** -EVENNESS for group in groups])
    vendors = np.array([vendor for vendor, _ in groups])
    for vendor in np.unique(vendors):
        weights[vendors == vendor] /= weights[vendors == vendor].mean()
    chances: Floats = weights * vendor_balanced(breasts)
    chances /= chances.sum()
    return chances
