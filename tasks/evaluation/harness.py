"""The program that runs in the sandbox: it sets its limits, then calls the script on one fold."""

import json
import os
import resource
import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

from phytoflow.store.garbage import collect_less_often
from phytoflow.store.problems import Problem
from phytoflow.tasks.evaluation.execution import CandidateError, execute
from phytoflow.tasks.modelling.data import Data

SCRIPT = "candidate.py"


def pack(folder: Path, script: str, data: Data, **job: Any) -> None:
    (folder / SCRIPT).write_text(script, encoding="utf-8", errors="replace")
    data.table.to_parquet(folder / "table.parquet")
    data.keys.to_parquet(folder / "keys.parquet")
    np.savez(folder / "rows.npz", train=data.train, test=data.test)
    job |= {"problem": data.problem.model_dump(), "seed": data.seed, "threads": data.threads}
    (folder / "job.json").write_text(json.dumps(job))


def _run(folder: Path, job: dict[str, Any]) -> dict[str, Any]:
    rows = np.load(folder / "rows.npz")
    table, keys = (
        pd.read_parquet(folder / f"{name}.parquet", use_threads=False) for name in ("table", "keys")
    )
    data = Data(
        Problem(**job["problem"]),
        table,
        keys,
        rows["train"],
        rows["test"],
        job["seed"],
        job["threads"],
    )
    # The libraries have reserved address space that they may never use.
    job["limits"]["RLIMIT_DATA"] += psutil.Process().memory_info().data
    for name, limit in job["limits"].items():
        allowed = resource.getrlimit(getattr(resource, name))[1]
        resource.setrlimit(
            getattr(resource, name), (limit if allowed < 0 else min(limit, allowed),) * 2
        )
    defined = runpy.run_path(str(folder / SCRIPT), run_name="candidate")
    if engine := job["engine"]:
        from phytoflow.tasks.modelling.toolkit import fit

        defined["predict"] = lambda data, train, test: fit(data, train, test, **engine)
    if missing := [name for name in ("features", "predict") if not callable(defined.get(name))]:
        raise CandidateError(f"the script must define the function {' and '.join(missing)}")
    done = execute(defined["features"], defined["predict"], data, job["explain"])
    shuffled = {label: values.tolist() for label, values in done.shuffled.items()}
    return {
        "predictions": done.predictions.tolist(),
        "features": done.features,
        "shuffled": shuffled,
    }


def main(folder: Path, answer: int) -> None:
    try:
        result = _run(folder, json.loads((folder / "job.json").read_text()))
    except CandidateError as error:
        result = {"error": str(error)}
    except BaseException as error:
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename.endswith(SCRIPT)
        ]
        lines = [f"line {frame.lineno}: {frame.line}\n" for frame in frames[-4:]]
        result = {
            "error": "".join([*lines, *traceback.format_exception_only(error)]).replace(
                str(folder), ""
            )
        }
    with os.fdopen(answer, "w") as file:
        json.dump(result, file)
    sys.stdout.flush()
    # Threads that the script left running must not keep the process alive.
    os._exit(0)


if __name__ == "__main__":
    collect_less_often()
    main(Path(sys.argv[1]), int(sys.argv[2]))
