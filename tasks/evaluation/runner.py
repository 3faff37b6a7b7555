"""Run any candidate on a fold: a spec in this process, and a script in the sandbox."""

from collections.abc import Callable, MutableMapping, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from phytoflow.store.studies import Candidate, Member
from phytoflow.tasks.evaluation.execution import CandidateError, Execution, execute
from phytoflow.tasks.evaluation.limits import Limits
from phytoflow.tasks.evaluation.sandbox import run_script
from phytoflow.tasks.modelling import specs
from phytoflow.tasks.modelling.data import Data

Predictor = Callable[[Data], Execution]


def run_members(
    members: Sequence[Member],
    data: Data,
    explain: bool = False,
    made: MutableMapping[str, pd.DataFrame] | None = None,
) -> Execution:
    features = partial(specs.features, members, made={} if made is None else made)
    try:
        return execute(features, partial(specs.predict, members), data, explain)
    except (ArithmeticError, RuntimeError, ValueError, MemoryError) as error:
        # A model that cannot be fitted to these rows is a failed candidate like any other.
        raise CandidateError(f"{type(error).__name__}: {error}") from error


@dataclass(frozen=True)
class Runner:
    limits: Limits
    threads: int
    engine_seconds: float | None = None
    """How long auto-sklearn searches in each fit, if it is the engine."""

    def of(self, candidate: Candidate) -> Predictor:
        return partial(self.run, candidate)

    def run(
        self,
        candidate: Candidate,
        data: Data,
        explain: bool = False,
        made: MutableMapping[str, pd.DataFrame] | None = None,
    ) -> Execution:
        if not candidate.members:
            engine = {
                "model": "auto-sklearn",
                "formulation": candidate.formulation,
                "seconds": self.engine_seconds,
            }
            return run_script(
                candidate.script,
                data,
                explain,
                self.limits,
                engine if self.engine_seconds else None,
            )
        return run_members(candidate.members, data, explain, made)
