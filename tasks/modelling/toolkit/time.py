"""Features from a unit's past, and from the calendar."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from phytoflow.store.arrays import Floats
from phytoflow.tasks.framing.columns import is_category, is_dated
from phytoflow.tasks.modelling.data import Data
from phytoflow.tasks.modelling.toolkit.out_of_fold import responses_of

SEASON_GAP_DAYS = 120
RECENT = 4


def _observed(data: Data, values: Floats) -> pd.DataFrame:
    """One value for each unit and period that has any, in order."""
    rows = data.keys[["unit", "period"]].assign(value=values).dropna()
    return rows.groupby(["unit", "period"], as_index=False).mean()


def _as_known(data: Data, observed: pd.DataFrame, summaries: pd.DataFrame) -> pd.DataFrame:
    """For each row, the summaries as they stood at its unit's last observation before it."""
    # A unit and a period make one sortable number, so that one search serves all units.
    periods = np.unique(data.keys["period"])
    units, stride = data.keys["unit"].to_numpy(), len(periods) + 1
    have = observed["unit"].to_numpy() * stride + np.searchsorted(
        periods, observed["period"], "right"
    )
    found = (
        np.searchsorted(
            have, units * stride + np.searchsorted(periods, data.origin, "right"), "right"
        )
        - 1
    )
    own = np.append(observed["unit"].to_numpy(), -1)[found] == units
    return summaries.reindex(np.where(own, found, -1)).reset_index(drop=True)


def last_known(data: Data, values: Floats) -> Floats:
    observed = _observed(data, values)
    return _as_known(data, observed, observed[["value"]])["value"].to_numpy()


def _values(data: Data, column: str | None) -> dict[str, Floats]:
    if column in (None, data.problem.target):
        if not data.problem.validation.history:
            raise ValueError("a unit's earlier outcomes are not known in this problem")
        return responses_of(data, data.target)
    cells = data.table[column]
    return {
        "": cells.cat.codes.where(cells.notna()).to_numpy(float)
        if is_category(cells)
        else cells.to_numpy(float)
    }


def _history(data: Data, values: Floats, lags: int) -> pd.DataFrame:
    observed = _observed(data, values)
    unit, value = observed["unit"], observed["value"]
    own = value.groupby(unit)
    earlier = pd.DataFrame({lag + 1: own.shift(lag) for lag in range(max(lags, 6))})
    fading = 0.6 ** earlier.columns.to_numpy(float)
    summaries = (
        earlier.iloc[:, :lags]
        .add_prefix("lag ")
        .assign(
            **{
                "recent mean": earlier.fillna(0) @ fading / (earlier.notna() @ fading),
                "past mean": own.cumsum() / (own.cumcount() + 1),
                "past max": own.cummax(),
            }
        )
    )
    if (value == 0).mean() > 0.1:
        run = (value > 0).ne((value > 0).groupby(unit).shift()).cumsum()
        summaries["periods unchanged"] = value.groupby(run).cumcount() + 1
    if data.problem.validation.horizon > 1 or not data.looks_back:
        summaries["age"] = observed["period"]
    known = _as_known(data, observed, summaries)
    return known.assign(age=data.keys["period"] - known["age"]) if "age" in known else known


def history(
    data: Data, column: str | None = None, lags: int = 3, relative: bool = False
) -> pd.DataFrame:
    """A unit's earlier values of the target, or of `column`.

    For `y` they are "y lag 1", … "y recent mean", "y past mean", "y past max" and, if it is often
    zero, "y periods unchanged". `relative` first standardises within each period, which takes out
    good and bad years, and gives "y relative lag 1" and so on.
    """
    name, parts = column or data.problem.target, []
    for suffix, values in _values(data, column).items():
        if relative:
            alike = pd.Series(values).groupby([data.keys["site"], data.keys["period"]])
            values = ((values - alike.transform("mean")) / alike.transform("std")).to_numpy()
        prefix = f"{name} relative " if relative else f"{name} "
        parts.append(_history(data, values, lags).add_prefix(prefix).add_suffix(suffix))
    return pd.concat(parts, axis=1)


def _growth(observed: pd.DataFrame) -> pd.DataFrame:
    """The curve so far, at each observation."""
    unit, value = observed["unit"], observed["value"]
    time = observed["period"] - observed["period"].groupby(unit).transform("first")
    terms = pd.DataFrame({"n": 1.0, "t": time, "v": value, "tt": time**2, "tv": time * value})
    whole = terms.groupby(unit).cumsum()
    recent = whole - whole.groupby(unit).shift(RECENT).fillna(0)

    def line(sums: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
        spread = (sums["tt"] - sums["t"] ** 2 / sums["n"]).where(sums["n"] > 1)
        slope = (sums["tv"] - sums["t"] * sums["v"] / sums["n"]) / spread
        return slope, sums["v"] / sums["n"] + slope * (time - sums["t"] / sums["n"])

    (slope, _), (recent_slope, level) = line(whole), line(recent)
    strips = (value + value.groupby(unit).shift()) / 2 * time.groupby(unit).diff()
    return pd.DataFrame(
        {
            "smoothed last": level.fillna(value),
            "slope": slope,
            "recent slope": recent_slope,
            "relative growth": recent_slope / (recent["v"] / recent["n"]).where(recent["v"] > 0),
            "area under curve": strips.fillna(0).groupby(unit).cumsum(),
        }
    )


def growth(data: Data, columns: Sequence[str]) -> pd.DataFrame:
    """For each column, or the target, the unit's curve before this row.

    For `y` that is "y smoothed last", "y slope", "y recent slope", "y relative growth" and
    "y area under curve".
    """
    parts = []
    for column in columns:
        observed = _observed(data, next(iter(_values(data, column).values())))
        parts.append(_as_known(data, observed, _growth(observed)).add_prefix(f"{column} "))
    return pd.concat(parts, axis=1)


def curves(data: Data, series: str) -> pd.DataFrame:
    """The summaries of `growth`, and the peak, for a series that has a column for each time."""
    each = data.problem.series[series]
    values = data.table[each.columns].set_axis(each.positions, axis=1)
    observed = values.rename_axis(index="unit", columns="period").stack().dropna().reset_index()
    observed.columns = ["unit", "period", "value"]
    summaries = _growth(observed).groupby(observed["unit"]).last().reindex(values.index)
    peak = {"peak": values.max(axis=1), "time of peak": values.fillna(-np.inf).idxmax(axis=1)}
    return summaries.assign(**peak).add_prefix(f"{series} ")


def calendar(data: Data) -> pd.DataFrame:
    """Where a row lies in its site's season: "visit" (its number) and "time since first visit".

    Dates add "day of year", and a table of several seasons adds "share of season".
    """
    roles, keys = data.problem.roles, data.keys
    dated = is_dated(data.table[roles.time or roles.period[0]])
    visits = (
        keys[["site", "period", "time"]].drop_duplicates().sort_values(["site", "time", "period"])
    )
    pause = (visits["time"].diff().abs() > SEASON_GAP_DAYS).cumsum() * dated
    own = visits["time"].groupby([visits["site"], visits["period"] if roles.time else pause])
    elapsed = visits["time"] - own.transform("min")
    found = {"visit": own.rank(method="dense"), "time since first visit": elapsed}
    if roles.time:
        found["share of season"] = elapsed / (own.transform("max") - own.transform("min"))
    if dated:
        # Counted from the start of the first season, so that none is cut in two at New Year.
        found["day of year"] = (visits["time"] - own.transform("min").median() + 90) % 365.25
    return keys[list(visits)].merge(visits.assign(**found), "left")[list(found)]
