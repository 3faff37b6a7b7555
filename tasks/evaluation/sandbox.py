"""Run a script on one fold, in a fresh process and folder, and trust nothing that it says."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Annotated, Any

import numpy as np
import psutil
from pydantic import BaseModel, Field, ValidationError

from phytoflow.tasks.evaluation import harness
from phytoflow.tasks.evaluation.bubblewrap import INPUT, confined
from phytoflow.tasks.evaluation.execution import (
    MAX_SHUFFLED,
    CandidateError,
    Execution,
    checked,
)
from phytoflow.tasks.modelling.auto_sklearn import VARIABLE
from phytoflow.tasks.modelling.data import Data

MAX_FEATURES = 100_000
MAX_PROCESSES = 32
MAX_THREADS = 512
MAX_LOG_BYTES = 2**20
MAX_FILE_BYTES = 256 * 2**20
KEPT_CHARACTERS = 4000
Label = Annotated[str, Field(max_length=300)]
Values = list[float] | list[list[float]]


@dataclass(frozen=True)
class Limits:
    seconds: float
    """For one fold."""
    megabytes: int
    confine: bool = True


class _Answer(BaseModel):
    error: str | None = None
    predictions: Values = []
    features: list[Label] = Field([], max_length=MAX_FEATURES)
    shuffled: dict[Label, Values] = Field({}, max_length=MAX_SHUFFLED)


def _family(process: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return [process, *process.children(recursive=True)]
    return []


def _resident(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def _watch(process: psutil.Popen, log: IO[bytes], limits: Limits) -> str | None:
    """The limit that the script broke, if any. The kernel limits only single processes."""
    ends = time.monotonic() + limits.seconds
    while process.poll() is None:
        family = _family(process)
        if time.monotonic() > ends:
            return f"it ran for over {limits.seconds:g} seconds on one fold"
        if sum(map(_resident, family)) > limits.megabytes * 2**20:
            return f"it used over {limits.megabytes} MB of memory"
        if len(family) > MAX_PROCESSES:
            return f"it started over {MAX_PROCESSES} processes"
        if os.fstat(log.fileno()).st_size > MAX_LOG_BYTES:
            return "it printed over 1 MB"
        time.sleep(0.05)
    return None


def _tail(log: IO[bytes]) -> str:
    log.seek(max(0, os.fstat(log.fileno()).st_size - KEPT_CHARACTERS))
    return log.read(KEPT_CHARACTERS).decode(errors="replace")


def _launch(folder: Path, threads: int, limits: Limits) -> tuple[bytes, str]:
    scratch = "/tmp" if limits.confine else str(folder)
    environment = {"HOME": scratch, "TMPDIR": scratch, "PATH": "/usr/bin:/bin", "PYTHONUTF8": "1"}
    environment |= dict.fromkeys(
        ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), str(threads)
    )
    environment |= {
        name: os.environ[name] for name in (VARIABLE, "LD_LIBRARY_PATH") if name in os.environ
    }
    with tempfile.TemporaryFile() as answer, tempfile.TemporaryFile() as log:
        program = [
            sys.executable,
            "-P",
            "-m",
            harness.__name__,
            INPUT if limits.confine else str(folder),
            str(answer.fileno()),
        ]
        process = psutil.Popen(
            [*(confined(folder) if limits.confine else []), *program],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[answer.fileno()],
            cwd=folder,
            env=environment,
        )
        try:
            broken = _watch(process, log, limits)
        finally:
            family = _family(process)
            for member in reversed(family):
                if member is process and limits.confine:
                    # Only once bubblewrap has collected its child is that CPU time counted.
                    psutil.wait_procs([process], timeout=1)
                with suppress(psutil.Error):
                    member.kill()
            psutil.wait_procs(family, timeout=5)
        if broken:
            raise CandidateError(f"The script was stopped: {broken}.", _tail(log))
        answer.seek(0)
        return answer.read(MAX_FILE_BYTES), _tail(log)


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
