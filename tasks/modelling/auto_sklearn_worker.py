"""Runs in auto-sklearn's own Python 3.9, where phytoflow is not installed."""

import json
import sys
import time
from typing import Any

import numpy as np

SHORTEST = 30
"""auto-sklearn refuses less, so a shorter search is ended from its callback."""
MIN_MODELS = 3


def main(settings: "dict[str, Any]") -> None:
    from autosklearn import metrics
    from autosklearn.classification import AutoSklearnClassifier
    from autosklearn.regression import AutoSklearnRegressor
    from autosklearn.util.logging_ import LogRecordStreamHandler
    from sklearn.model_selection import GroupShuffleSplit

    # Its log server would unpickle whatever any user of this machine sent to its port.
    LogRecordStreamHandler.handle = lambda handler: handler.rfile.read()

    job, classify = np.load("job.npz"), settings["classify"]
    train, y, blocks = job["train"], job["y"], job["blocks"]
    ends, fitted = time.monotonic() + settings["seconds"], []

    def go_on(search: Any, run: Any, result: Any, time_left: float) -> bool:
        fitted.append(result.status.name == "SUCCESS")
        return time.monotonic() < ends or sum(fitted) < MIN_MODELS

    by_block = 5 <= len(np.unique(blocks)) < len(blocks) / 2
    inner = (
        next(GroupShuffleSplit(1, test_size=0.3, random_state=0).split(train, groups=blocks))
        if by_block
        else None
    )
    if inner is not None and classify and any(len(set(y[rows])) < len(set(y)) for rows in inner):
        inner = None
    scores = {"accuracy": metrics.accuracy, "f1": metrics.f1_weighted}
    model = (AutoSklearnClassifier if classify else AutoSklearnRegressor)(
        time_left_for_this_task=max(SHORTEST, int(2 * settings["seconds"])),
        per_run_time_limit=max(5, int(settings["seconds"] / 3)),
        memory_limit=8192,
        seed=settings["seed"],
        metric=scores.get(settings["metric"], metrics.log_loss) if classify else metrics.r2,
        resampling_strategy="holdout" if inner is None else _predefined(len(y), inner[1]),
        get_trials_callback=go_on,
        ensemble_nbest=10,
    )
    model.fit(train, y)
    model.refit(train, y)
    predict = model.predict_proba if classify else model.predict
    np.save("predictions.npy", predict(job["test"]))


def _predefined(size: int, held_out: Any) -> Any:
    from sklearn.model_selection import PredefinedSplit

    return PredefinedSplit(np.where(np.isin(np.arange(size), held_out), 0, -1))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
