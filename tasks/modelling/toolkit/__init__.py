"""The feature toolkit of every candidate, whether the built-in policy or a language model wrote it.

Each feature function returns a frame with a row for each row of `data.table`. Whatever comes from
the target is computed without the row's own outcome, in the same way for training and test rows.
The docstrings are what a language model is told.
"""

from phytoflow.tasks.modelling.toolkit.fitting import fit
from phytoflow.tasks.modelling.toolkit.groups import deviations, group_means
from phytoflow.tasks.modelling.toolkit.plain import columns, combine
from phytoflow.tasks.modelling.toolkit.space import coordinates, nearby, nearest_case, neighbours
from phytoflow.tasks.modelling.toolkit.spectra import spectra
from phytoflow.tasks.modelling.toolkit.time import calendar, curves, growth, history

__all__ = [
    "calendar",
    "columns",
    "combine",
    "coordinates",
    "curves",
    "deviations",
    "fit",
    "group_means",
    "growth",
    "history",
    "nearby",
    "nearest_case",
    "neighbours",
    "spectra",
]
