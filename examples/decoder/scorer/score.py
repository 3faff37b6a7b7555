"""The mean Dice, on every other test scene."""

import os
from pathlib import Path

import numpy as np

part = slice(os.environ["SPLIT"] == "holdout", None, 2)
answers = np.load("scorer/answers.npy")
masks = np.load(Path(os.environ["OUTPUT"], "masks.npy")).reshape(answers.shape).astype(bool)
dice = 2 * (masks & answers).sum((1, 2)) / (masks.sum((1, 2)) + answers.sum((1, 2)))
print(dice[part].mean())
