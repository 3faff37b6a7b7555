"""When, within the window, each genotype or plant changed fastest."""

import pandas as pd

from phytoflow.tasks.analysis.plant_values import PlantValues


def fastest_changes(found: PlantValues, ranked: str) -> pd.DataFrame:
    """For the formula's first name: the two rounds with the steepest mean rise between them.

    Rates are taken within each plant and view, so that a missing image makes no step.
    """
    trait, rows = found.formula.names[0], found.rows
    rows = rows[rows["round"].between(*found.window) & rows["plant_id"].isin(found.plants.index)]
    curve = rows.groupby(["plant_id", "view"], dropna=False).ngroup()
    values, days = (
        rows[name].groupby([curve, rows["round"]]).mean().unstack() for name in (trait, "day")
    )
    assert isinstance(values, pd.DataFrame) and isinstance(days, pd.DataFrame)
    rates = (values.diff(axis=1) / days.diff(axis=1)).groupby(rows[ranked].groupby(curve).first())
    means = rates.mean()
    means = means[(means.count(axis=1) > 1) & (means.max(axis=1) > 0)]
    ends = means.idxmax(axis=1)
    starts = ends.map(dict(zip(values.columns[1:], values.columns, strict=False)))
    spans = {"from": starts.map(found.labels), "to": ends.map(found.labels)}
    return pd.DataFrame(spans).assign(trait=trait, rate=means.max(axis=1)).reset_index()
