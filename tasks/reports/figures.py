"""The report's figures, as SVG."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.dates import AutoDateLocator, DateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from phytoflow.tasks.analysis.ranking import Comparison
from phytoflow.tasks.analysis.window import usable
from phytoflow.tasks.reports.svg import COLOURS, GREY, as_svg, short
from phytoflow.tasks.reports.wording import round_labels, round_times, trait_label

COVERAGE = {
    "no image": "#f1f1ee",
    "not usable": "#d55e00",
    "flagged": "#f0c54a",
    "measured": "#3a8f63",
}
MAX_PANELS = 12
MAX_LABELS = 60
MAX_VECTOR_LINES = 300


def _draw_plants(
    axes: Axes, rows: pd.DataFrame, comparison: Comparison, colours: dict[str, str]
) -> None:
    # A view that only some rounds have would put steps in a plant's line.
    views = rows.fillna({"view": ""})
    rounds = views.groupby(["plant_id", "view"])["round"].transform("nunique")
    steady = views[rounds == rounds.groupby(views["plant_id"]).transform("max")]
    points = steady.groupby(["plant_id", "round"])[["x", comparison.trait]].mean()
    plants = points.index.get_level_values("plant_id")
    lines = np.split(points.to_numpy(), np.flatnonzero(plants[1:] != plants[:-1]) + 1)
    names = steady.groupby("plant_id")[comparison.ranked].first()
    shades = [colours.get(name, GREY) for name in names]
    order = np.argsort([shade != GREY for shade in shades], kind="stable")
    crowded = len(lines) > MAX_VECTOR_LINES
    axes.add_collection(
        LineCollection(
            [lines[index] for index in order],
            colors=[shades[index] for index in order],
            linewidths=0.6 if crowded else 1.2,
            rasterized=crowded,
        )
    )
    if not crowded:
        axes.scatter(
            points["x"],
            points[comparison.trait],
            s=7,
            c=np.repeat(shades, [len(line) for line in lines]),
        )
    axes.autoscale_view()


@as_svg
def growth_curves(comparison: Comparison) -> Figure:
    """A line for each plant and a panel for each treatment, with the compared window shaded."""
    times = round_times(comparison.rows)
    rounds = comparison.rows["round"].unique()
    positions = dict(zip(rounds, rounds if times is None else date2num(times[rounds]), strict=True))
    rows = comparison.rows.assign(x=comparison.rows["round"].map(positions))
    rankings = [each for each in comparison.rankings if each.treatment in set(rows["treatment"])][
        :MAX_PANELS
    ]
    ranked = [each.entries for each in rankings if len(each.entries)]
    leaders = list(pd.concat(ranked).sort_index(kind="stable")["name"]) if ranked else []
    names = dict.fromkeys([*leaders, *rows[comparison.ranked].dropna()])
    colours = dict(zip(names, COLOURS, strict=False))

    columns = min(len(rankings), 3)
    panel_rows = math.ceil(len(rankings) / columns)
    figure = Figure((10, 0.6 + 2.9 * panel_rows), layout="constrained")
    panels = figure.subplots(panel_rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, ranking in zip(panels, rankings, strict=False):
        _draw_plants(axes, rows[rows["treatment"] == ranking.treatment], comparison, colours)
        if ranking.window and ranking.is_gain:
            first, last = (positions[end] for end in ranking.window)
            axes.axvspan(first, last, color="#eef3ea", zorder=0)
        axes.set_title(ranking.treatment and f"Treatment {short(ranking.treatment)}", loc="left")
        if times is None:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.set_xlabel("Round")
        else:
            locator = AutoDateLocator(minticks=3, maxticks=7)
            layout = "%d %b" if np.ptp(rows["x"]) > 4 else "%d %b\n%H:%M"
            axes.xaxis.set(major_locator=locator, major_formatter=DateFormatter(layout))
    for axes in panels[len(rankings) :]:
        axes.set_visible(False)
    panels[0].set_ylim(bottom=0)
    figure.supylabel(trait_label(comparison.trait), size=9)
    legend = colours | ({"others": GREY} if len(names) > len(colours) else {})
    handles = [Line2D([], [], color=colour) for colour in legend.values()]
    figure.legend(
        handles, list(map(short, legend)), loc="outside lower center", ncols=5, frameon=False
    )
    return figure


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
