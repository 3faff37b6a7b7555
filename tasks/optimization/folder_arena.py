"""Run a task folder's candidate where the answers are not, and then score what it wrote."""

import json
import math
import os
import shlex
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import Literal

from phytoflow.store.errors import InputError
from phytoflow.store.spaces import Design, Space
from phytoflow.store.swarms import Run
from phytoflow.tasks.evaluation.bubblewrap import confined
from phytoflow.tasks.evaluation.limits import Ended, Limits, bare_environment, run_limited
from phytoflow.tasks.optimization.task_file import SCORER, TASK, Task

Split = Literal["validation", "holdout"]
PARAMETERS = "parameters.json"
PREPARE_SECONDS = 3600


def design_files(design: Design) -> dict[str, str]:
    return design.files | {PARAMETERS: json.dumps(design.parameters, indent=1)}


def _keep_plain_files(folder: Path) -> None:
    """A link among the outputs could lead the scorer to its own answers."""
    for parent, folders, names in os.walk(folder):
        for path in (Path(parent, name) for name in (*folders, *names)):
            if path.is_symlink() or not (path.is_file() or path.is_dir()):
                path.unlink()


def _failure(ended: Ended) -> str | None:
    return ended.broken or (f"it ended with status {ended.status}" if ended.status else None)


class FolderArena:
    def __init__(self, task: Task, copy: Path, origin: Path, confine: bool, threads: int) -> None:
        """`copy` is a private copy of the folder `origin`."""
        self.task, self._copy, self._origin, self._threads = task, copy, origin, threads
        self._limits = Limits(task.seconds_per_run, task.megabytes, confine)
        self.sign = 1 if task.direction == "maximize" else -1

    @property
    def description(self) -> str:
        better = "Higher" if self.sign > 0 else "Lower"
        return (
            f"{self.task.description.strip()}\n\n{better} scores are better. `{self.task.run}` "
            f"gets {self.task.seconds_per_run:g} seconds and {self.task.megabytes} MB, with no "
            f"network. It reads its seed from $SEED and its parameters from {PARAMETERS}, and "
            "writes what is scored into the folder $OUTPUT."
        )

    @property
    def space(self) -> Space:
        return self.task.parameters

    @property
    def start(self) -> Design:
        files = {name: (self._copy / name).read_text("utf-8", "replace") for name in self.task.edit}
        return Design(
            parameters={name: each.start for name, each in self.space.items()}, files=files
        )

    def _execute(self, line: str, folder: Path, given: dict[str, str], limits: Limits) -> Ended:
        """Unconfined, it is the user's own code, and has the user's environment."""
        words = shlex.split(line)
        command = [sys.executable, *words[1:]] if words[0] in ("python", "python3") else words
        bare = bare_environment("/tmp", self._threads)
        threads = {name: bare[name] for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")}
        environment = (bare if limits.confine else dict(os.environ) | threads) | given
        with tempfile.TemporaryDirectory() as empty:
            if limits.confine:
                reads = ((self._origin / each.expanduser()).resolve() for each in self.task.reads)
                devices = Path("/dev").glob("nvidia*") if given.get("CUDA_VISIBLE_DEVICES") else []
                mounts = [
                    *(("--bind", each) for each in (folder, given["OUTPUT"])),
                    *(("--ro-bind", each) for each in reads),
                    *(("--dev-bind", each) for each in devices),
                ]
                listed = [str(word) for kind, path in mounts for word in (kind, path, path)]
                command = [*confined(Path(empty), listed, str(folder)), *command]
            try:
                return run_limited(command, folder, environment, limits)
            except OSError as error:
                raise InputError(
                    words[0], f"it cannot be run ({error.strerror})", f"Correct {TASK}"
                ) from error

    def prepare(self) -> None:
        """Once, and never confined, since no agent has touched it."""
        if self.task.prepare:
            limits = Limits(PREPARE_SECONDS, sys.maxsize, confine=False)
            ended = self._execute(self.task.prepare, self._copy, {}, limits)
            if failure := _failure(ended):
                cause = f"`prepare` failed: {failure}. {ended.log[-600:].strip()}"
                raise InputError(self._origin / TASK, cause, "Mend that command")

    def _scored(self, scratch: Path, given: dict[str, str]) -> tuple[float | None, Ended]:
        folder = shutil.copytree(self._copy, scratch / "scoring")
        ended = self._execute(self.task.score, folder, given, self._limits)
        try:
            score = float(ended.log.strip().splitlines()[-1])
        except (IndexError, ValueError):
            return None, ended
        return (score if math.isfinite(score) and not _failure(ended) else None), ended

    def evaluate(
        self, design: Design, seed: int, gpu: str | None, split: Split = "validation"
    ) -> Run:
        started = time.monotonic()

        def run(**facts: object) -> Run:
            return Run.model_validate(facts | {"seed": seed, "seconds": time.monotonic() - started})

        with tempfile.TemporaryDirectory() as name:
            (output := Path(name, "output")).mkdir()
            folder = shutil.copytree(
                self._copy,
                Path(name, "task"),
                ignore=lambda at, _: [SCORER] * (Path(at) == self._copy),
            )
            for file, text in design_files(design).items():
                (folder / file).write_text(text, "utf-8", "replace")
            given = {"SEED": str(seed), "OUTPUT": str(output)}
            ran = self._execute(
                self.task.run,
                folder,
                given | ({"CUDA_VISIBLE_DEVICES": gpu} if gpu else {}),
                self._limits,
            )
            if failure := _failure(ran):
                return run(
                    error=f"The run failed: {failure}.\n{ran.log[-1500:]}".strip(), log=ran.log
                )
            _keep_plain_files(output)
            score, scored = self._scored(Path(name), given | {"SPLIT": split})
        if score is None:
            # What the scorer prints could hold answers, so only a failed start shows it.
            said = f" It printed: {scored.log[-1500:].strip()}" if design == self.start else ""
            return run(error=f"The scorer gave no score for what the run wrote.{said}", log=ran.log)
        return run(score=score, merits=[self.sign * score], log=ran.log)
