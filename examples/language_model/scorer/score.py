"""Bits for each byte, on every other context. The odds are normalised here."""

import os
from pathlib import Path

import numpy as np

part = slice(os.environ["SPLIT"] == "holdout", None, 2)
answers = np.load("scorer/answers.npy")
logits = np.load(Path(os.environ["OUTPUT"], "logits.npy")).reshape(len(answers), 128).astype(float)
surprise = np.logaddexp.reduce(logits, axis=1) - logits[np.arange(len(answers)), answers]
print(surprise[part].mean() / np.log(2))
