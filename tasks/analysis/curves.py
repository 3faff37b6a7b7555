"""Reduce each plant's growth curve to one number."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
"""A summary gets rounds × curves, the window's ends first and last, and gives one per curve."""


def finite(values: Numbers) -> Numbers:
    return np.where(np.isfinite(values), values, np.nan)


def _gain(values: Numbers) -> Numbers:
    return values[-1] - values[0] if len(values) > 1 else np.full(values.shape[1], np.nan)


def _intervals(values: Numbers, days: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """For each round: the last value before it, and the length and midpoint of the time since."""
    measured = np.where(np.isnan(values + days), np.nan, [values, days])
    before, since = (pd.DataFrame(each).ffill().shift().to_numpy() for each in measured)
    return before, days - since, (days + since) / 2


def _auc(values: Numbers, days: Numbers) -> Numbers:
    before, length, _ = _intervals(values, days)
    return np.where(_gain(days) > 0, np.nansum((values + before) / 2 * length, axis=0), np.nan)


def _peak_day(values: Numbers, days: Numbers) -> Numbers:
    before, length, midpoint = _intervals(values, days)
    rates = np.nan_to_num(finite((values - before) / length))
    peak = np.take_along_axis(midpoint, rates.argmax(axis=0)[None], axis=0)[0]
    return np.where((rates.max(axis=0) > 0) & (_gain(days) > 0), peak, np.nan)


@dataclass(frozen=True)
class Summary:
    reduce: Callable[[Numbers, Numbers], Numbers]
    """Takes the values and their days."""
    needs: tuple[int, ...] = (0, -1)
    """The rounds without which a plant could not be compared with the others."""
    trait_power: int = 1
    day_power: int = 0


SUMMARIES = {
    "final": Summary(lambda values, _: values[-1], needs=(-1,)),
    "initial": Summary(lambda values, _: values[0], needs=(0,)),
    "mean": Summary(lambda values, _: pd.DataFrame(values).mean().to_numpy()),
    "max": Summary(lambda values, _: np.fmax.reduce(values)),
    "min": Summary(lambda values, _: np.fmin.reduce(values)),
    "gain": Summary(lambda values, _: _gain(values)),
    "rate": Summary(lambda values, days: _gain(values) / _gain(days), day_power=-1),
    "rgr": Summary(
        lambda values, days: _gain(np.log(values)) / _gain(days), trait_power=0, day_power=-1
    ),
    "auc": Summary(_auc, day_power=1),
    "peak_day": Summary(_peak_day, trait_power=0, day_power=1),
}


@dataclass(frozen=True)
class Curves:
    """One curve per plant and view, so that a view that comes and goes makes no step."""

    plants: "pd.Index[str]"
    plant_of_curve: NDArray[np.intp]
    columns: Mapping[str, Numbers]
    """Rounds × curves, for `day` and for each name."""

    def summarise(self, summary: str, values: Numbers) -> Numbers:
        """One number per plant: the mean over its views that have what the summary needs."""
        chosen = SUMMARIES[summary]
        complete = ~np.isnan(values[list(chosen.needs)]).any(axis=0)
        with np.errstate(all="ignore"):
            by_view = np.where(complete, finite(chosen.reduce(values, self.columns["day"])), np.nan)
        return np.asarray(pd.Series(by_view).groupby(self.plant_of_curve).mean(), np.float64)


def curves_of(rows: pd.DataFrame, names: Iterable[str], first: float, last: float) -> Curves:
    """Repeated images of one plant, view and round are averaged."""
    by_curve = rows.groupby(["plant_id", "view"], dropna=False, observed=True)
    plant_of_curve, plants = by_curve.size().index.get_level_values("plant_id").factorize()
    rounds = np.union1d(rows["round"].to_numpy(float), [first, last])
    shape = len(rounds), by_curve.ngroups
    place = np.searchsorted(rounds, rows["round"]) * shape[1] + by_curve.ngroup().to_numpy()
    means = rows[list({"day", *names})].groupby(place).mean().reindex(range(shape[0] * shape[1]))
    columns = {name: finite(means[name].to_numpy(float)).reshape(shape) for name in means.columns}
    return Curves(pd.Index(plants, name="plant_id"), plant_of_curve, columns)
