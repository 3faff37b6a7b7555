"""Whether the champion beats the start where the search never looked."""

import math

import numpy as np
from scipy.special import stdtrit

from phytoflow.store.problems import Record
from phytoflow.store.studies import Estimate
from phytoflow.store.swarms import Run

HOLDOUT_SEEDS = [10**9 + at for at in range(4)]
"""No run of the search has any of these."""


class Holdout(Record):
    start: list[float | None]
    champion: list[float | None]
    """A score for each seed; None where a run failed."""
    gain: Estimate
    """In the direction that is better, with its 95% interval over the seeds."""

    @property
    def is_improvement(self) -> bool:
        return (self.gain.low or 0) > 0


def compare_on_holdout(start: list[Run], champion: list[Run]) -> Holdout:
    """Student's interval of the paired differences. A failed run leaves the gain unknown."""
    gain = Estimate(score=None, low=None, high=None)
    if all(run.merits for run in (*start, *champion)):
        first, last = (np.array([run.merits[0] for run in runs]) for runs in (start, champion))
        freedom, gains = len(first) - 1, last - first
        margin = stdtrit(freedom, 0.975) * gains.std(ddof=1) / math.sqrt(len(gains))
        gain = Estimate(score=gains.mean(), low=gains.mean() - margin, high=gains.mean() + margin)
    return Holdout(
        start=[run.score for run in start], champion=[run.score for run in champion], gain=gain
    )
