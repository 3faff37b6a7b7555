"""One study's turns and trials, each a recorded Prefect task. Run again, it resumes."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from pydantic import BaseModel

from phytoflow.agents.budget import Budget, Clock
from phytoflow.agents.memory import PaperView, SharedMemory
from phytoflow.agents.papers import find_papers, read_paper
from phytoflow.agents.team import Team
from phytoflow.agents.turns import Decision, take_turn
from phytoflow.lineage.recorder import Recorder
from phytoflow.lineage.steps import Stage, Step
from phytoflow.store.lineage_records import Kind, Node
from phytoflow.store.progress import Progress
from phytoflow.store.requests import DiscoverRequest
from phytoflow.store.studies import (
    Candidate,
    Critique,
    Exchange,
    Iteration,
    PaperNotes,
    Proposal,
    Recommendation,
    Trial,
)
from phytoflow.store.swarm_findings import SwarmFindings
from phytoflow.tasks.evaluation.referee import OUT_OF_TIME, Referee
from phytoflow.tasks.evaluation.stage import EXECUTE, log_iteration, outline_trial
from phytoflow.tasks.remembered import Kept, Wanted, remembered

Reply = TypeVar("Reply", bound=BaseModel)
READ, PROPOSE, CODE = Stage("read", 1), Stage("propose", 1), Stage("code", 1)
CRITIQUE, REMEMBER, RECOMMEND = Stage("critique", 1), Stage("remember", 1), Stage("recommend", 1)
CLOCK = Stage("clock", 1)
CODE_REPAIRS = 2
PATIENCE = 3


class Study:
    def __init__(
        self,
        recorder: Recorder,
        request: DiscoverRequest,
        team: Team,
        referee: Referee,
        memory: SharedMemory,
        opening: Node,
    ) -> None:
        self.recorder, self.request, self.team, self.referee, self.memory = (
            recorder,
            request,
            team,
            referee,
            memory,
        )
        self.budget = Budget(request)
        self.remarks: list[str] = []
        """What went wrong outside any iteration."""
        self.latest = opening
        """The end of the lineage so far. The next turn's key follows from it."""
        self.decided: Recommendation | None = None
        self.swarm: SwarmFindings | None = None
        """Both are set by a swarm that did the search."""
        self._exchanges: list[Exchange] = []
        self._failures: list[str] = []
        self._notes: list[Node] = []
        self._progress = Progress("Iterations", request.iterations * (request.strategy == "team"))

    @property
    def number(self) -> int:
        return len(self.memory.iterations) + 1

    def _decided(self, kept: Kept[Decision[Reply]]) -> Reply | None:
        self._exchanges += kept.value.exchanges
        self._failures += filter(None, [kept.value.failure])
        for exchange in kept.value.exchanges:
            self.budget.usage += exchange.usage
        return kept.value.reply

    def _wanted(self, stage: Stage, kind: Kind, sources: list[Node]) -> Wanted:
        return Wanted(
            stage, stage.key([node.id for node in sources]), kind, f"{kind} {self.number}"
        )

    def _turn(
        self, stage: Stage, kind: Kind, shape: type[Reply], decide: Callable[[], Reply], *also: Node
    ) -> Reply | None:
        sources = [self.latest, *also]
        kept = take_turn(self.recorder, self._wanted(stage, kind, sources), shape, decide, sources)
        self.latest = kept.node
        return self._decided(kept)

    def read_papers(self) -> None:
        """Notes depend only on the paper and its reader, so other studies reuse them."""
        folder = self.request.papers if self.request.scientist else None
        for title, path in (find_papers(folder) if folder else {}).items():
            paper = self.recorder.snapshot(path, "paper")
            wanted = Wanted(
                READ,
                READ.key(paper.id, self.team.backends["librarian"]),
                "notes",
                f"notes on {title}",
            )
            kept = take_turn(
                self.recorder,
                wanted,
                PaperNotes,
                lambda title=title, path=path: self.team.read(PaperView(title, read_paper(path))),  # type: ignore[misc]
                [paper],
            )
            if notes := self._decided(kept):
                self.memory.papers[title] = notes
                self._notes.append(kept.node)
            else:
                self.remarks.append(f"{title} was left out. {self._failures.pop()}")
        self._exchanges = []
        self.budget.set_spent(0)

    def _exhausted(self) -> str | None:
        """What the clock said is recorded, so that a replay ends where the study did."""
        if (reason := self.budget.unaffordable()) or not self.request.time:
            return reason
        kept = remembered(
            self.recorder,
            self._wanted(CLOCK, "clock", [self.latest]),
            Clock,
            lambda _: (Clock(seconds_left=self.budget.seconds_left), [self.latest]),
        )
        self.latest = kept.node
        return "The time was used up." if kept.value.seconds_left <= 0 else None

    def reason_to_end(self) -> str | None:
        iterations = self.memory.iterations
        self._progress.advance(min(1, len(iterations)))
        if len(iterations) >= self.request.iterations:
            return "It reached its last iteration."
        if len(iterations) >= PATIENCE and not any(
            each.candidate for each in iterations[-PATIENCE:]
        ):
            return f"The model gave no usable plan or script in {PATIENCE} iterations in a row."
        # The built-in analyst watches the clock itself, and ends on a blend that takes no time.
        return self._exhausted() if iterations and not self.team.is_free else None

    def propose(self) -> Proposal | None:
        view = self.memory.for_analyst(self.request.iterations, self.budget.seconds_left)
        return self._turn(PROPOSE, "proposal", Proposal, partial(self.team.propose, view))

    def _execute(self, candidate: Candidate) -> Trial:
        def make(step: Step) -> tuple[Trial, list[Node]]:
            if candidate.blend_of:
                trials = [self.memory.iterations[number - 1].trial for number in candidate.blend_of]
                return self.referee.blended(trials, [each.weight for each in candidate.members]), [
                    self.latest
                ]
            # However short the time, a study gets to finish one candidate.
            hurried = self.memory.ranked() and not self.recorder.is_replay
            ends = time.monotonic() + self.budget.seconds_left if hurried else math.inf
            return self.referee.trial(candidate, ends), [self.latest]

        wanted = self._wanted(EXECUTE, "trial", [self.latest])
        outline = partial(outline_trial, problem=self.referee.problem)
        kept = remembered(self.recorder, wanted, Trial, make, outline)
        self.latest = kept.node
        return kept.value

    def code_and_execute(self, proposal: Proposal) -> list[tuple[Candidate, Trial]]:
        """Each attempt. A script's error goes back to the engineer, a bounded number of times."""
        attempts: list[tuple[Candidate, Trial]] = []
        while len(attempts) <= CODE_REPAIRS:
            view = self.memory.for_engineer(proposal, list(attempts))
            if not (
                candidate := self._turn(CODE, "candidate", Candidate, partial(self.team.code, view))
            ):
                break
            attempts.append((candidate, trial := self._execute(candidate)))
            if trial.error in (None, OUT_OF_TIME) or candidate.members or self._exhausted():
                break
        return attempts

    def critique(self, proposal: Proposal, trial: Trial) -> Critique | None:
        if trial.error or not self.request.scientist:
            return None
        view = self.memory.for_scientist(proposal, trial)
        return self._turn(
            CRITIQUE, "critique", Critique, partial(self.team.critique, view), *self._notes
        )

    def remember(
        self,
        proposal: Proposal | None,
        attempts: list[tuple[Candidate, Trial]],
        critique: Critique | None,
    ) -> None:
        candidate, trial = attempts[-1] if attempts else (None, Trial(error=self._failures.pop()))

        def make(step: Step) -> tuple[Iteration, list[Node]]:
            done = Iteration(
                number=self.number,
                proposal=proposal,
                candidate=candidate,
                trial=trial,
                critique=critique,
                repairs=max(0, len(attempts) - 1),
                remarks=self._failures,
                spent=self.budget.spent,
            )
            return done, [self.latest]

        kept = remembered(
            self.recorder, self._wanted(REMEMBER, "iteration", [self.latest]), Iteration, make
        )
        self.latest = kept.node
        self.budget.set_spent(kept.value.spent)
        self.memory.iterations.append(kept.value)
        log_iteration(
            self.recorder, kept.value, attempts, self._exchanges, kept.node, self.referee.problem
        )
        self._exchanges, self._failures = [], []

    def recommend(self) -> Recommendation | None:
        """None if no candidate ran."""
        if self.decided or not self.memory.ranked():
            return self.decided
        view = self.memory.for_recommendation()
        best = Recommendation(
            iteration=view.contenders[0].number, reasons="It has the best validation score."
        )
        if not self.team.is_free and self.budget.unaffordable():
            return best
        chosen = self._turn(
            RECOMMEND, "recommendation", Recommendation, partial(self.team.recommend, view)
        )
        self.remarks += self._failures
        return chosen or best
