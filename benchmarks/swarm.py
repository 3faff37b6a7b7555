"""How many runs the swarm, a greedy trajectory, random search and TPE need to get equally far.

All search the same parameters with the same budget, one run at a time. A method is judged by what
its present choice scores on seeds that no search saw, so a lucky run earns nothing.
"""

import argparse
import contextlib
import io
import json
import os
import runpy
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import optuna
import pandas as pd

from phytoflow.agents.builtin.swarm.policy import BuiltInSwarm
from phytoflow.agents.memory import Brief
from phytoflow.agents.swarm.noise import merit
from phytoflow.agents.swarm.search import search
from phytoflow.agents.swarm.table_arena import TableArena
from phytoflow.agents.swarm.unrecorded import unrecorded_lab
from phytoflow.store.requests import DiscoverRequest
from phytoflow.store.spaces import Design, Space, Value, in_effect, is_active
from phytoflow.store.swarms import Run
from phytoflow.store.workspace import Workspace
from phytoflow.tasks.evaluation.dataset import arrange
from phytoflow.tasks.evaluation.holdout import assess
from phytoflow.tasks.evaluation.limits import Ended
from phytoflow.tasks.evaluation.metrics import direction
from phytoflow.tasks.evaluation.profile import profile
from phytoflow.tasks.evaluation.referee import Referee
from phytoflow.tasks.evaluation.stage import runner_for
from phytoflow.tasks.framing.problem import preview
from phytoflow.tasks.optimization.arena import Arena
from phytoflow.tasks.optimization.folder_arena import FolderArena
from phytoflow.tasks.optimization.task_file import read_task
from phytoflow.tasks.optimization.verdicts import HOLDOUT_SEEDS, compare_on_holdout

Values = dict[str, Value]
Course = list[tuple[int, Values]]
"""Each choice of a method, and after how many runs it was made."""
JUDGING_SEEDS = (2_000_000, 2_000_001)


class WarmFolder(FolderArena):
    """The examples' scripts run in this process, since importing torch would be most of a run."""

    def _execute(self, line: str, folder: Path, given: dict[str, str], limits: object) -> Ended:
        with (
            contextlib.chdir(folder),
            patch.dict(os.environ, given),
            contextlib.redirect_stdout(io.StringIO()) as log,
        ):
            runpy.run_path(line.split()[1])
        return Ended(0, log.getvalue(), None)


class Task:
    def __init__(self, arena: Arena, holdout: Callable[[Design], float], is_table: bool) -> None:
        self.arena, self.description, self.space = arena, "", arena.space
        self.start, self.is_table = Design(parameters=arena.start.parameters), is_table
        self._run = cache(
            lambda text, seed: arena.evaluate(Design.model_validate_json(text), seed, None)
        )
        self.holdout = holdout

    def evaluate(self, design: Design, seed: int, gpu: str | None = None) -> Run:
        return self._run(design.model_dump_json(), seed)

    def merit(self, values: Values, seed: int) -> float:
        run = self.evaluate(Design(parameters=in_effect(self.space, values)), seed)
        return merit(run) if run.merits else -np.inf

    def worth(self, values: Values) -> float:
        return float(
            np.mean([self.merit(values, seed) for seed in JUDGING_SEEDS[: 2 - self.is_table]])
        )


def example(folder: Path, scratch: Path) -> Task:
    arena = WarmFolder(
        read_task(folder), shutil.copytree(folder, scratch / folder.name), folder, False, 1
    )
    arena.prepare()
    return Task(
        arena,
        lambda design: merit(arena.evaluate(design, HOLDOUT_SEEDS[0], None, "holdout")),
        False,
    )


def table(folder: Path) -> Task:
    asked = json.loads((folder / "task.json").read_text())
    request = DiscoverRequest.of(
        table=folder / "table.csv", **{key: asked[key] for key in ("question", "target", "metric")}
    )
    (rows, problem, _), workspace = preview(request), Workspace()
    referee = Referee(
        arrange(rows, problem, 0), runner_for(request, workspace.settings), workspace.artifacts, 0
    )
    brief = Brief(
        problem,
        profile(referee.fold_data[0]),
        {},
        {},
        len(referee.folds),
        referee.blocks,
        referee.runner,
    )
    arena, sign = TableArena(referee, brief, False, 1), direction(request.metric or "r2")
    return Task(
        arena,
        lambda design: sign * (assess(referee, arena.candidate(design), {}).estimate.score or 0),
        True,
    )


def keeping_the_best(
    task: Task, runs: int, seed: int, propose: Callable[[Values, float], Values]
) -> Course:
    """One seed for all runs, which is kindest to a method that never repeats one.

    `propose` gets the best settings and the last merit.
    """
    common, course = seed * (not task.is_table), [(1, task.start.parameters)]
    best = last = task.merit(course[0][1], common)
    for used in range(2, runs + 1):
        values = in_effect(task.space, propose(course[-1][1], last))
        if (last := task.merit(values, common)) > best:
            best = last
            course.append((used, values))
    return course


def greedy(task: Task, runs: int, seed: int) -> Course:
    """It changes one parameter at a time, tries nothing twice, and pushes on after a win."""
    rng, space, tried = np.random.default_rng(seed), task.space, [task.start.parameters]
    moves: list[tuple[str, float]] = []

    def propose(best: Values, _: float) -> Values:
        for attempt in range(1000):
            won = not attempt and moves and best == tried[-1] and not space[moves[-1][0]].choices
            name = str(rng.choice([each for each in space if is_active(space[each], best)]))
            name, step = moves[-1] if won else (name, rng.normal(0, 0.3))
            place = rng.random() if space[name].choices else space[name].place(best[name]) + step
            if (
                values := in_effect(
                    space, best | {name: space[name].at(np.clip(place, 0, 1).item())}
                )
            ) not in tried:
                break
        moves.append((name, step))
        tried.append(values)
        return values

    return keeping_the_best(task, runs, seed, propose)


def random_search(task: Task, runs: int, seed: int) -> Course:
    rng = np.random.default_rng(seed)
    return keeping_the_best(
        task,
        runs,
        seed,
        lambda *_: {name: each.at(rng.random()) for name, each in task.space.items()},
    )


def _suggested(trial: optuna.Trial, space: Space) -> Values:
    values: Values = {}
    for name, each in space.items():
        if not is_active(each, values):
            values[name] = each.start
        elif each.choices:
            values[name] = trial.suggest_categorical(name, each.choices)
        else:
            suggest = trial.suggest_int if each.is_whole else trial.suggest_float
            values[name] = suggest(name, *each.ends, log=each.log)
    return values


def tpe(task: Task, runs: int, seed: int) -> Course:
    """Optuna's defaults, and it is told of the start."""
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial(task.start.parameters)
    _suggested(study.ask(), task.space)

    def propose(_: Values, last: float) -> Values:
        study.tell(len(study.trials) - 1, last)
        return _suggested(study.ask(), task.space)

    return keeping_the_best(task, runs, seed, propose)


def swarm(task: Task, runs: int, seed: int) -> Course:
    search(lab := unrecorded_lab(task, BuiltInSwarm(seed), runs))
    state = lab.board.read()
    return [
        (max(1, each.runs_used), state.designs[each.design].parameters) for each in state.champions
    ]


def compare(task: Task, runs: int, seeds: int) -> Iterator[dict[str, object]]:
    courses = {
        each.__name__: [each(task, runs, seed) for seed in range(seeds)]
        for each in (greedy, random_search, tpe, swarm)
    }
    goal = np.median([task.worth(course[-1][1]) for course in courses["greedy"]])
    for method, own in courses.items():
        needed = [
            next((used for used, values in course if task.worth(values) >= goal), np.inf)
            for course in own
        ]
        holdout = np.median([task.holdout(Design(parameters=course[-1][1])) for course in own])
        yield {
            "method": method,
            "runs needed": np.median(needed),
            "got there": int(np.isfinite(needed).sum()),
            "holdout": holdout,
        }


class Noise:
    """No setting matters."""

    description = ""

    def __init__(self, space: Space, world: int) -> None:
        self.space, self._rng = space, np.random.default_rng(world)
        self.start = Design(parameters={name: each.start for name, each in space.items()})

    def evaluate(self, design: Design, seed: int, gpu: str | None = None) -> Run:
        return Run(seed=seed, score=(score := self._rng.normal()), merits=[score])


def false_claims(space: Space, runs: int, searches: int) -> str:
    promoted = claimed = 0
    for world in range(searches):
        search(lab := unrecorded_lab(noise := Noise(space, world), BuiltInSwarm(world), runs))
        if (state := lab.board.read()).generation:
            ends = (noise.start, state.designs[state.champion])
            holdout = compare_on_holdout(
                *([noise.evaluate(each, seed) for seed in HOLDOUT_SEEDS] for each in ends)
            )
            promoted, claimed = promoted + 1, claimed + holdout.is_improvement
    return (
        f"Of {searches} searches of pure noise, {promoted} promoted and {claimed} claimed a gain."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folders", type=Path, nargs="*", help="Examples, and tasks of discovery.py."
    )
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--noise", type=int, default=0, help="How many searches of pure noise.")
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    if options.noise:
        space = read_task(Path(__file__).resolve().parents[1] / "examples/table").parameters
        print(false_claims(space, options.runs, options.noise))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PHYTOFLOW_HOME"] = str(Path(scratch, "workspace"))
        for folder in map(Path.resolve, options.folders):
            task = (
                example(folder, Path(scratch)) if (folder / "task.toml").exists() else table(folder)
            )
            lines = pd.DataFrame(compare(task, options.runs, options.seeds))
            print(folder.name, lines.round(4).to_string(index=False), sep="\n", flush=True)


if __name__ == "__main__":
    main()
