"""Where the holdout's score says less about the predictions than it seems to."""

from collections.abc import Iterator

import numpy as np

from phytoflow.store.errors import counted, some
from phytoflow.store.studies import Assessment
from phytoflow.tasks.evaluation.folds import is_ahead
from phytoflow.tasks.evaluation.referee import Referee

NEARLY_PERFECT = 0.99
MANY_OUTSIDE = 0.3


def _beyond_the_data(referee: Referee) -> list[str]:
    dataset, problem = referee.dataset, referee.problem
    names = dataset.table.columns.intersection(problem.predictors).difference(problem.roles.columns)
    numbers = dataset.table[names].select_dtypes(float)
    learned, asked = numbers[dataset.learned], numbers[dataset.asked]
    margin = 0.25 * learned.std()
    outside = (asked < learned.min() - margin) | (asked > learned.max() + margin)
    return list(numbers.columns[outside.mean() > MANY_OUTSIDE])


def cautions(referee: Referee, assessment: Assessment) -> Iterator[str]:
    dataset, validation = referee.dataset, referee.problem.validation
    if validation.split == "time":
        tested = len(np.unique(dataset.periods[referee.holdout.test]))
        if not is_ahead(dataset, referee.holdout):
            yield (
                "There are too few periods to test a forecast, so this score is from within one, "
                "and flatters."
            )
        elif tested < validation.horizon and validation.cutoff is None:
            yield (
                f"The holdout looks only {counted(tested, 'period')} ahead, and the forecast "
                f"{validation.horizon}."
            )
    if beyond := _beyond_the_data(referee):
        yield (
            f"Many rows to predict lie outside the labelled range of {some(beyond, 3)}. The "
            "score does not hold for those."
        )
    scores = assessment.other_metrics
    if (
        assessment.importances
        and (scores.get("r2") or scores.get("accuracy") or 0) >= NEARLY_PERFECT
        and assessment.signal
    ):
        yield (
            "So high a score often means a leak. Check that "
            f"{next(iter(assessment.importances))} is known beforehand."
        )
