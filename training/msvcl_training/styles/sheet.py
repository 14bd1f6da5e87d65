"""A contact sheet: one breast of each vendor, in every style and between every two."""

import io
from itertools import combinations

import torch
from matplotlib.figure import Figure

from msvcl_training.augment.restyled import RestyledPictures
from msvcl_training.augment.style_pool import blend
from msvcl_training.engine.run import Run

ALPHAS = (0, 0.2, 0.4, 0.6, 0.8, 1)
PIXEL_MM = 0.5
MOST_VENDORS = 4


def contact_sheet(run: Run, restyled: RestyledPictures) -> bytes:
    """A PNG with a row for each vendor and pair of styles."""
    examples = {breast.image.vendor: breast for breast in [*run.training, *run.validation]}
    vendors = sorted(examples, key=lambda vendor: vendor not in restyled.names)[:MOST_VENDORS]
    rows = [(vendor, pair) for vendor in vendors for pair in combinations(restyled.names, 2)]
    figure = Figure((2 * len(ALPHAS), 2.8 * len(rows)), facecolor="black", layout="constrained")
    grid = figure.subplots(len(rows), len(ALPHAS), squeeze=False)
    for row, (vendor, pair) in zip(grid, rows, strict=True):
        ends = [torch.from_numpy(restyled.picture(examples[vendor].index, style, PIXEL_MM)) for style in pair]
        for axes, alpha in zip(row, ALPHAS, strict=True):
            axes.imshow(blend(ends[0], ends[1], torch.tensor(alpha)).numpy(), cmap="gray", vmin=0, vmax=1.1)
            title = f"{vendor} as {pair[int(alpha)]}" if alpha in (0, 1) else f"α = {alpha}"
            axes.set_title(title, color="white", fontsize=9, parse_math=False)
            axes.set_axis_off()
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=110)
    return png.getvalue()
