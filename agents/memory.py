"""The study's shared memory, and the part of it that each role may see."""

import math
from dataclasses import dataclass, field

from phytoflow.store.problems import Problem
from phytoflow.store.requests import Memory
from phytoflow.store.studies import Candidate, Iteration, PaperNotes, Proposal, Trial
from phytoflow.tasks.evaluation.metrics import direction
from phytoflow.tasks.evaluation.profile import Profile
from phytoflow.tasks.evaluation.runner import Runner

LEADERS = 5


@dataclass(frozen=True)
class Brief:
    """The question and the data, which every role sees."""

    problem: Problem
    profile: Profile
    rules: dict[str, Candidate]
    baselines: dict[str, Trial]
    """How each of those simple rules did."""
    folds: int
    blocks: int
    """The independent years, groups or rows in the folds."""
    runner: Runner

    @property
    def best_rule(self) -> str:
        return min(self.baselines, key=lambda name: self.baselines[name].loss or 0)


@dataclass(frozen=True)
class AnalystView:
    brief: Brief
    number: int
    last: int
    """The number of the last iteration allowed."""
    seconds_left: float
    history: list[Iteration]
    leaderboard: list[Iteration]
    best: int | None


@dataclass(frozen=True)
class EngineerView:
    brief: Brief
    proposal: Proposal
    failures: list[tuple[Candidate, Trial]]
    """This iteration's attempts so far."""


@dataclass(frozen=True)
class ScientistView:
    brief: Brief
    proposal: Proposal
    trial: Trial
    papers: dict[str, PaperNotes]


@dataclass(frozen=True)
class FinalView:
    brief: Brief
    contenders: list[Iteration]
    """The best iteration, and then those that the folds cannot tell from it."""


@dataclass(frozen=True)
class PaperView:
    title: str
    text: str


@dataclass
class SharedMemory:
    brief: Brief
    scope: Memory
    papers: dict[str, PaperNotes] = field(default_factory=dict)
    iterations: list[Iteration] = field(default_factory=list)

    def ranked(self) -> list[Iteration]:
        """Those that ran, the best first."""
        sign = direction(self.brief.problem.outcome.metric)

        def badness(each: Iteration) -> tuple[float, float]:
            return (
                math.inf if each.trial.score is None else -sign * each.trial.score,
                each.trial.loss or 0,
            )

        return sorted((each for each in self.iterations if not each.trial.error), key=badness)

    def for_analyst(self, last: int, seconds_left: float) -> AnalystView:
        history = self.iterations[-1:] if self.scope == "last" else list(self.iterations)
        leaderboard = self.ranked()[:LEADERS] if self.scope == "leaderboard" else []
        return AnalystView(
            self.brief,
            len(self.iterations) + 1,
            last,
            seconds_left,
            history,
            leaderboard,
            next((each.number for each in self.ranked()), None),
        )

    def for_engineer(
        self, proposal: Proposal, failures: list[tuple[Candidate, Trial]]
    ) -> EngineerView:
        return EngineerView(self.brief, proposal, failures)

    def for_scientist(self, proposal: Proposal, trial: Trial) -> ScientistView:
        return ScientistView(self.brief, proposal, trial, self.papers)

    def for_recommendation(self) -> FinalView:
        best, *others = self.ranked()
        close = [
            each
            for each in others
            if abs((each.trial.score or 0) - (best.trial.score or 0)) <= 2 * best.trial.noise
        ]
        return FinalView(self.brief, [best, *close])
