"""Growth curves as Plotly's JSON. Its Python classes would spend seconds checking each trace."""

import html
import json
import math
from typing import Any

import numpy as np
import pandas as pd

from phytoflow.tasks.reports.growth_chart import MAX_DOTTED_LINES, MAX_LINES, colours_of
from phytoflow.tasks.reports.palette import GREY

PANELS_ACROSS = 3
PANEL_HEIGHT = 300
HOVER = "%{text}<br>%{fullData.name}<br>%{x}: %{y:,.4~r}<extra></extra>"


def _literal(text: object) -> str:
    """Plotly reads tags and links in its labels."""
    return html.escape(str(text), quote=False)


def _line(points: pd.DataFrame) -> dict[str, list[Any]]:
    """One trace for many plants, with a gap between one and the next."""
    plants = points["plant_id"].to_numpy(object)
    gaps = np.flatnonzero(plants[1:] != plants[:-1]) + 1
    columns = {
        "x": points["x"].to_numpy(object),
        "y": points["value"].to_numpy(object),
        "text": plants,
    }
    return {
        name: np.insert(values, gaps, np.array(None)).tolist() for name, values in columns.items()
    }


def _layout(trait: str, treatments: list[str], dated: bool) -> dict[str, Any]:
    across = min(len(treatments), PANELS_ACROSS)
    down = math.ceil(len(treatments) / across)
    layout: dict[str, Any] = {
        "grid": {"rows": down, "columns": across, "pattern": "independent", "xgap": 0.12},
        "height": 80 + PANEL_HEIGHT * down,
        "margin": {"t": 50, "b": 50, "l": 60, "r": 10},
        "hovermode": "closest",
        "showlegend": True,
        "annotations": [],
    }
    for at, treatment in enumerate(treatments):
        panel = _panel(at)
        along = {"type": "date"} if dated else {"title": {"text": "Round"}}
        layout[f"xaxis{panel}"] = {**along, **({"matches": "x"} if at else {})}
        layout[f"yaxis{panel}"] = {
            "title": {"text": "" if at % across else _literal(trait)},
            **({"matches": "y"} if at else {}),
        }
        place = {"xref": f"x{panel} domain", "yref": f"y{panel} domain", "x": 0.5, "y": 1}
        layout["annotations"].append(
            {"text": _literal(treatment), "showarrow": False, "yanchor": "bottom", **place}
        )
    return layout


def _panel(at: int) -> str:
    return str(at + 1) if at else ""


def _figure(trait: str, points: pd.DataFrame, ranked: str, leaders: list[str]) -> str:
    """The browser takes seconds over thousands of dots, or over a trace for each of many names."""
    colours, dated = colours_of(points[ranked], leaders), points["x"].dtype.kind == "M"
    plants = points.sort_values(ranked, key=lambda names: ~names.isin(colours))["plant_id"].unique()
    if len(plants) > MAX_LINES:
        points = points[points["plant_id"].isin(plants[:MAX_LINES])]
    points = points.sort_values(["plant_id", "x"]).assign(
        name=points[ranked].where(points[ranked].isin(colours), ""),
        treatment=points["treatment"].astype("str").fillna(""),
        plant_id=points["plant_id"].map({plant: _literal(plant) for plant in plants}),
        x=points["x"].dt.as_unit("ms").astype("int64") if dated else points["x"],
        value=points["value"].round(6),
    )
    treatments, named, traces = sorted(points["treatment"].unique()), set(), []
    for (name, treatment), own in points.groupby(["name", "treatment"]):
        panel = _panel(treatments.index(treatment))
        traces.append(
            {
                **_line(own),
                "name": _literal(name or "others"),
                "legendgroup": f"name {name}",
                "showlegend": name not in named,
                "mode": "lines+markers" if len(plants) <= MAX_DOTTED_LINES else "lines",
                "line": {"color": colours.get(str(name), GREY), "width": 1.5 if name else 0.7},
                "marker": {"size": 5},
                "hovertemplate": HOVER,
                "xaxis": f"x{panel}",
                "yaxis": f"y{panel}",
            }
        )
        named.add(name)
    layout = _layout(trait, treatments, dated)
    return json.dumps({"data": traces, "layout": layout, "config": {"displaylogo": False}})


def figures(curves: pd.DataFrame, leaders: tuple[str, list[str]]) -> dict[str, str]:
    """A figure for each trait, with a panel for each treatment."""
    if curves.empty:
        return {}
    return {str(name): _figure(str(name), rows, *leaders) for name, rows in curves.groupby("trait")}
