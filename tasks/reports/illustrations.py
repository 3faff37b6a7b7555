"""The curves and the overlays that go with an answer."""

from collections.abc import Mapping

import pandas as pd

from phytoflow.store.artifacts import Artifacts
from phytoflow.store.lineage_records import Node
from phytoflow.tasks.analysis.design import Design
from phytoflow.tasks.analysis.plant_values import PlantValues
from phytoflow.tasks.reports.wording import number, round_times, trait_label

PICTURED = 2
"""Of the highest plants, and as many of the lowest."""


def curves(design: Design, found: PlantValues) -> pd.DataFrame:
    """A point for each plant, round and trait, from the views that the plant has most often."""
    rows = found.rows.fillna({"view": ""})
    rounds = rows.groupby(["plant_id", "view"])["round"].transform("nunique")
    rows = rows[rounds == rounds.groupby(rows["plant_id"]).transform("max")]
    labels = {
        name: trait_label(design.traits[name].name)
        for name in found.formula.names
        if name in design.traits
    }
    keys = ["plant_id", "genotype", "treatment", "round"]
    points = (
        rows.groupby(keys, dropna=False)[list(labels)].mean().rename(columns=labels).reset_index()
    )
    times = round_times(rows)
    points["x"] = points["round"] if times is None else points["round"].map(times)
    return points.drop(columns="round").melt([*keys[:3], "x"], var_name="trait")


def overlays(
    artifacts: Artifacts, found: PlantValues, measured: Mapping[str, Node]
) -> list[tuple[str, bytes]]:
    """The highest and the lowest plants, at the ends of the window."""
    values = found.plants["value"].sort_values(ascending=False)
    ends = found.rows[found.rows["round"].isin(found.window)].sort_values(["round", "view"])
    return [
        (
            f"{plant}: {number(values[plant])} {found.unit}. {row['image']} ({row['lineage_id']})",
            artifacts.get(str(measured[row["image"]].sha256)),
        )
        for plant in dict.fromkeys([*values.index[:PICTURED], *values.index[-PICTURED:]])
        for row in ends[ends["plant_id"] == plant].drop_duplicates("round").to_dict("records")
    ]
