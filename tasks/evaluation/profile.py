"""What the agents are told of the table. It comes from one masked fold, without the holdout."""

import numpy as np
import pandas as pd

from phytoflow.store.arrays import Column
from phytoflow.store.errors import some
from phytoflow.store.problems import Record
from phytoflow.tasks.framing.columns import codes_of, is_category, is_dated
from phytoflow.tasks.framing.restatements import correlation
from phytoflow.tasks.modelling.data import Data
from phytoflow.tasks.modelling.labels import by_label
from phytoflow.tasks.modelling.toolkit.out_of_fold import responses_of
from phytoflow.tasks.modelling.toolkit.time import last_known

SAMPLE_ROWS = 5
SAMPLE_COLUMNS = 16
MAX_LEVELS = 30


class Profile(Record):
    rows: int
    """In one fold's training set."""
    periods: int
    target: str
    skewed: bool
    persistence: float | None
    """How closely a unit's target follows its last value, within a period."""
    columns: dict[str, str]
    levels: dict[str, int]
    """Of the categories."""
    groupings: list[str]
    """The columns whose levels recur in the test rows, by how much of the target they explain."""
    varying: list[str]
    """The numbers that were measured on each unit again and again."""
    sample: str
    past: str
    """What is known of a unit before it is predicted, with one unit's rows."""


def _described(column: Column) -> str:
    values, gaps, count = column.dropna(), column.isna().mean(), column.nunique()
    if values.empty:
        return "empty"
    if is_category(column):
        commonest = (str(each)[:30] for each in values.value_counts().index[:count])
        text = f"category, {count} levels: {some(commonest)}"
    elif is_dated(column):
        text = f"date, {values.min():%Y-%m-%d} to {values.max():%Y-%m-%d}, {count} values"
    else:
        extent = f"{values.min():.4g} to {values.max():.4g}"
        text = f"number, {extent}, mean {values.mean():.4g}, {count} values"
    return text + (f", {gaps:.0%} empty" if gaps >= 0.005 else "")


def _persistence(data: Data) -> float | None:
    if not data.problem.validation.history:
        return None
    values = list(responses_of(data, data.target).values())[-1]
    pairs = pd.DataFrame({"now": values, "before": last_known(data, values)}).iloc[data.train]
    occasions = codes_of(data.keys.iloc[data.train], ["period", "time"])
    centred = (pairs - pairs.groupby(occasions).transform("mean")).to_numpy()
    return correlation(centred[:, 0], centred[:, 1]) or None


def _varying(data: Data, plain: list[str]) -> list[str]:
    problem = data.problem
    names = [
        name for name in [*problem.past_only, *plain[:50]] if name not in problem.roles.columns
    ]
    numbers = data.table[names].select_dtypes(float)
    if not problem.validation.history:
        return []
    over_time, among_units = (
        numbers.groupby(data.keys[key]).std().max() for key in ("unit", "period")
    )
    return list(numbers.columns[(over_time > 0) & (among_units > 0)])


def _explained(responses: pd.DataFrame, column: Column) -> float:
    """The share of variance between the levels, less what so many levels would get by chance."""
    means = responses.groupby(pd.factorize(column)[0]).transform("mean")
    return float(
        means.var().sum() / max(responses.var().sum(), 1e-12) - column.nunique() / len(column)
    )


def _past(data: Data, varying: list[str]) -> str:
    problem, keys = data.problem, data.keys
    if not problem.validation.history:
        return ""
    row = data.test[0]
    earlier = keys["period"] < keys["period"][row]
    own = keys[earlier & (keys["unit"] == keys["unit"][row])].sort_values(["period", "time"]).index
    known = earlier & ~np.isnan(data.target)
    columns = dict.fromkeys([*problem.roles.period, problem.target, *problem.past_only, *varying])
    rows = data.table.loc[own[-SAMPLE_ROWS:], list(columns)[:SAMPLE_COLUMNS]]
    return (
        f"Before the rows to predict lie {keys['period'][earlier].nunique()} periods, in which "
        f"{known.sum()} rows have the target. One unit's latest earlier rows:\n"
        + str(rows.to_csv(index=False, float_format="%.5g"))
    )


def profile(data: Data) -> Profile:
    problem, train, test = data.problem, data.table.iloc[data.train], data.table.iloc[data.test]
    responses, target = (
        pd.DataFrame(responses_of(data, data.target[data.train])),
        train[problem.target],
    )
    columns = {}
    for label in by_label(problem.predictors, problem):
        if series := problem.series.get(label):
            columns[label] = (
                f"a series ({series.kind}) of {len(series.columns)} columns, "
                f"{series.columns[0]} to {series.columns[-1]}"
            )
        else:
            columns[label] = _described(train[label])
    plain = [name for name in columns if name not in problem.series]
    varying = _varying(data, plain)
    strength = {
        name: _explained(responses, train[name])
        for name in plain[:200]
        if (is_category(train[name]) or 1 < train[name].nunique() <= MAX_LEVELS)
        and test[name].isin(train[name]).mean() > 0.3
    }
    shown = train[[problem.target, *plain][:SAMPLE_COLUMNS]].head(SAMPLE_ROWS)
    return Profile(
        rows=len(train),
        periods=data.keys["period"].nunique(),
        target=_described(target),
        past=_past(data, varying),
        persistence=_persistence(data),
        skewed=bool(target.min() >= 0 and np.nan_to_num(target.to_frame().skew().iloc[0]) > 1),
        columns=columns
        | {name: f"past only; {_described(data.table[name])}" for name in problem.past_only},
        levels={name: train[name].nunique() for name in plain if is_category(train[name])},
        groupings=sorted(
            (name for name in strength if strength[name] > 0), key=lambda name: -strength[name]
        ),
        varying=varying,
        sample=shown.to_csv(index=False, float_format="%.5g"),
    )
