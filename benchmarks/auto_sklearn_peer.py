"""auto-sklearn 0.15 as its users run it: defaults, one core, and the table as it is.

    auto_sklearn_peer.py TASK_DIR SECONDS OUT.csv

It runs in auto-sklearn's own Python 3.9.
"""

import json
import sys
from pathlib import Path

import pandas as pd
from autosklearn import metrics
from autosklearn.classification import AutoSklearnClassifier
from autosklearn.regression import AutoSklearnRegressor

METRICS = {"auc": metrics.roc_auc, "accuracy": metrics.accuracy}


def main(folder: Path, seconds: int, out: Path) -> None:
    task, table = json.loads((folder / "task.json").read_text()), pd.read_csv(folder / "table.csv")
    target = table.pop(task["target"])
    table = table.astype(dict.fromkeys(table.select_dtypes("object"), "category"))
    known, metric = target.notna(), METRICS.get(task["metric"], metrics.r2)
    kind = AutoSklearnClassifier if task["metric"] in METRICS else AutoSklearnRegressor
    model = kind(time_left_for_this_task=seconds, metric=metric, memory_limit=8192)
    model.fit(
        table[known], target[known].astype("category") if target.dtype == object else target[known]
    )
    rows = pd.DataFrame({"row": table.index[~known], "prediction": model.predict(table[~known])})
    if task["metric"] == "auc":
        rows["probability"] = model.predict_proba(table[~known])[:, 1]
    rows.to_csv(out, index=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))
