"""The label-fraction plot and the t-SNE pictures, as SVG."""

import io
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from sklearn.preprocessing import normalize

from msvcl_training.ablation.cells import ALL_LABELS
from msvcl_training.ablation.methods import RECIPES
from msvcl_training.ablation.records import StartFeatures
from msvcl_training.ablation.report.results import AP50, SENSITIVITY, GridResults
from msvcl_training.ablation.report.tables import GROUPS
from msvcl_training.evaluation.charts import tsne_chart
from msvcl_training.evaluation.estimators import Array
from msvcl_training.evaluation.history import vendor_mixing

AXES = {AP50: "AP50, %", SENSITIVITY: "Sensitivity at 0.5 false marks, %"}
MARKERS = "osD^vP"


class Mixing(NamedTuple):
    method: str
    values: list[float]  # by seed
    svg: bytes  # of the first seed


def fractions_chart(results: GridResults) -> bytes | None:
    percents = sorted({one.cell.percent for one in results.cells})
    studied = {one.cell.method for one in results.cells if one.cell.percent < ALL_LABELS}
    groups = [unseen for unseen in GROUPS if results.averaged(AP50, unseen)]
    if not studied or not groups:
        return None
    figure = Figure((4.6 * len(groups) + 1.5, 6.4))
    panels = figure.subplots(len(AXES), len(groups), sharex=True, sharey="row", squeeze=False)
    for row, (measure, label) in zip(panels, AXES.items(), strict=True):
        row[0].set_ylabel(label)
        for axes, unseen in zip(row, groups, strict=True):
            vendors = results.averaged(measure, unseen)
            for place, method in enumerate(name for name in RECIPES if name in studied):
                found = {p: results.values(method, measure, vendors, p).mean(1) for p in percents}
                points = [
                    (p, v.mean(), v.std(ddof=1) if len(v) > 1 else 0) for p, v in found.items() if len(v)
                ]
                style = {"marker": MARKERS[place % len(MARKERS)], "markersize": 4, "linewidth": 1.2}
                axes.errorbar(*np.reshape(points, (-1, 3)).T, label=RECIPES[method].title, **style)
            axes.set(title=f"{GROUPS[unseen]}: {', '.join(vendors)}", xscale="log")
            axes.set_xticks(percents, map(str, percents))
            axes.minorticks_off()
    for axes in panels[-1]:
        axes.set_xlabel("Labelled patients, %")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside right upper")
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return file.getvalue()


def mixings(results: GridResults) -> Iterator[Mixing]:
    """Of each start's backbone, before fine-tuning."""
    starts = {RECIPES[method].start: method for method in reversed(results.methods())}
    for method in results.methods(name for name in RECIPES if name in starts.values()):
        seeds = [_unpacked(run.features) for run in results.runs(method) if run.features]
        if seeds and len(set(seeds[0][1])) > 1 and len(seeds[0][1]) > 3:
            yield Mixing(method, [vendor_mixing(*seed) for seed in seeds], tsne_chart(*seeds[0]))


def _unpacked(features: StartFeatures) -> tuple[Array, Array]:
    values = np.frombuffer(features.values, "<f2").reshape(len(features.vendors), -1).astype(np.float32)
    return normalize(values - values.mean(0)), np.array(features.vendors)
