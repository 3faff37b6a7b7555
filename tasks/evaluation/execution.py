"""Call a candidate's two functions on one fold, inside the sandbox or outside it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from phytoflow.store.arrays import Floats, Integers
from phytoflow.store.problems import Problem
from phytoflow.tasks.modelling.data import Data
from phytoflow.tasks.modelling.labels import by_label

MAX_SHUFFLED = 40
SHUFFLED_ROWS = 300
SHUFFLED_CELLS = 10**7
STRETCHES = 6


class CandidateError(Exception):
    """The candidate failed. The study goes on, and the message goes to whoever wrote it."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log


@dataclass(frozen=True)
class Execution:
    predictions: Floats
    features: list[str]
    shuffled: dict[str, Floats]
    """Predictions for the first test rows, with one feature shuffled among them."""
    log: str = ""


def checked(predictions: object, rows: int, problem: Problem) -> Floats:
    outcome = problem.outcome
    try:
        values = np.asarray(predictions, float)
    except (TypeError, ValueError) as error:
        raise CandidateError(f"predict must return an array of numbers ({error})") from error
    if outcome.yes_no and values.shape == (rows,):
        values = np.column_stack([1 - values, values])
    shape = (rows,) if outcome.kind == "number" else (rows, len(outcome.classes))
    if values.shape != shape:
        raise CandidateError(f"predict returned shape {values.shape}, but `test` calls for {shape}")
    if not (np.abs(values) < 1e100).all():
        raise CandidateError("predict returned NaN or infinite values")
    if outcome.kind == "class" and (
        values.min() < -1e-6 or np.abs(values.sum(axis=1) - 1).max() > 1e-3
    ):
        raise CandidateError("predict must return probabilities, which sum to 1 in each row")
    return values


def _to_shuffle(labels: dict[str, list[str]]) -> dict[str, list[str]]:
    """A long series is shuffled in stretches, to show which part of it matters."""
    groups = {}
    for label, own in labels.items():
        for part in np.array_split(np.array(own), STRETCHES if len(own) > 30 else 1):
            ends = (name.removeprefix(label).strip("[]") for name in (part[0], part[-1]))
            groups[label if len(part) == len(own) else f"{label}: {' to '.join(ends)}"] = (
                part.tolist()
            )
    if len(groups) <= MAX_SHUFFLED:
        return groups
    # Too many to take one by one, so neighbouring columns go together.
    runs = np.array_split(np.array(list(groups)), MAX_SHUFFLED)
    return {
        " + ".join(run) if len(run) < 3 else f"{run[0]} to {run[-1]}": [
            name for label in run for name in groups[label]
        ]
        for run in runs
    }


def _shuffled(rows: pd.DataFrame, columns: list[str], order: Integers) -> pd.DataFrame:
    chosen = np.broadcast_to(rows.columns.isin(columns), rows.shape)
    return rows.mask(chosen, rows.take(order).set_axis(rows.index))


def execute(
    features: Callable[[Data], pd.DataFrame],
    predict: Callable[[Data, pd.DataFrame, pd.DataFrame], object],
    data: Data,
    explain: bool,
) -> Execution:
    """To `explain`, shuffled copies of test rows ride along, so that one fit gives importances."""
    made = features(data)
    if not isinstance(made, pd.DataFrame) or not made.index.equals(data.table.index):
        raise CandidateError("features must return a DataFrame with the same index as data.table")
    made = made.rename(columns=str).loc[:, lambda frame: ~frame.columns.duplicated()]
    own = [name for name in (data.problem.target, *data.problem.past_only) if name in made]
    if own:
        raise CandidateError(f"{own} cannot be features: they are empty in the test rows")
    # A copy gathers the columns into a few blocks, without which each step below is slow.
    train, test = made.iloc[data.train].copy(), made.iloc[data.test].copy()
    filled = train.notna().any()
    train, test = train.loc[:, filled], test.loc[:, filled]
    labels = by_label(train.columns, data.problem)
    groups = _to_shuffle(labels) if explain else {}
    sample = test.head(min(SHUFFLED_ROWS, 10 + SHUFFLED_CELLS // (1 + len(groups) * test.shape[1])))
    order = np.random.default_rng(0).permutation(len(sample))
    stacked = pd.concat([test, *(_shuffled(sample, own, order) for own in groups.values())])
    predicted = checked(predict(data, train, stacked), len(stacked), data.problem)
    copies = np.split(predicted[len(test) :], len(groups)) if groups else []
    return Execution(predicted[: len(test)], list(labels), dict(zip(groups, copies, strict=True)))
