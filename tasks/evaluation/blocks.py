"""Blocks are the rows that would give each other away, and so are held out together."""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from phytoflow.store.arrays import Flags, Floats, Integers
from phytoflow.store.problems import Problem
from phytoflow.tasks.framing.geometry import gap, layered

PATCHES = (10, 20, 40, 80, 160)
USUAL_PATCHES = 20
SAMPLE = 3000


def _patches(points: Floats, learned: Flags, asked: Flags) -> Integers:
    """Of such a size that a held-out row is as far from the data as a row to predict is."""
    places = np.unique(points[learned][:SAMPLE], axis=0)
    counts = sorted(
        {
            min(count, max(2, len(places) // 3))
            for count in (PATCHES if asked.any() else [USUAL_PATCHES])
        }
    )
    maps = [KMeans(count, n_init=1, random_state=0).fit(places) for count in counts]
    wanted = gap(points[asked], places) if asked.any() else 0

    def misfit(patches: KMeans) -> float:
        parts = patches.labels_ % 5
        gaps = [gap(places[parts == part], places[parts != part]) for part in np.unique(parts)]
        return abs(float(np.log((np.median(gaps) + 1) / (wanted + 1))))

    return np.asarray(pd.factorize(min(maps, key=misfit).predict(points))[0])


def blocks_of(
    table: pd.DataFrame, keys: pd.DataFrame, problem: Problem, learned: Flags, asked: Flags
) -> Integers:
    """A forecast is split by period. Its blocks serve the bootstrap, and a table of few periods."""
    split = problem.validation.split
    if split == "group":
        return keys["group"].to_numpy()
    if problem.roles.place and split != "random":
        points = layered(keys[["x", "y"]].to_numpy(), keys["site"].to_numpy())
        return _patches(points, learned, asked & (split == "spatial"))
    if split == "time" or not problem.predictors:
        return keys["unit"].to_numpy()
    copies = pd.factorize(pd.util.hash_pandas_object(table[problem.predictors[:200]], index=False))[
        0
    ]
    # With only a few factors, equal rows are replicates rather than copies.
    varied = (
        copies.max() > len(table) / 2
        or table[problem.predictors[:200]].nunique().gt(len(table) / 10).sum() > 1
    )
    return np.asarray(copies if varied else np.arange(len(table)))
