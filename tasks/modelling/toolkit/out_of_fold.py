"""Which outcomes a row's features may be made from."""

from collections.abc import Iterator

import numpy as np

from phytoflow.store.arrays import Floats, Integers
from phytoflow.tasks.modelling.data import Data
from phytoflow.tasks.modelling.encoding import inner_folds
from phytoflow.tasks.modelling.outcomes import classes_of

MAX_CLASSES = 10
MAX_STEPS = 30


def in_turn(data: Data) -> Iterator[tuple[Integers, Integers]]:
    """Rows, and the labelled rows that are to them as the training rows are to the test rows."""
    if data.problem.validation.split == "time":
        periods, origins = data.keys["period"].to_numpy(), data.origin[data.train]
        labelled = np.flatnonzero(~np.isnan(data.target))
        steps = np.unique(origins)
        steps = steps[:: 1 + len(steps) // MAX_STEPS]
        for start, end in zip(steps, [*steps[1:], np.inf], strict=True):
            if len(earlier := labelled[periods[labelled] <= start]):
                yield data.train[(origins >= start) & (origins < end)], earlier
        yield data.test, labelled[periods[labelled] < periods[data.test].min()]
        return
    folds = inner_folds(data.keys["block"].to_numpy()[data.train])
    for fold in np.unique(folds):
        yield data.train[folds == fold], data.train[folds != fold]
    yield data.test, data.train


def responses_of(data: Data, values: Floats) -> dict[str, Floats]:
    """The target as numbers that can be averaged, by a suffix for the feature's name."""
    outcome = data.problem.outcome
    if outcome.numeric or len(outcome.classes) == 2:
        return {"": values}
    classes = classes_of(np.nan_to_num(values), outcome)
    return {
        f"[{code}]": np.where(np.isnan(values), np.nan, classes == code)
        for code in range(min(len(outcome.classes), MAX_CLASSES))
    }
