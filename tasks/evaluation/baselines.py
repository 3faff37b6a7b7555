"""What a model has to beat: a constant, the last value, and the mean of a group."""

from collections.abc import Iterator

from phytoflow.store.problems import Problem
from phytoflow.store.studies import Call, Candidate, Member
from phytoflow.tasks.evaluation.profile import Profile
from phytoflow.tasks.modelling.specs import as_candidate

CONSTANT = "constant"
MAX_GROUPINGS = 3


def _simple(problem: Problem, model: str, call: Call, use: list[str]) -> Candidate:
    formulation = problem.outcome.formulations[0]
    return as_candidate([Member(features=[call], model=model, formulation=formulation, use=use)])


def baselines(problem: Problem, profile: Profile) -> Iterator[tuple[str, Candidate]]:
    """Of those whose name starts with "mean by", the best in validation is reported."""
    yield CONSTANT, _simple(problem, "constant", Call(name="columns", options={"names": []}), [])
    if profile.persistence:
        lag, last = Call(name="history", options={"lags": 1}), [f"{problem.target} lag 1"]
        yield (
            "last value",
            _simple(
                problem, "copy" if problem.outcome.kind == "number" else "group_mean", lag, last
            ),
        )
    for name in profile.groupings[:MAX_GROUPINGS]:
        yield (
            f"mean by {name}",
            _simple(problem, "group_mean", Call(name="columns", options={"names": [name]}), [name]),
        )
    if problem.roles.time:
        yield "mean by visit", _simple(problem, "group_mean", Call(name="calendar"), ["visit"])
