"""Growth curves as Plotly's JSON. Its Python classes would spend seconds checking each trace."""

import html
import json
import math
from collections import defaultdict
from typing import Any

import pandas as pd

from phytoflow.tasks.reports.palette import COLOURS

PANELS_ACROSS = 3
PANEL_HEIGHT = 300
HOVER = "%{text}<br>%{fullData.name}<br>%{x}: %{y:,.4~r}<extra></extra>"


def _literal(text: object) -> str:
    """Plotly reads tags and links in its labels."""
    return html.escape(str(text), quote=False)


def _lines(points: pd.DataFrame) -> dict[tuple[str, str], dict[str, list[Any]]]:
    """The points of each treatment and genotype, with a gap between one plant and the next."""
    points = points.sort_values(["genotype", "plant_id", "x"])
    if points["x"].dtype.kind == "M":
        points["x"] = points["x"].astype(str)
    lines: dict[tuple[str, str], dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    columns = (
        points[name].tolist() for name in ("treatment", "genotype", "plant_id", "x", "value")
    )
    for treatment, genotype, plant, x, value in zip(*columns, strict=True):
        line, text = lines[treatment, genotype], _literal(plant)
        if line and line["text"][-1] != text:
            for values in line.values():
                values.append(None)
        line["x"].append(x)
        line["y"].append(value if math.isfinite(value) else None)
        line["text"].append(text)
    return lines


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


def _figure(trait: str, points: pd.DataFrame) -> str:
    treatments = sorted(points["treatment"].unique())
    colours: dict[str, str] = {}
    traces = []
    for (treatment, genotype), line in _lines(points).items():
        is_new, panel = genotype not in colours, _panel(treatments.index(treatment))
        colour = colours.setdefault(genotype, COLOURS[len(colours) % len(COLOURS)])
        traces.append(
            {
                **line,
                "name": _literal(genotype or "plants"),
                "legendgroup": f"genotype {genotype}",
                "showlegend": is_new,
                "mode": "lines+markers",
                "line": {"color": colour, "width": 1.5},
                "marker": {"size": 5},
                "hovertemplate": HOVER,
                "xaxis": f"x{panel}",
                "yaxis": f"y{panel}",
            }
        )
    layout = _layout(trait, treatments, points["x"].dtype.kind == "M")
    return json.dumps({"data": traces, "layout": layout, "config": {"displaylogo": False}})


def figures(curves: pd.DataFrame) -> dict[str, str]:
    """A figure for each trait, with a panel for each treatment."""
    if curves.empty:
        return {}
    names = {name: curves[name].astype("str").fillna("") for name in ("genotype", "treatment")}
    points = curves.assign(**names).dropna(subset=["x", "value"])
    return {str(trait): _figure(str(trait), rows) for trait, rows in points.groupby("trait")}
