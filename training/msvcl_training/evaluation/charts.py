"""The report's charts, each as an SVG document."""

import io
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from msvcl_training.evaluation.estimators import Array
from msvcl_training.evaluation.marks import HIT_IOU, Case, Curve, froc
from msvcl_training.evaluation.record import Json

MOST_FALSE_MARKS = 2
_ALL = "#1c2733"


@contextmanager
def chart_style() -> Iterator[None]:
    with (
        rc_context(
            {
                "figure.figsize": (4.6, 3.7),
                "figure.constrained_layout.use": True,
                "font.size": 9,
                "axes.spines.top": False,
                "axes.spines.right": False,
                "axes.grid": True,
                "axes.axisbelow": True,
                "grid.color": "#e6e9ec",
                "legend.frameon": False,
                "svg.fonttype": "none",
                "svg.hashsalt": "msvcl",
                "text.parse_math": False,
            }
        ),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text, in its own fonts
        yield


def froc_chart(groups: Mapping[str, Sequence[Case]], shown: Json) -> bytes:
    """The first group is all images. `shown` holds their detection scores."""
    axes = _axes(
        xlabel="False marks per image", ylabel="Sensitivity", xlim=(0, MOST_FALSE_MARKS), ylim=(0, 1.01)
    )
    for name, curve, style in _curves(groups, HIT_IOU):
        axes.step([0, *curve.false_per_image], [0, *curve.sensitivity], where="post", label=name, **style)
    point = shown["shown_false_per_image"], shown["shown_sensitivity"]
    axes.plot(*point, "o", color=_ALL, markerfacecolor="white", label="Shown by default", zorder=4)
    axes.legend(loc="lower right")
    return _svg(axes)


def precision_chart(groups: Mapping[str, Sequence[Case]]) -> bytes:
    axes = _axes(xlabel="Recall at IoU 0.5", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.01))
    for name, curve, style in _curves(groups, 0.5):
        best = np.maximum.accumulate(curve.precision[::-1])[::-1]
        axes.step([0, *curve.sensitivity], [best.max(initial=0), *best], where="pre", label=name, **style)
    axes.legend(loc="best")
    return _svg(axes)


def confusion_chart(matrix: Json) -> bytes:
    counts, classes = np.array(matrix["counts"]), matrix["classes"]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes = _axes(xlabel="The model", ylabel="The label")
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(classes)), classes)
    axes.set_yticks(range(len(classes)), classes)
    axes.grid(False)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.55 else _ALL
        axes.text(column, row, str(count), ha="center", va="center", color=colour, fontsize=11)
    return _svg(axes)


def calibration_chart(bins: Sequence[Json]) -> bytes:
    axes = _axes(
        xlabel="Given probability of cancer",
        ylabel="Share that lay on a cancer",
        xlim=(0, 1),
        ylim=(-0.02, 1.08),
    )
    axes.plot([0, 1], [0, 1], "--", color="#9aa4ad", linewidth=1)
    axes.plot([b["given"] for b in bins], [b["observed"] for b in bins], "o-", color=_ALL)
    for b in bins:
        axes.annotate(
            str(b["marks"]), (b["given"], b["observed"]), (-4, 6), textcoords="offset points", ha="right"
        )
    return _svg(axes)


def loss_chart(losses: Mapping[str, Mapping[int, float]]) -> bytes:
    axes = _axes(xlabel="Step", ylabel="Loss")
    for name, logged in losses.items():
        points = np.array(sorted(logged.items()), dtype=float)
        means = np.array([part.mean(axis=0) for part in np.array_split(points, min(len(points), 100))])
        axes.plot(*means.T, label=name, linewidth=1.2, marker="." if len(points) < 20 else "")
    axes.legend(ncols=1 + len(losses) // 6)
    return _svg(axes)


def tsne_chart(features: Array, vendor: Array) -> bytes:
    from sklearn.manifold import TSNE

    # Else joblib counts cores by running a system tool, and prints a traceback where that is missing.
    os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")
    perplexity = min(30, (len(features) - 1) / 3)
    points = TSNE(perplexity=perplexity, init="random", max_iter=500, random_state=0).fit_transform(features)
    axes = _axes(xticks=[], yticks=[])
    for name in sorted(set(vendor)):
        x, y = points[vendor == name].T
        axes.scatter(x, y, s=10, alpha=0.7, linewidths=0, label=name)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), markerscale=2, handletextpad=0)
    return _svg(axes)


def _curves(groups: Mapping[str, Sequence[Case]], iou: float) -> Iterator[tuple[str, Curve, Json]]:
    for number, (name, cases) in enumerate(groups.items()):
        style = {"linewidth": 1.1} if number else {"color": _ALL, "linewidth": 2, "zorder": 3}
        yield name, froc(((case.result.masses, case.sample.masses) for case in cases), iou), style


def _axes(**settings: object) -> Axes:
    return Figure().add_subplot(**settings)


def _svg(axes: Axes) -> bytes:
    figure, file = axes.figure, io.BytesIO()
    assert isinstance(figure, Figure)
    figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return file.getvalue()
