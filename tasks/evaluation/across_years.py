"""How the recommended recipe does in other years, as in Table 4 of the Aleks paper."""

from contextlib import suppress

import numpy as np

from phytoflow.store.arrays import Floats
from phytoflow.store.studies import Assessment, Candidate, Trial, YearScore
from phytoflow.tasks.evaluation import metrics
from phytoflow.tasks.evaluation.dataset import Dataset
from phytoflow.tasks.evaluation.execution import CandidateError
from phytoflow.tasks.evaluation.folds import MIN_ROWS, Fold, is_ahead
from phytoflow.tasks.evaluation.referee import Referee
from phytoflow.tasks.framing.columns import is_yearly, period_label
from phytoflow.tasks.modelling.outcomes import truth_of

MAX_YEARS = 3


def span(dataset: Dataset, periods: Floats) -> str:
    ends = (
        period_label(dataset.table, dataset.problem.roles.period, end)
        for end in (periods.min(), periods.max())
    )
    return " to ".join(dict.fromkeys(ends))


def _rolling(referee: Referee, trial: Trial, assessment: Assessment) -> list[YearScore]:
    """A forecast's folds are other years already."""
    search, dataset = referee.search, referee.dataset
    found = [
        YearScore(
            period=span(search, search.periods[fold.test]),
            rows=len(fold.test),
            score=score,
            use="from earlier periods; guided the search",
        )
        for fold, score in zip(referee.folds, trial.fold_scores, strict=True)
        if referee.ahead
    ][::-1]
    if is_ahead(dataset, referee.holdout):
        last = span(dataset, dataset.periods[referee.holdout.test])
        found.append(
            YearScore(
                period=last,
                rows=assessment.rows,
                score=assessment.estimate.score,
                use="from earlier periods; the holdout",
            )
        )
    return found


def across_years(
    referee: Referee, candidate: Candidate, trial: Trial, assessment: Assessment
) -> list[YearScore]:
    dataset, problem = referee.search, referee.problem
    if problem.validation.split == "time":
        return _rolling(referee, trial, assessment)
    if len(problem.roles.period) != 1 or not is_yearly(dataset.table[problem.roles.period[0]]):
        return []
    rows, found = np.flatnonzero(dataset.learned), []
    for year in np.unique(dataset.periods[rows])[-MAX_YEARS:]:
        own = dataset.periods[rows] == year
        if min(own.sum(), (~own).sum()) >= MIN_ROWS:
            score, use = None, "from the other years only"
            with suppress(CandidateError):
                predicted = referee.runner.run(
                    candidate, referee.masked(Fold(rows[~own], rows[own]), dataset)
                ).predictions
                truth = truth_of(dataset.target[rows[own]], problem.outcome)
                score = metrics.defined(
                    metrics.score(problem.outcome.metric, truth, predicted, problem)
                )
            found.append(YearScore(period=f"{year:g}", rows=int(own.sum()), score=score, use=use))
    return found
