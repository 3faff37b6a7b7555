"""Gather a study's records into what the report and result.json say."""

from collections.abc import Callable

from phytoflow.store.findings import Attempt
from phytoflow.store.problems import Problem
from phytoflow.store.studies import Iteration
from phytoflow.tasks.modelling.labels import by_label
from phytoflow.tasks.reports.claims import without_figures

Checker = Callable[..., str]


def checker(model_written: bool) -> Checker:
    return without_figures if model_written else lambda text, is_plan=False: text


def as_attempt(iteration: Iteration, checked: Checker) -> Attempt:
    proposal, trial, critique = iteration.proposal, iteration.trial, iteration.critique
    return Attempt(
        iteration=iteration.number,
        formulation=proposal.formulation if proposal else None,
        plan=checked(proposal.plan, is_plan=True) if proposal else "",
        reasons=checked(proposal.reasons) if proposal else "",
        score=trial.score,
        features=trial.features,
        seconds=round(trial.seconds, 2),
        error=trial.error and checked(trial.error.strip().splitlines()[-1][:300], is_plan=True),
        repairs=iteration.repairs,
        critique=checked(critique.assessment) if critique else "",
        suggestions=[checked(each, is_plan=True) for each in critique.suggestions[:6]]
        if critique
        else [],
        papers=critique.papers if critique else [],
        remarks=iteration.remarks,
    )


def columns_allowed(problem: Problem) -> list[str]:
    """By the names in the user's table; a series stands for its columns."""
    made = {variable for variable, _ in problem.wide.values()}
    plain = [
        name
        for name in by_label(problem.predictors, problem)
        if name not in made and not name.startswith("{")
    ]
    return plain + [
        name for name in problem.wide if name not in (problem.column, *problem.withheld)
    ]
