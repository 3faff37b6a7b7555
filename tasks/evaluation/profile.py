"""What the agents are told of the table. It is made from one masked fold, so no holdout is in it."""

import numpy as np
import pandas as pd

from phytoflow.store.arrays import Column
from phytoflow.store.errors import some
from phytoflow.store.problems import Record
from phytoflow.tasks.framing.columns import is_category, is_dated
from phytoflow.tasks.modelling.data import Data
from phytoflow.tasks.modelling.labels import by_label
from phytoflow.tasks.modelling.toolkit.out_of_fold import responses_of

SAMPLE_ROWS = 5
SAMPLE_COLUMNS = 16
MAX_LEVELS = 30


class Profile(Record):
    rows: int
    """In one fold's training set."""
    periods: int
    target: str
    skewed: bool
    columns: dict[str, str]
    levels: dict[str, int]
    """Of the categories."""
    groupings: list[str]
    """The columns whose levels recur in the test rows, by how much of the target they explain."""
    numeric_past: list[str]
    sample: str


def _described(column: Column) -> str:
    values, gaps = column.dropna(), column.isna().mean()
    if values.empty:
        return "empty"
    if is_category(column):
        text = f"category, {values.nunique()} levels: {some(str(each)[:30] for each in values.value_counts().index[: values.nunique()])}"
    elif is_dated(column):
        text = (
            f"date, {values.min():%Y-%m-%d} to {values.max():%Y-%m-%d}, {values.nunique()} values"
        )
    else:
        text = f"number, {values.min():.4g} to {values.max():.4g}, mean {values.mean():.4g}, {values.nunique()} values"
    return text + (f", {gaps:.0%} empty" if gaps >= 0.005 else "")


def _explained(responses: pd.DataFrame, column: Column) -> float:
    """The share of variance between the levels, less what so many levels would get by chance."""
    means = responses.groupby(pd.factorize(column)[0]).transform("mean")
    return float(
        means.var().sum() / max(responses.var().sum(), 1e-12) - column.nunique() / len(column)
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
                f"a series ({series.kind}) of {len(series.columns)} columns, {series.columns[0]} to {series.columns[-1]}"
            )
        else:
            columns[label] = _described(train[label])
    plain = [name for name in columns if name not in problem.series]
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
        skewed=bool(target.min() >= 0 and np.nan_to_num(target.to_frame().skew().iloc[0]) > 1),
        columns=columns
        | {name: f"past only; {_described(data.table[name])}" for name in problem.past_only},
        levels={name: train[name].nunique() for name in plain if is_category(train[name])},
        groupings=sorted(
            (name for name in strength if strength[name] > 0), key=lambda name: -strength[name]
        ),
        numeric_past=[name for name in problem.past_only if not is_category(train[name])],
        sample=shown.to_csv(index=False, float_format="%.5g"),
    )
