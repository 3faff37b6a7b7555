"""Weights for a blend of candidates, from their validation predictions."""

from collections.abc import Sequence

import numpy as np

from phytoflow.store.arrays import Floats
from phytoflow.store.studies import Trial
from phytoflow.tasks.evaluation.referee import Referee

STEPS = 10
MIN_WEIGHT = 0.03


def _fitted(referee: Referee, predictions: list[Floats]) -> Floats:
    """Forward selection with replacement (Caruana et al. 2004)."""
    counts, total = np.zeros(len(predictions)), np.zeros_like(predictions[0])
    for step in range(1, STEPS + 1):
        chosen = np.argmin([referee.losses((total + each) / step).sum() for each in predictions])
        counts[chosen] += 1
        total = total + predictions[chosen]
    return counts / STEPS


def _plausible(referee: Referee, predictions: list[Floats], no_skill: float) -> Floats:
    """Nearly equal among those that the blocks cannot tell from the best."""
    losses = np.array([referee.losses(each) for each in predictions])
    totals = losses.sum(axis=1)
    behind = losses - losses[totals.argmin()]
    z = behind.mean(axis=1) / (behind.std(axis=1) / np.sqrt(behind.shape[1]) + 1e-300)
    # With few blocks, the spread itself is a guess.
    z *= referee.blocks / (referee.blocks + 4)
    skill = (
        np.maximum(no_skill - totals, 0) / (no_skill - totals.min())
        if no_skill > totals.min()
        else 1
    )
    weights = np.exp(-(np.minimum(z, 30) ** 2) / 12) * skill**2
    return np.asarray(weights / weights.sum())


def blend_weights(
    referee: Referee, constant: Trial, trials: Sequence[Trial], most: int
) -> list[float]:
    """Weights fitted to a few years or groups do not carry over to the next, and so count less."""
    predictions = [referee.kept(trial.predictions) for trial in trials]
    trust = min(0.6, referee.blocks / (referee.blocks + 15))
    weights = trust * _fitted(referee, predictions) + (1 - trust) * _plausible(
        referee, predictions, constant.loss or 0
    )
    weights[np.argsort(-weights, kind="stable")[most:]] = 0
    weights[weights < min(MIN_WEIGHT, weights.max())] = 0
    hundredths = np.round(100 * weights / weights.sum())
    hundredths[hundredths.argmax()] += 100 - hundredths.sum()
    return [float(each) / 100 for each in hundredths]
