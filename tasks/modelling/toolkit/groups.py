"""Features from the other rows of a genotype, an environment or any other group."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from phytoflow.tasks.modelling.data import Data
from phytoflow.tasks.modelling.encoding import shrunk_means
from phytoflow.tasks.modelling.labels import by_label
from phytoflow.tasks.modelling.toolkit.out_of_fold import in_turn, responses_of
from phytoflow.tasks.modelling.toolkit.plain import columns, levels_of

MAX_COLUMNS = 40


def group_means(
    data: Data, by: str | Sequence[str], within: str | Sequence[str] = ()
) -> pd.DataFrame:
    """The target's mean for each value of the columns or keys `by`, shrunk where rows are few.

    It is out of fold or, in a forecast, from earlier periods. With `within`, such as an environment
    or ["period", "time"], its mean is taken away first, which leaves the group's own effect.
    """
    levels, name = levels_of(data, by)
    settings, setting = levels_of(data, within) if within else (None, "")
    responses = pd.DataFrame(responses_of(data, data.target))
    means = np.full(responses.shape, np.nan)
    for rows, known in in_turn(data):
        values = responses.iloc[known]
        if settings is not None:
            values = values - values.groupby(settings[known]).transform("mean")
        if len(rows) and len(known):
            means[rows] = shrunk_means(levels[known], values.to_numpy(), levels[rows])
    label = f"{name} effect within {setting}" if within else f"{name} mean of {data.problem.target}"
    return pd.DataFrame(means, columns=[label + suffix for suffix in responses.columns])


def deviations(
    data: Data, within: str | Sequence[str], by: str | Sequence[str] = ()
) -> pd.DataFrame:
    """Each numeric predictor less its mean `within` an environment.

    With `by`, such as the key "group", also the mean of that over the group's rows: how early or
    tall a genotype is in general. The target plays no part.
    """
    numbers = columns(data, without=data.problem.roles.columns).select_dtypes("number")
    plain = [
        label for label, own in by_label(numbers.columns, data.problem).items() if own == [label]
    ]
    numbers, (settings, setting) = numbers[plain[:MAX_COLUMNS]], levels_of(data, within)
    centred = numbers - numbers.groupby(settings).transform("mean")
    centred = centred.loc[:, centred.std() > 1e-6 * numbers.std()]
    parts = [centred.add_suffix(f" within {setting}")]
    if by:
        levels, name = levels_of(data, by)
        parts.append(centred.groupby(levels).transform("mean").add_suffix(f" of the {name}"))
    return pd.concat(parts, axis=1)
