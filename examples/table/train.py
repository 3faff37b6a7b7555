"""Fit boosted trees, and write a prediction for each row of data/test.csv."""

import json
import os
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd

chosen = json.loads(Path("parameters.json").read_text())


def features(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.drop(columns="grain", errors="ignore")
    if chosen["water_balance"]:
        rows["water_balance"] = rows["rain"] + rows["irrigation"] - rows["evaporation"]
    return rows if chosen["keep_probes"] else rows.drop(columns=rows.filter(like="probe").columns)


train, test = pd.read_csv("data/train.csv"), pd.read_csv("data/test.csv")
settings = {
    "learning_rate": chosen["rate"],
    "num_leaves": chosen["leaves"],
    "min_data_in_leaf": chosen["smallest_leaf"],
    "bagging_fraction": chosen["rows"],
    "bagging_freq": 1,
    "feature_fraction": chosen["columns"],
    "seed": int(os.environ["SEED"]),
    "verbose": -1,
}
model = lightgbm.train(
    settings, lightgbm.Dataset(features(train), train["grain"]), chosen["rounds"]
)
np.save(Path(os.environ["OUTPUT"], "grain.npy"), model.predict(features(test)))
