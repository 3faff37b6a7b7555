"""Run a script on one fold, in a fresh process and folder, and trust nothing that it says."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from phytoflow.tasks.evaluation import harness
from phytoflow.tasks.evaluation.bubblewrap import INPUT, confined
from phytoflow.tasks.evaluation.execution import (
    MAX_SHUFFLED,
    CandidateError,
    Execution,
    checked,
)
from phytoflow.tasks.evaluation.limits import KEPT_CHARACTERS, Limits, bare_environment, run_limited
from phytoflow.tasks.modelling.auto_sklearn import VARIABLE
from phytoflow.tasks.modelling.data import Data

MAX_FEATURES = 100_000
MAX_THREADS = 512
MAX_FILE_BYTES = 256 * 2**20
Label = Annotated[str, Field(max_length=300)]
Values = list[float] | list[list[float]]


class _Answer(BaseModel):
    error: str | None = None
    predictions: Values = []
    features: list[Label] = Field([], max_length=MAX_FEATURES)
    shuffled: dict[Label, Values] = Field({}, max_length=MAX_SHUFFLED)


def _launch(folder: Path, threads: int, limits: Limits) -> tuple[bytes, str]:
    environment = bare_environment("/tmp" if limits.confine else str(folder), threads)
    environment |= {name: os.environ[name] for name in [VARIABLE] if name in os.environ}
    with tempfile.TemporaryFile() as answer:
        place = INPUT if limits.confine else str(folder)
        program = [sys.executable, "-P", "-m", harness.__name__, place, str(answer.fileno())]
        command = [*(confined(folder) if limits.confine else []), *program]
        ended = run_limited(command, folder, environment, limits, [answer.fileno()])
        if ended.broken:
            raise CandidateError(f"The script was stopped on one fold: {ended.broken}.", ended.log)
        answer.seek(0)
        return answer.read(MAX_FILE_BYTES), ended.log


def run_script(
    script: str, data: Data, explain: bool, limits: Limits, engine: dict[str, Any] | None
) -> Execution:
    """With `engine`, the arguments for the toolkit's `fit`, only the script's features are used."""
    kernel = {
        "RLIMIT_DATA": limits.megabytes * 2**20,
        "RLIMIT_FSIZE": MAX_FILE_BYTES,
        "RLIMIT_CORE": 0,
        "RLIMIT_NOFILE": 256,
    }
    if limits.confine:
        # Outside a namespace of its own, this would count all of the user's processes.
        kernel["RLIMIT_NPROC"] = MAX_THREADS
    with tempfile.TemporaryDirectory() as folder:
        harness.pack(Path(folder), script, data, explain=explain, limits=kernel, engine=engine)
        content, log = _launch(Path(folder), data.threads, limits)
    try:
        answer = _Answer.model_validate_json(content)
        if answer.error:
            raise CandidateError(answer.error[-KEPT_CHARACTERS:].strip())
        shuffled = {
            label: checked(each, int(np.clip(len(each), 1, len(data.test))), data.problem)
            for label, each in answer.shuffled.items()
        }
        return Execution(
            checked(answer.predictions, len(data.test), data.problem),
            answer.features,
            shuffled,
            log,
        )
    except ValidationError as error:
        raise CandidateError(
            f"The script ended without returning predictions.\n{log[-500:]}".strip(), log
        ) from error
    except CandidateError as error:
        raise CandidateError(str(error), log) from error
