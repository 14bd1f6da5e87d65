"""Figures as functions of how often each patient is counted.

Counting everyone once gives the figure itself, and random counts give its bootstrap interval,
so both come from the same code. `counts` is (draws, patients), and a figure is (draws,), NaN if undefined.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Figure: TypeAlias = Callable[[Array], Array]

DRAWS = 1000
_DRAWS_AT_ONCE = 25  # bounds memory


class Patients:
    """Builds figures from records, each of which starts with its patient's key."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._index: Mapping[str, int] = {key: n for n, key in enumerate(dict.fromkeys(keys))}

    def __len__(self) -> int:
        return len(self._index)

    def value(self, figure: Figure) -> float | None:
        value = float(figure(np.ones((1, len(self))))[0])
        return None if np.isnan(value) else value

    def draws(self, seed: int = 0) -> list[Array]:
        """Patients drawn with replacement, in batches."""
        random, n = np.random.default_rng(seed), len(self)
        batches = range(DRAWS // _DRAWS_AT_ONCE if n > 1 else 0)
        return [random.multinomial(n, [1 / n] * n, _DRAWS_AT_ONCE).astype(np.float32) for _ in batches]

    def total(self, records: Iterable[tuple[str, float]]) -> Figure:
        who, values = self._columns(records, 1)
        each = np.bincount(who, values, len(self))
        return lambda counts: counts @ each

    def mean(self, records: Iterable[tuple[str, float]]) -> Figure:
        records = list(records)
        return ratio(self.total(records), self.total((who, 1) for who, _ in records))

    def majority(self, records: Iterable[tuple[str, int]]) -> Figure:
        """The accuracy of always answering the commonest class."""
        records = list(records)
        classes = {label for _, label in records} or {0}
        shares = [self.mean((who, label == chosen) for who, label in records) for chosen in classes]
        return lambda counts: np.max([share(counts) for share in shares], axis=0)

    def kappa(self, records: Iterable[tuple[str, int, int]]) -> Figure:
        """Cohen's kappa with quadratic weights, of (truth, guess)."""
        records = list(records)
        error = self.mean((who, (truth - guess) ** 2) for who, truth, guess in records)
        squares = self.mean((who, truth**2 + guess**2) for who, truth, guess in records)
        truths = self.mean((who, truth) for who, truth, _ in records)
        guesses = self.mean((who, guess) for who, _, guess in records)
        relative = ratio(error, lambda counts: squares(counts) - 2 * truths(counts) * guesses(counts))
        return lambda counts: 1 - relative(counts)

    def auc(self, records: Iterable[tuple[str, float, bool]]) -> Figure:
        """The area under the ROC curve of (score, positive). A tie counts half."""
        who, scores, positive = self._columns(sorted(records, key=lambda record: record[1]), 2)
        first, last = (np.searchsorted(scores, scores, side) for side in ("left", "right"))

        def figure(counts: Array) -> Array:
            positives = counts[:, who] * positive
            below = np.pad((counts[:, who] - positives).cumsum(axis=1), ((0, 0), (1, 0)))
            wins = (positives * (below[:, first] + below[:, last]) / 2).sum(axis=1)
            return _divide(wins, positives.sum(axis=1) * below[:, -1])

        return figure

    def hits_within(self, marks: Iterable[tuple[str, float, bool]], false_marks: Figure) -> Figure:
        """How many of the (score, hit) marks hit, before the false ones pass a number."""
        who, hit = self._ranked(marks)
        # Marks after the last hit change nothing, and they are the most.
        end = np.flatnonzero(hit).max(initial=-1) + 1
        who, hit = who[:end], hit[:end]

        def figure(counts: Array) -> Array:
            false_before = (counts[:, who] * ~hit).cumsum(axis=1)[:, hit]
            return np.asarray(
                (counts[:, who[hit]] * (false_before <= false_marks(counts)[:, None])).sum(axis=1)
            )

        return figure

    def summed_precision(self, marks: Iterable[tuple[str, float, bool]]) -> Figure:
        """At each hit, the best precision from there on. Divided by the masses, it is average precision."""
        who, hit = self._ranked(marks)

        def figure(counts: Array) -> Array:
            hits = counts[:, who[hit]]
            precision = hits.cumsum(axis=1) / np.maximum(counts[:, who].cumsum(axis=1)[:, hit], 1)
            best = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
            return np.asarray((best * hits).sum(axis=1))

        return figure

    def _ranked(self, marks: Iterable[tuple[str, float, bool]]) -> tuple[Array, Array]:
        """Best score first. In a tie the false mark goes first, so that ties never flatter."""
        who, _, hit = self._columns(sorted(marks, key=lambda mark: (-mark[1], mark[2])), 2)
        return who, hit.astype(bool)

    def _columns(self, records: Iterable[tuple[Any, ...]], width: int) -> list[Array]:
        rows = [(self._index[who], *values) for who, *values in records]
        who, *values = np.array(rows, dtype=float).reshape(-1, width + 1).T
        return [who.astype(int), *values]


def ratio(above: Figure, below: Figure) -> Figure:
    return lambda counts: _divide(above(counts), below(counts))


def interval(figure: Figure, draws: list[Array]) -> tuple[float, float] | None:
    """The central 95% of the draws. None if the figure is undefined in most of them."""
    values = np.concatenate([np.empty(0), *map(figure, draws)])
    values = values[~np.isnan(values)]
    if len(values) < DRAWS / 2:
        return None
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)


def _divide(above: Array, below: Array) -> Array:
    return np.asarray(np.divide(above, below, out=np.full(above.shape, np.nan), where=below > 1e-9))
