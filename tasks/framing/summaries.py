"""Find columns that were computed from the target along with other rows or other periods."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from phytoflow.store.arrays import Column, Floats
from phytoflow.tasks.framing.columns import as_time, codes_of, is_dated
from phytoflow.tasks.framing.restatements import SAME, correlation

EXACT = 0.9995
MAX_GROUPINGS = 5
MAX_COLUMNS = 60
MIN_GROUPS = 8
MIN_GROUP_SIZE = 5


def dates_of_target(table: pd.DataFrame, target: Column) -> Iterator[str]:
    """A flowering date says the day of flowering again, and must not pass for the row's time."""
    dates = [name for name in table.columns if is_dated(table[name])]
    for name in dates if target.dtype.kind == "f" else []:
        days, values = as_time(table[name]), target.to_numpy()
        counts = [
            table[name].dt.day_of_year.to_numpy(float),
            *(days - as_time(table[other]) for other in dates),
        ]
        # In days, and so with a slope of one: a height that rises steadily is no restatement.
        if any(
            correlation(count, values) >= SAME and np.nanstd(count - values) < 1.5
            for count in counts
        ):
            yield name


def within_groups(
    numbers: pd.DataFrame, labels: pd.DataFrame, target: Column
) -> Iterator[tuple[str, str]]:
    """A percentage of the trial's mean, or a genotype's mean."""
    names = list(labels.columns[:MAX_GROUPINGS])
    numbers, values = numbers.iloc[:, :MAX_COLUMNS], target.to_numpy()
    for key in [*combinations(names, 1), *combinations(names, 2)]:
        codes, group = codes_of(labels, key), " and ".join(key)
        count = codes.max() + 1
        by_group, own = numbers.groupby(codes), target.groupby(codes)
        means, spreads = own.transform("mean").to_numpy(), by_group.transform("std")
        scores = (values - means) / own.transform("std").replace(0, np.nan).to_numpy()
        relative = (numbers - by_group.transform("mean")) / spreads.replace(0, np.nan)
        for name in numbers.columns:
            if (
                len(values) >= MIN_GROUP_SIZE * count
                and correlation(relative[name].to_numpy(), scores) >= EXACT
            ):
                yield name, f"it restates the target, on a scale of its own within each {group}"
            elif (
                count >= MIN_GROUPS
                and not spreads[name].max()
                and correlation(numbers[name].to_numpy(), means) >= EXACT
            ):
                yield name, f"it is the target's mean for each {group}"


def _summaries(course: pd.DataFrame, column: Floats) -> Iterator[Floats]:
    cases = course.fillna(0) > 0
    yield from (
        each.to_numpy(float)
        for each in (course.max(axis=1), course.mean(axis=1), course.sum(axis=1), cases.sum(axis=1))
    )
    yield cases.idxmax(axis=1).where(cases.any(axis=1)).to_numpy(float)
    # Any weighted sum, as the area under a disease's progress curve is.
    terms = np.column_stack([course.fillna(0), np.ones(len(course))])
    known = ~np.isnan(column) & course.notna().all(axis=1).to_numpy()
    if known.sum() > 3 * terms.shape[1]:
        weights = np.linalg.lstsq(terms[known], column[known])[0]
        # A starting value that was copied into a column of its own is known in time.
        if np.abs(weights[1:-1]).max(initial=0) > 0.01 * abs(weights[0]):
            yield np.where(known, terms @ weights, np.nan)


def over_time(fixed: pd.DataFrame, course: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """`fixed` has a row for each unit, and `course` that unit's target in each period."""
    course = course.dropna(axis=1, how="all")
    for name in fixed.columns[:MAX_COLUMNS] if course.shape[1] > 1 else []:
        column = fixed[name].to_numpy()
        if any(correlation(each, column) >= EXACT for each in _summaries(course, column)):
            yield name, "it sums up the target over all periods, the later ones too"
