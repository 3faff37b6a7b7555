"""Small facts about typed columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from phytoflow.store.arrays import Column, Floats, Integers

EPOCH = pd.Timestamp("1970-01-01")
MONTHS = {
    name: at for at, name in enumerate("jan feb mar apr may jun jul aug sep oct nov dec".split(), 1)
}
FINER = 1000
"""A year and a month make one number, as 2024003."""


def is_category(column: Column) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def is_dated(column: Column) -> bool:
    return column.dtype.kind == "M"


def is_whole(column: Column) -> bool:
    return column.dtype.kind == "f" and not np.any(column.to_numpy() % 1 > 0)


def is_yearly(column: Column) -> bool:
    return is_whole(column) and bool(column.dropna().between(1800, 2100).all())


def as_time(column: Column) -> Floats:
    """Dates count in days, and labels such as `week 3` or `March` by their number."""
    if is_dated(column):
        return ((column - EPOCH) / pd.Timedelta(days=1)).to_numpy(float)
    if is_category(column):
        labels = pd.Series(column.cat.categories).astype("str")
        numbers = (
            labels.str.extract(r"(\d+)")[0]
            .astype(float)
            .fillna(labels.str[:3].str.lower().map(MONTHS))
        )
        return np.append(numbers.to_numpy(float), np.nan)[column.cat.codes]
    return column.to_numpy(float)


def periods_of(table: pd.DataFrame, columns: Sequence[str]) -> Floats:
    periods = np.zeros(len(table))
    for name in columns:
        periods = periods * FINER + as_time(table[name])
    return periods


def period_label(table: pd.DataFrame, columns: Sequence[str], period: float) -> str:
    if len(columns) == 2:
        return f"{period // FINER:g}-{period % FINER:g}"
    if is_dated(table[columns[0]]):
        return f"{EPOCH + pd.Timedelta(days=period):%Y-%m-%d}"
    return f"{period:g}"


def codes_of(table: pd.DataFrame, columns: Sequence[str]) -> Integers:
    """A number for each combination of values, in the order in which they first appear."""
    if not columns:
        return np.zeros(len(table), np.int64)
    return table.groupby(list(columns), sort=False, dropna=False).ngroup().to_numpy(np.int64)


def distinct(table: pd.DataFrame, columns: Sequence[str]) -> int:
    return int(codes_of(table, columns).max(initial=-1)) + 1


def determines(table: pd.DataFrame, columns: Sequence[str], other: str) -> bool:
    """Whether rows that agree in `columns` agree in `other`."""
    return distinct(table, [*dict.fromkeys([*columns, other])]) == distinct(table, columns)
