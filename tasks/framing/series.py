"""Find the runs of columns that are one measurement."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from phytoflow.store.problems import Series
from phytoflow.tasks.framing.wide import period_in

MIN_BANDS = 20
MIN_MARKERS = 50
SAMPLE = 500


def _smoothness(columns: pd.DataFrame) -> float:
    """The usual correlation of a column with the next."""
    values = columns.head(SAMPLE).to_numpy()
    centred = np.nan_to_num(values - np.nan_to_num(values).mean(axis=0))
    norms = np.linalg.norm(centred, axis=0) + 1e-12
    return float(np.median((centred[:, 1:] * centred[:, :-1]).sum(axis=0) / norms[1:] / norms[:-1]))


def find_series(table: pd.DataFrame) -> dict[str, Series]:
    sample = table.head(SAMPLE).to_numpy().T
    few = [
        name
        for name, cells in zip(table.columns, sample, strict=True)
        if len(pd.unique(cells)) <= 4
    ]
    markers = few if len(few) >= MIN_MARKERS else []
    found = {}
    if markers:
        found["markers"] = Series(kind="markers", columns=markers, positions=[])
    families: defaultdict[tuple[str, bool], dict[float, str]] = defaultdict(dict)
    for name in table.drop(columns=markers).select_dtypes(float).columns:
        if number := re.search(r"\d+(\.\d+)?(?=\D*$)", name):
            stem = name[: number.start()] + "*" + name[number.end() :]
            families[stem, False][float(number[0])] = name
        if dated := period_in(name):
            families[dated[0].replace("{t}", "*"), True][dated[1]] = name
    taken = set(markers)
    for (stem, in_time), members in sorted(families.items(), key=lambda item: -len(item[1])):
        positions = sorted(members)
        columns = [members[position] for position in positions]
        if len(columns) < 3 or taken & set(columns):
            continue
        timed = in_time or all(map(period_in, columns))
        smooth = _smoothness(table[columns])
        spectral = not timed and len(columns) >= MIN_BANDS and smooth > 0.8
        if spectral or timed or (len(columns) > 4 and smooth > 0.7):
            taken |= set(columns)
            found[stem] = Series(
                kind="spectrum" if spectral else "curve", columns=columns, positions=positions
            )
    return found
