"""Simulate the trial. The answers stay in this folder."""

from pathlib import Path

import numpy as np
import pandas as pd

TRAIN, TEST = 1200, 4000
rng = np.random.default_rng(0)
ranges = {
    "rain": (100, 500),
    "irrigation": (0, 200),
    "evaporation": (250, 600),
    "nitrogen": (0, 240),
    "soil_ph": (5, 8.5),
    "hot_days": (0, 20),
    "sowing_day": (270, 320),
} | {f"probe_{number}": (0, 1) for number in range(15)}
plots = pd.DataFrame({name: rng.uniform(*ends, TRAIN + TEST) for name, ends in ranges.items()})
water = 1 / (1 + np.exp((plots["evaporation"] - plots["rain"] - plots["irrigation"]) / 60))
supply = 1 - 0.6 * np.exp(-plots["nitrogen"] / 70)
stress = 0.4 * (plots["soil_ph"] - 6.7) ** 2 + 0.08 * plots["hot_days"] * (1 - water)
grain = 4 + 6 * water * supply - stress - abs(plots["sowing_day"] - 290) / 30
grain += rng.normal(0, 0.5, len(plots))

Path("data").mkdir()
plots[:TRAIN].assign(grain=grain).to_csv("data/train.csv", index=False)
plots[TRAIN:].to_csv("data/test.csv", index=False)
np.save("scorer/answers.npy", grain[TRAIN:])
