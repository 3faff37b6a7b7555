"""The sealed holdout, and the validation folds within the rest."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from phytoflow.store.arrays import Integers
from phytoflow.store.errors import InputError
from phytoflow.tasks.evaluation.dataset import Dataset
from phytoflow.tasks.modelling.outcomes import truth_of

HOLDOUT_PARTS = 5
FEW_ROWS = 400
MANY_COLUMNS = 1000
MIN_ROWS = 15


@dataclass(frozen=True)
class Fold:
    train: Integers
    test: Integers


def _dealt(dataset: Dataset, rows: Integers, count: int, rng: Generator) -> list[Fold]:
    """Whole blocks, dealt so that each part gets its share of each class."""
    blocks = dataset.keys["block"].to_numpy()[rows]
    if len(np.unique(blocks)) < 2:
        units = dataset.keys["unit"].to_numpy()[rows]
        blocks = units if len(np.unique(units)) > 1 else rows
    blocks = np.unique(blocks, return_inverse=True)[1]
    sizes, outcome = np.bincount(blocks), dataset.problem.outcome
    order = rng.permutation(len(sizes))
    if outcome.kind == "class":
        usual = np.bincount(blocks, truth_of(dataset.target[rows], outcome)) / sizes
        order = order[np.argsort(np.ceil(usual[order] * 3), kind="stable")]
    count = min(count, len(sizes))
    parts = ((np.argsort(order) + rng.integers(count)) % count)[blocks]
    folds = [Fold(rows[parts != part], rows[parts == part]) for part in range(count)]
    # The first may become the holdout, so it should be of the usual size and not all one value.
    return sorted(
        folds,
        key=lambda fold: (
            not np.ptp(dataset.target[fold.test]),
            not 0.5 < len(fold.test) * count / len(rows) < 1.5,
        ),
    )


def _rolling(dataset: Dataset, rows: Integers, count: int) -> list[Fold]:
    """The latest stretches of time, last first, each predicted from all that came before it."""
    periods = dataset.periods[rows]
    steps = np.unique(
        dataset.periods[(dataset.periods >= periods.min()) & (dataset.periods <= periods.max())]
    )
    width = max(1, min(dataset.problem.validation.horizon, len(steps) // 3))
    folds = [
        Fold(
            rows[periods < steps[end - width]],
            rows[(periods >= steps[end - width]) & (periods <= steps[end - 1])],
        )
        for end in range(len(steps), width, -width)[: 3 * count]
    ]
    return [fold for fold in folds if len(fold.test) and len(fold.train) >= MIN_ROWS][:count]


def is_ahead(dataset: Dataset, fold: Fold) -> bool:
    return bool(dataset.periods[fold.test].min() > dataset.periods[fold.train].max())


def seal(dataset: Dataset, seed: int) -> Fold:
    rows = np.flatnonzero(dataset.learned)
    if len(rows) < MIN_ROWS:
        cause = f"only {len(rows)} rows of the period in question have a value to learn from"
        raise InputError(f"column {dataset.problem.column}", cause, "Fill in more rows")
    ahead = _rolling(dataset, rows, 1) if dataset.problem.validation.split == "time" else []
    return (ahead or _dealt(dataset, rows, HOLDOUT_PARTS, np.random.default_rng([seed, 0])))[0]


def validation_folds(dataset: Dataset, rows: Integers, seed: int, most: int) -> list[Fold]:
    """Large tables need few folds for a steady score; small ones are dealt twice."""
    count, rng = (
        min(most, 5 if len(rows) < 1500 else 4 if len(rows) < 5000 else 3),
        np.random.default_rng([seed, 1]),
    )
    # Years differ more than rows do, so a forecast takes as many as it can afford.
    years = min(most, 5 if len(rows) < 15_000 else 3)
    if dataset.problem.validation.split == "time" and (ahead := _rolling(dataset, rows, years)):
        return ahead
    folds = _dealt(dataset, rows, count, rng)
    blocks = len(np.unique(dataset.keys["block"].to_numpy()[rows]))
    again = (
        len(rows) < FEW_ROWS
        and dataset.table.shape[1] < MANY_COLUMNS
        and blocks > 2 * count
        and 2 * count <= most
    )
    return folds + (_dealt(dataset, rows, count, rng) if again else [])
