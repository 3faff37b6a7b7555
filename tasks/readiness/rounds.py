"""Number the imaging rounds, from their labels or from when the photos were taken."""

import re
from pathlib import Path

import pandas as pd

from phytoflow.store.errors import InputError, some

# A dash after a letter, as in day-3, joins words; only a leading one is a minus.
NUMBERED = re.compile(r"(?P<before>[^\d]*?)(?P<number>(?:^[-−])?\d+(?:\.\d+)?)(?P<after>[^\d]*)")


def round_number(label: str) -> float | None:
    """3 for "3", "R03" and "day-3"; -1 for "-01dpi"."""
    found = NUMBERED.fullmatch(label)
    return float(found["number"].replace("−", "-")) if found else None


def _from_times(fields: pd.DataFrame) -> "pd.Series[float]":
    """A round is a day, unless plants are photographed several times a day as a rule."""
    timed = fields.dropna(subset="time")
    series = timed[["experiment", "plant_id", "view"]]
    moments = len(series.assign(time=timed["time"].dt.floor("10min")).drop_duplicates())
    for period in ("D", "h", "10min"):
        if (
            len(series.assign(time=timed["time"].dt.floor(period)).drop_duplicates())
            >= 0.8 * moments
        ):
            break
    periods = fields.assign(time=fields["time"].dt.floor(period))
    return periods.groupby("experiment")["time"].rank(method="dense")


def number_rounds(fields: pd.DataFrame, source: str | Path) -> "pd.Series[float]":
    labels = fields["round"].dropna().unique()
    if not len(labels):
        return _from_times(fields) if fields["time"].notna().any() else pd.Series(1.0, fields.index)
    numbered = [NUMBERED.fullmatch(label) for label in labels]
    units = {
        re.sub(r"[\W_]|s$", "", found["before"] + found["after"]).casefold() if found else None
        for found in numbered
    }
    if None not in units and len(units - {""}) <= 1:
        return fields["round"].map(round_number, na_action="ignore").astype(float)
    starts = fields.groupby("round")["time"].min()
    if len(labels) > 1 and starts.isna().any():
        fix = "Number them, give their dates, or pass --column round= to ignore them"
        raise InputError(source, f"the rounds {some(labels)} have no clear order", fix)
    return fields["round"].map(starts.rank(method="first", na_option="top"))
