"""auto-sklearn 0.15, which needs Python 3.9. Features and predictions pass as files."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from phytoflow.store.arrays import Floats
from phytoflow.tasks.modelling.encoding import Fit, for_trees

VARIABLE = "PHYTOFLOW_AUTO_SKLEARN"
"""Holds the environment's folder. It is set for whichever process fits the model."""
WORKER = Path(__file__).with_name("auto_sklearn_worker.py")


def auto_sklearn(fit: Fit, seconds: float = 30) -> Floats:
    """auto-sklearn's own search and ensemble, for about `seconds`."""
    train, test = for_trees(fit)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.savez(folder / "job.npz", train=train, test=test, y=fit.y, blocks=fit.blocks)
        settings = {
            "classify": fit.classify,
            "seconds": seconds,
            "seed": fit.seed,
            "metric": fit.problem.outcome.metric,
        }
        ran = subprocess.run(
            [Path(os.environ[VARIABLE], "bin/python"), "-I", WORKER, json.dumps(settings)],
            cwd=folder,
            env={"TMPDIR": name, "HOME": name, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
        )
        if ran.returncode:
            raise RuntimeError(f"auto-sklearn failed: {ran.stderr[-1500:]}")
        return np.asarray(np.load(folder / "predictions.npy"))
