"""From the end of a search to its findings and files."""

from collections.abc import Iterator
from dataclasses import dataclass

from phytoflow.agents.study import Study
from phytoflow.store.errors import ServiceError
from phytoflow.store.findings import Findings, Recommended
from phytoflow.store.lineage_records import Node
from phytoflow.store.studies import Assessment, Candidate, Trial
from phytoflow.tasks.evaluation.final_stage import (
    Conclusion,
    allow_more_time,
    conclude,
    register_solution,
)
from phytoflow.tasks.evaluation.registry import Solution
from phytoflow.tasks.evaluation.stage import Opening
from phytoflow.tasks.framing.stage import Framed
from phytoflow.tasks.reports.cautions import cautions
from phytoflow.tasks.reports.findings import as_attempt, checker, columns_allowed
from phytoflow.tasks.reports.study_stage import DiscoverResult, write_study
from phytoflow.tasks.reports.verdict import verdict

STAND_INS = 2


@dataclass(frozen=True)
class _Choice:
    candidate: Candidate
    trial: Trial
    iteration: int | None
    plan: str
    reasons: str


def _choices(study: Study, opening: Opening) -> Iterator[_Choice]:
    """The recommendation, and then what stands in if it fails on all the rows."""
    recommendation, ranked = study.recommend(), study.memory.ranked()
    first = recommendation.iteration if recommendation else None
    for each in sorted(ranked, key=lambda each: each.number != first)[: 1 + STAND_INS]:
        assert each.candidate and each.proposal and recommendation
        reasons = (
            recommendation.reasons
            if each.number == first
            else "It is the best that ran to the end."
        )
        yield _Choice(each.candidate, each.trial, each.number, each.proposal.plan, reasons)
    name = study.memory.brief.best_rule
    plan = (
        f"None of the study's candidates worked. The predictions are only a simple rule's: {name}."
    )
    yield _Choice(opening.baselines[name], opening.trials[name], None, plan, "")


def _first_that_runs(
    study: Study, framed: Framed, opening: Opening
) -> tuple[_Choice, Conclusion, Assessment, Node]:
    for choice in _choices(study, opening):
        kept = conclude(
            study.recorder,
            framed,
            study.referee,
            opening,
            choice.candidate,
            choice.trial,
            [study.latest],
        )
        if kept.value.assessment:
            return choice, kept.value, kept.value.assessment, kept.node
        study.latest = kept.node
        study.remarks.append(
            f"Iteration {choice.iteration} was passed over: it failed in the final fits."
        )
    raise ServiceError("the final fit", str(kept.value.error), "Check the table")


def conclude_study(study: Study, framed: Framed, opening: Opening, ending: str) -> DiscoverResult:
    recorder, request, problem, iterations = (
        study.recorder,
        study.request,
        framed.problem,
        study.memory.iterations,
    )
    allow_more_time(study.referee)
    choice, conclusion, assessment, node = _first_that_runs(study, framed, opening)
    engine_seconds = study.referee.runner.engine_seconds if choice.iteration else None
    solution = Solution(
        problem=problem,
        candidate=choice.candidate,
        seed=request.seed,
        engine_seconds=engine_seconds,
    )
    model = register_solution(recorder, framed, solution, node)
    checked, unused = (
        checker(request.uses_llm),
        {"scientist": not request.scientist or study.swarm, "librarian": not study.memory.papers},
    )
    findings = Findings(
        question=request.question,
        table=str(request.table),
        target=problem.column,
        metric=problem.outcome.metric,
        verdict=[
            *([] if choice.iteration else [choice.plan]),
            *verdict(problem, assessment),
            *cautions(study.referee, assessment),
            *study.remarks,
        ],
        signal=assessment.signal,
        holdout=assessment,
        recommended=Recommended(
            iteration=choice.iteration,
            plan=checked(choice.plan, is_plan=True),
            reasons=checked(choice.reasons),
            formulation=choice.candidate.formulation,
            features=choice.trial.features,
            validation_score=choice.trial.score,
        ),
        split=problem.validation,
        threshold=problem.threshold if problem.outcome.yes_no else None,
        withheld=problem.withheld,
        columns_allowed=columns_allowed(problem),
        notes=problem.notes,
        across_years=conclusion.years,
        validation_baselines={name: trial.score for name, trial in opening.trials.items()},
        iterations=[as_attempt(each, checked) for each in iterations],
        swarm=study.swarm,
        ending=checked(ending),
        search_seconds=round(iterations[-1].spent, 1) if iterations else 0,
        backends={role: name for role, name in study.team.backends.items() if not unused.get(role)},
        engine=request.engine,
        sandboxed=request.sandbox if request.uses_llm else None,
        usage=study.budget.usage,
        model=model.details["version"],
        run_id=recorder.run.id,
    )
    estimate = assessment.estimate
    scores = {
        "holdout_score": estimate.score,
        "holdout_low": estimate.low,
        "holdout_high": estimate.high,
        "validation_score": choice.trial.score,
        "iterations": len(iterations),
    }
    scores |= {f"holdout_{name}": score for name, score in assessment.other_metrics.items()}
    recorder.count({name: score for name, score in scores.items() if score is not None})
    return write_study(
        recorder,
        framed,
        study.referee,
        findings,
        solution,
        conclusion.table(recorder),
        study.memory.papers,
        model,
        request,
    )
