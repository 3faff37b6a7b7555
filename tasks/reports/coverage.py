"""Which plant was measured in which round, as a figure."""

import math

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from phytoflow.tasks.analysis.window import usable
from phytoflow.tasks.reports.palette import short
from phytoflow.tasks.reports.svg import as_svg
from phytoflow.tasks.reports.wording import round_labels

COVERAGE = {
    "no image": "#f1f1ee",
    "not usable": "#d55e00",
    "flagged": "#f0c54a",
    "measured": "#3a8f63",
}
MAX_LABELS = 60


@as_svg
def coverage(rows: pd.DataFrame) -> Figure:
    """Plants by rounds, each cell showing the best of that plant's images in that round."""
    rows = rows.dropna(subset="round")
    state = rows.index.isin(usable(rows).index) * np.where(rows["qc"] == "", 2, 1) + 1
    grid = rows.assign(state=state).pivot_table("state", "plant_id", "round", "max", fill_value=0)
    figure = Figure((10, 1.7 + 0.17 * min(len(grid), MAX_LABELS)), layout="constrained")
    axes = figure.subplots()
    shades = ListedColormap(list(COVERAGE.values()))
    few = len(grid) <= MAX_LABELS and len(grid.columns) <= MAX_LABELS
    axes.pcolormesh(
        grid, cmap=shades, vmin=0, vmax=3, edgecolors="white" if few else "none", rasterized=not few
    )
    labels = round_labels(rows)
    for axis, names in (
        (axes.xaxis, [labels[float(each)] for each in grid.columns]),
        (axes.yaxis, list(grid.index)),
    ):
        shown = range(0, len(names), math.ceil(len(names) / MAX_LABELS))
        axis.set_ticks(
            [index + 0.5 for index in shown], [short(names[index]) for index in shown], size=8
        )
    axes.tick_params(length=0)
    axes.tick_params("x", labelrotation=90)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    handles = [Patch(color=colour, label=label) for label, colour in COVERAGE.items()]
    figure.legend(handles=handles[::-1], loc="outside upper center", ncols=4, frameon=False)
    return figure
