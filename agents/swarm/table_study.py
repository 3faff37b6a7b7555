"""Let a swarm do a study's search, and hand its champion to the study's conclusion."""

import warnings

from phytoflow.agents.study import Study
from phytoflow.agents.swarm.findings import findings_of
from phytoflow.agents.swarm.recorded import Records, run_swarm
from phytoflow.agents.swarm.table_arena import TableArena
from phytoflow.store.studies import Iteration, Proposal, Recommendation
from phytoflow.tasks.reports.findings import checker


def search_as_swarm(study: Study) -> str:
    """It returns why it ended. Each experiment that ran becomes one of the study's iterations."""
    request, cores = study.request, study.recorder.workspace.settings.workers
    places = min(cores, request.experimenters)
    arena = TableArena(study.referee, study.memory.brief, request.uses_llm, cores // places)
    records, models = (
        Records(study.recorder, arena, study.latest),
        {str(k): v for k, v in request.role_llms.items()},
    )
    # Fits silence their warnings one by one, which threads would undo for each other.
    with warnings.catch_warnings(action="ignore"):
        kept = run_swarm(records, request, request.iterations, [None] * places, models)
    state, study.latest = kept.value.state, kept.node
    wins = (state.experiments[champion.experiment].idea.plan for champion in state.champions[1:])
    whole_plan = " ".join(["Start from a linear model.", *wins])
    for each in (each for each in state.experiments if each.design in state.runs):
        trial = arena.trial_of(state.runs[str(each.design)][0])
        is_champion = each.design == state.champion and not trial.error
        candidate, number = arena.candidate(state.designs[str(each.design)]), study.number
        proposal = Proposal(
            reasons=each.idea.direction,
            stop=False,
            formulation=candidate.formulation,
            plan=whole_plan if is_champion else each.idea.plan,
        )
        study.memory.iterations.append(
            Iteration(
                number=number,
                proposal=proposal,
                candidate=candidate,
                trial=trial,
                spent=state.seconds,
            )
        )
        if is_champion:
            study.decided = Recommendation(iteration=number, reasons="It is the swarm's champion.")
    study.budget.usage, study.swarm = state.usage, findings_of(state, checker(request.uses_llm))
    return kept.value.ending
