"""The course of a swarm's search, as a figure."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from phytoflow.store.swarm_findings import SwarmFindings
from phytoflow.tasks.reports.palette import COLOURS, GREY, short
from phytoflow.tasks.reports.svg import as_svg


@as_svg
def course(found: SwarmFindings) -> Figure:
    figure = Figure((10, 3.6), layout="constrained")
    axes, scored = (
        figure.subplots(),
        [e for e in found.experiments if e.score is not None and e.runs_used],
    )
    line = [each for each in found.ancestry if each in scored]
    heights = np.array([each.score for each in [*line, *line[-1:]]], float)
    ends = [each.runs_used or 0 for each in line] + [found.runs_used] * bool(line)
    axes.step(ends, heights, where="post", color="#1e2622", label="champion")
    teams = dict.fromkeys(each.team for each in scored if each.team)
    for at, team in enumerate(teams):
        points = np.array([(each.runs_used, each.score) for each in scored if each.team == team])
        axes.scatter(
            points[:, 0],
            points[:, 1],
            s=18,
            color=COLOURS[at % len(COLOURS)],
            label=short(team),
            zorder=3,
        )
    for run in {each.from_run for each in found.teams if each.era > 1}:
        axes.axvline(run, color=GREY, linestyle=":")
    # One disaster would otherwise flatten the rest.
    if len(line) and (span := np.ptp(heights)):
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, heights.min() - span), min(high, heights.max() + span))
    axes.set(xlabel="Runs used", ylabel="Mean validation score")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return figure
