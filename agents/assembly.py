"""Bring a study's referee, team and memory together."""

from functools import partial

from phytoflow.agents.builtin.policy import BuiltInTeam
from phytoflow.agents.memory import Brief, SharedMemory
from phytoflow.agents.study import Study
from phytoflow.agents.team import Team
from phytoflow.lineage.recorder import Recorder
from phytoflow.store.requests import DiscoverRequest
from phytoflow.tasks.evaluation.baselines import CONSTANT
from phytoflow.tasks.evaluation.blending import blend_weights
from phytoflow.tasks.evaluation.bubblewrap import require_bubblewrap
from phytoflow.tasks.evaluation.final_stage import allow_more_time
from phytoflow.tasks.evaluation.stage import Opening, appoint_referee, open_study
from phytoflow.tasks.framing.stage import Framed
from phytoflow.tasks.modelling.engines import use_auto_sklearn


def assemble(recorder: Recorder, framed: Framed, request: DiscoverRequest) -> tuple[Study, Opening]:
    if request.engine == "auto-sklearn":
        use_auto_sklearn(recorder.workspace)
    referee = appoint_referee(recorder, framed, request)
    kept = open_study(recorder, framed, referee, request)
    opening = kept.value
    # The zeros give every study the same metrics, to compare by.
    recorder.count({"llm_calls": 0, "tokens": 0} | ({} if request.uses_llm else {"cost_usd": 0}))
    if recorder.is_replay:
        allow_more_time(referee)
    team: Team = BuiltInTeam(partial(blend_weights, referee, opening.trials[CONSTANT]))
    if request.uses_llm:
        # LiteLLM takes seconds to import.
        from phytoflow.agents.llm_team import LlmTeam

        if request.sandbox:
            require_bubblewrap()
        team = LlmTeam(request, recorder.workspace.settings)
    brief = Brief(
        framed.problem,
        opening.profile,
        opening.baselines,
        opening.trials,
        len(referee.folds),
        referee.blocks,
        referee.runner,
    )
    return Study(
        recorder, request, team, referee, SharedMemory(brief, request.memory), kept.node
    ), opening
