"""The table's own columns."""

from collections.abc import Sequence

import pandas as pd

from phytoflow.store.arrays import Integers
from phytoflow.tasks.framing.columns import as_time, codes_of
from phytoflow.tasks.modelling.data import Data


def _spelt_out(data: Data, names: Sequence[str]) -> list[str]:
    series = data.problem.series
    return [
        column for name in names for column in (series[name].columns if name in series else [name])
    ]


def columns(
    data: Data, names: Sequence[str] | None = None, without: Sequence[str] = ()
) -> pd.DataFrame:
    """The predictors: all, or those in `names`, less those in `without`.

    A series' name stands for its columns. Dates become days.
    """
    wanted = data.problem.predictors if names is None else _spelt_out(data, names)
    if unknown := set(wanted) - set(data.problem.predictors):
        raise KeyError(f"not predictors: {sorted(unknown)}")
    dropped = set(_spelt_out(data, without))
    chosen = data.table[[name for name in wanted if name not in dropped]]
    return chosen.assign(
        **{name: as_time(chosen[name]) for name in chosen.select_dtypes("datetime").columns}
    )


def combine(*frames: pd.DataFrame) -> pd.DataFrame:
    """Frames side by side. Of two columns with one name, the first stays."""
    joined = pd.concat(frames, axis=1)
    return joined.loc[:, ~joined.columns.duplicated()]


def levels_of(data: Data, names: str | Sequence[str]) -> tuple[Integers, str]:
    """Codes for the combined values of columns or keys, and what to call them."""
    listed = [names] if isinstance(names, str) else list(names)
    chosen = pd.DataFrame(
        {name: (data.table if name in data.table else data.keys)[name] for name in listed}
    )
    return codes_of(chosen, listed), " × ".join(listed)
