"""Let a swarm of agents improve any experiment that has a score."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from phytoflow.agents.swarm.findings import findings_of
from phytoflow.agents.swarm.recorded import Records, run_swarm
from phytoflow.flows.definition import recorded_flow
from phytoflow.lineage.recorder import Recorder
from phytoflow.store.requests import OptimizeRequest
from phytoflow.store.swarms import Run, State
from phytoflow.tasks.optimization.folder_arena import FolderArena
from phytoflow.tasks.optimization.stage import open_task, places_for
from phytoflow.tasks.optimization.verdicts import HOLDOUT_SEEDS, compare_on_holdout
from phytoflow.tasks.reports.findings import checker
from phytoflow.tasks.reports.optimized_stage import (
    OptimizeResult,
    TaskFindings,
    verdict,
    write_findings,
)


def _holdout_runs(
    records: Records, arena: FolderArena, state: State, places: list[str | None]
) -> list[Run]:
    """Of the start, and then of the champion; none if those are the same."""
    free: SimpleQueue[str | None] = SimpleQueue()
    for place in places:
        free.put(place)

    def measure(key: str, seed: int) -> Run:
        design, gpu = state.designs[key], free.get()
        try:
            evaluate = partial(arena.evaluate, design, seed, gpu, "holdout")
            return records.measured(f"design {key}, holdout, seed {seed}", design, evaluate)
        finally:
            free.put(gpu)

    keys = [state.champions[0].design, state.champion] * bool(state.generation)
    with ThreadPoolExecutor(len(places)) as pool:
        jobs = [
            pool.submit(copy_context().run, measure, key, seed)
            for key in keys
            for seed in HOLDOUT_SEEDS
        ]
        return [job.result() for job in jobs]


@recorded_flow("optimize", OptimizeRequest, lambda asked: asked.task.name)
def optimize_flow(recorder: Recorder, request: OptimizeRequest) -> OptimizeResult:
    """Improve a task folder's score with self-organising teams, and test it on a sealed holdout."""
    with tempfile.TemporaryDirectory() as copy:
        arena, study = open_task(recorder, request, Path(copy))
        records, places = (
            Records(recorder, arena, study),
            places_for(request, recorder.workspace.settings.workers),
        )
        options = request.model_copy(update={"time": request.time or arena.task.seconds})
        closed = run_swarm(
            records, options, request.experiments or arena.task.experiments, places, {}
        )
        state = closed.value.state
        runs, half = _holdout_runs(records, arena, state, places), len(HOLDOUT_SEEDS)
        holdout = compare_on_holdout(runs[:half], runs[half:]) if runs else None
        swarm, champion = (
            findings_of(state, checker(request.uses_llm)),
            state.designs[state.champion],
        )
        found = TaskFindings(
            task=request.task.name,
            verdict=verdict(swarm, holdout),
            improved=bool(holdout and holdout.is_improvement),
            holdout=holdout,
            parameters=champion.parameters,
            swarm=swarm,
            ending=closed.value.ending,
            search_seconds=round(state.seconds, 1),
            backend=request.llm,
            sandboxed=request.sandbox if request.uses_llm else None,
            usage=state.usage,
            run_id=recorder.run.id,
        )
        scores = {
            "validation_score": swarm.ancestry[-1].score,
            "holdout_gain": holdout and holdout.gain.score,
        }
        recorder.count(
            {name: value for name, value in scores.items() if isinstance(value, float)}
            | {"runs_used": state.runs_used}
        )
        sources = [closed.node, *recorder.known([run.node for run in runs]).values()]
        return write_findings(recorder, arena, found, champion, sources, request.out)
