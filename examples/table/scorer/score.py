"""The root mean squared error, on every other row."""

import os
from pathlib import Path

import numpy as np

part = slice(os.environ["SPLIT"] == "holdout", None, 2)
answers = np.load("scorer/answers.npy")
predicted = np.load(Path(os.environ["OUTPUT"], "grain.npy")).reshape(answers.shape)
print(np.sqrt(np.mean((predicted - answers)[part] ** 2)))
