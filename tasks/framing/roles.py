"""Which columns say when, where and on what a row was observed."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from phytoflow.store.arrays import Flags
from phytoflow.store.errors import InputError
from phytoflow.store.problems import Roles
from phytoflow.store.requests import TableRole
from phytoflow.tasks.framing.columns import (
    FINER,
    as_time,
    determines,
    distinct,
    is_category,
    is_dated,
    is_whole,
    is_yearly,
    periods_of,
)
from phytoflow.tasks.framing.wide import PERIOD, UNIT
from phytoflow.tasks.framing.words import GENOTYPE, LABEL, SEASON, TIME, is_called, words

AXES = (
    ({"lon", "long", "lng", "longitude"}, {"lat", "latitude"}),
    ({"easting", "east", "utmx"}, {"northing", "north", "utmy"}),
    ({"x"}, {"y"}),
    ({"row"}, {"col", "column", "range", "position", "pos", "plant", "tree", "vine"}),
)
AROUND_AXIS = frozenset(
    "coord coordinate utm gps grid field point m deg dd number no nr num id in position".split()
)
UNIQUE = 0.98
MAX_LABELS = 8
MIN_SIDE = 6


def label_columns(table: pd.DataFrame) -> list[str]:
    """Columns that sort rows into groups."""
    return [
        str(name)
        for name, column in table.items()
        if (is_category(column) or (is_called(str(name), LABEL) and is_whole(column)))
        and 2 <= column.nunique() <= 0.75 * len(table)
    ]


def ahead(table: pd.DataFrame, period: list[str], labelled: Flags) -> Flags:
    """The rows that are later than every labelled one."""
    periods = periods_of(table, period)
    return np.asarray(periods > np.nanmax(periods[labelled], initial=-np.inf))


def _tells_time(table: pd.DataFrame, name: str) -> bool:
    column, own = table[name], words(name)
    # `days_to_flowering` is a trait, and `days_after_sowing` a time.
    counts = is_called(name, TIME) or (bool(TIME & set(own[:1])) and "after" in own)
    if not (is_dated(column) or counts or (is_whole(column) and name == PERIOD)):
        return False
    times = as_time(column)
    known = np.unique(times[~np.isnan(times)])
    in_step = len(known) == column.nunique() and (is_dated(column) or len(known) <= len(table) / 2)
    return len(known) > 1 and in_step and bool(np.isnan(times).mean() < 0.02)


def _times(table: pd.DataFrame, labelled: Flags) -> tuple[list[str], str | None]:
    """The period is the coarsest time that runs on past the labels; failing that, a year."""
    names = sorted(
        (name for name in table.columns if _tells_time(table, name)),
        key=lambda name: table[name].nunique(),
    )
    years = [name for name in names if is_yearly(table[name]) or is_called(name, SEASON)]
    options = [[name] for name in names] + [
        [year, name]
        for year in years[:1]
        for name in names
        if name not in years and np.nanmax(as_time(table[name])) < FINER
    ]
    if not options:
        return [], None
    running_on = [option for option in options if ahead(table, option, labelled).any()]
    dates = [name for name in names if is_dated(table[name])]
    period = running_on[0] if running_on else (years or dates or names)[:1]
    finer = [name for name in names if not determines(table, period, name)]
    finer = sorted(finer, key=lambda each: each not in dates)
    return period, finer[0] if finer and period[0] in years else None


def _on_axis(name: str, axis: set[str]) -> bool:
    return bool(axis & set(words(name))) and set(words(name)) <= axis | AROUND_AXIS


def _place(table: pd.DataFrame, occasion: list[str]) -> list[str]:
    numbers = [
        str(name)
        for name, column in table.drop(columns=occasion).select_dtypes(float).items()
        if name != UNIT and column.isna().mean() < 0.02 and column.nunique() > 2
    ]
    for first, second in AXES:
        across = [name for name in numbers if _on_axis(name, first)]
        along = [name for name in numbers if _on_axis(name, second) and name not in across]
        if across and along:
            return [across[0], along[0]]
    # Whatever they are called, two counters that fill a lattice once each are a planting grid.
    counters = [
        name
        for name in numbers[:MAX_LABELS]
        if is_whole(table[name])
        and table[name].nunique() >= max(MIN_SIDE, 0.9 * (table[name].max() - table[name].min()))
        and not is_called(name, GENOTYPE | {"rep", "replicate", "block"})
    ]
    for pair in map(list, combinations(counters, 2)):
        full = distinct(table, pair) >= 0.5 * distinct(table, pair[:1]) * distinct(table, pair[1:])
        if full and distinct(table, pair + occasion) >= UNIQUE * len(table):
            return pair
    return []


def _keys(labels: list[str], place: list[str]) -> Iterator[list[str]]:
    """What might identify a unit, the simplest first."""
    yield from ([name] for name in labels)
    for size in range(3 if place else 0):
        yield from ([*site, *place] for site in combinations(labels, size))
    for size in (2, 3, 4):
        yield from map(list, combinations(labels, size))


def find_roles(table: pd.DataFrame, labelled: Flags, given: Mapping[TableRole, list[str]]) -> Roles:
    """`table` is without the target and the series."""
    if ("x" in given) != ("y" in given):
        raise InputError("--column", "a place needs both x and y", "Name the other too")
    for name in [*given.get("time", []), *given.get("x", []), *given.get("y", [])]:
        if np.isnan(as_time(table[name])).mean() > 0.02:
            raise InputError(f"column {name}", "not every row has a number or date", "Fill it in")
    if "time" in given or PERIOD in table:
        period, time = given.get("time", [PERIOD]), None
    else:
        period, time = _times(table, labelled)
    occasion = [*period, *([time] if time else [])]
    place = given["x"] + given["y"] if "x" in given else _place(table, occasion)
    labels = [
        name
        for name in label_columns(table)
        if name not in occasion + place and not (occasion and determines(table, occasion, name))
    ][:MAX_LABELS]

    def unique(key: list[str]) -> bool:
        return distinct(table, key + occasion) >= UNIQUE * len(table)

    def repeats(key: list[str]) -> bool:
        return distinct(table, key + period) >= 1.5 * distinct(table, key)

    sites = (list(site) for size in range(3) for site in combinations(labels, size))
    site = given.get("site") or next((each for each in sites if place and unique(each + place)), [])
    unit = given.get("unit") or ([UNIT] if UNIT in table else [])
    if period and not unit:
        unit = next((key for key in _keys(labels, place) if unique(key) and repeats(key)), [])
    return Roles(period=period, time=time, unit=unit, place=place, site=site)
