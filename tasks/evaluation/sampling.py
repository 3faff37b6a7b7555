"""Where to spend a budget of tests."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from phytoflow.store.arrays import Floats
from phytoflow.store.studies import Assessment
from phytoflow.tasks.evaluation.folds import Fold
from phytoflow.tasks.evaluation.holdout import known_cases
from phytoflow.tasks.evaluation.referee import Referee
from phytoflow.tasks.framing.wide import PERIOD, UNIT
from phytoflow.tasks.modelling.outcomes import truth_of

USUAL_TESTS = 50


@dataclass(frozen=True)
class SamplingPlan:
    places: pd.DataFrame
    """For the map: `site`, `x`, `y`, `risk`, `known` and `chosen`."""
    ranked: pd.DataFrame
    of_holdout: bool
    """No row was left to predict, so the plan is drawn on the holdout."""
    trial: tuple[int, float, float]
    """The same plan on the holdout: its tests, their mean outcome, and that of all rows."""


def _risks(referee: Referee, fold: Fold, risk: Floats) -> pd.DataFrame:
    """One line for each place, at its highest risk. A known case needs no test."""
    known = known_cases(referee.masked(fold)) if referee.problem.outcome.yes_no else None
    rows = referee.dataset.keys.iloc[fold.test].assign(
        position=fold.test, risk=risk, known=False if known is None else known
    )
    return rows.sort_values("risk", ascending=False, kind="stable").drop_duplicates(
        ["site", "x", "y"]
    )


def plan_sampling(
    table: pd.DataFrame, referee: Referee, assessment: Assessment, predictions: pd.DataFrame
) -> SamplingPlan | None:
    problem, dataset = referee.problem, referee.dataset
    if not problem.roles.place or not (problem.outcome.yes_no or problem.outcome.kind == "number"):
        return None
    held, column = (
        referee.kept(assessment.predictions),
        "probability" if problem.outcome.yes_no else "prediction",
    )
    places = tried = _risks(
        referee, referee.holdout, held[:, 1] if problem.outcome.yes_no else held
    )
    if len(asked := np.flatnonzero(dataset.asked)):
        risk = predictions.set_index("row").loc[dataset.rows[asked], column].to_numpy()
        places = _risks(referee, Fold(np.flatnonzero(dataset.learned), asked), risk)
    eligible, tried = places[~places["known"]], tried[~tried["known"]]
    if eligible.empty or tried.empty:
        return None
    chosen = eligible.head(problem.tests or min(USUAL_TESTS, max(1, len(eligible) // 4)))
    rows = dataset.rows[chosen["position"]]
    names = dict.fromkeys([*problem.roles.site, *problem.roles.unit, *problem.roles.place])
    ranked = pd.DataFrame(
        {"rank": np.arange(1, len(rows) + 1), "row": rows, column: chosen["risk"].to_numpy()}
    )
    where = table.iloc[rows][[name for name in names if name not in (PERIOD, UNIT)]].reset_index(
        drop=True
    )
    where = where.rename(columns={name: f"{name} (in the table)" for name in ranked})
    outcomes = truth_of(dataset.target[tried["position"]], problem.outcome)
    tests = max(1, round(len(chosen) * len(tried) / len(eligible)))
    shown = table.iloc[dataset.rows[places["position"]]]
    x, y = (shown[name].to_numpy() for name in problem.roles.place)
    sites = [" / ".join(map(str, row)) for row in shown[problem.roles.site].to_numpy()]
    places = places.assign(site=sites, x=x, y=y, chosen=places["position"].isin(chosen["position"]))
    return SamplingPlan(
        places,
        ranked.join(where),
        not len(asked),
        (tests, float(outcomes[:tests].mean()), float(outcomes.mean())),
    )
