"""Read a data table, and make each column numbers, dates or categories."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from phytoflow.store.arrays import Column
from phytoflow.store.errors import InputError
from phytoflow.store.requests import DateOrder
from phytoflow.tasks.framing.columns import is_category
from phytoflow.tasks.framing.margins import margin_lines
from phytoflow.tasks.framing.words import LABEL, is_called
from phytoflow.tasks.readiness.dates import is_date, parse_dates
from phytoflow.tasks.readiness.tables import read_table

NO_NUMBER = r"(?i)[-–—?*]+|na|n\.?[ad]\.?|none|null|missing|#\w+(/0)?[!?]"
SENTINELS = (-99, -999, -9999)
MOSTLY = 0.9
MARGINS = "margins"
"""The key in a frame's `attrs` for the lines that were not data."""


def read_cells(path: Path, names: Collection[str]) -> pd.DataFrame:
    if path.suffix.lower() not in (".parquet", ".pq"):
        # A number may name a column, but is likelier to be a value.
        known = {name.strip().casefold() for name in names if not name.strip().isdigit()}
        cells = read_table(path, lambda cell: cell.casefold() in known)
        cells = cells.drop(index=(margins := margin_lines(cells)))
        cells.attrs[MARGINS] = margins
        return cells
    try:
        table = pd.read_parquet(path)
    except (OSError, pa.ArrowException) as error:
        raise InputError(path, f"it cannot be read ({error})", "Check the path and file") from error
    table = table.reset_index(drop=not any(table.index.names))
    table.index += 2
    return table.rename(columns=lambda name: " ".join(str(name).split()).strip("'\" "))


def _dates(column: Column, order: DateOrder | None, path: str | Path) -> Column | None:
    first = str(next(iter(column.dropna()), ""))
    # A number such as 45123 or 20240201 is a date only under a name that says so.
    is_number = re.fullmatch(r"[-+]?[\d.]+([eE][-+]?\d+)?", first) and first.count(".") < 2
    if not re.search(r"\d", first) or (is_number and not is_called(str(column.name), {"date"})):
        return None
    if not all(map(is_date, column.dropna().drop_duplicates().head(20))):
        return None
    with suppress(ValueError):
        return pd.to_datetime(column, format="ISO8601").dt.tz_localize(None)
    return parse_dates(column, order, f"{path}, column {column.name}")


def _numbers(column: Column, path: str | Path) -> Column | None:
    """None for a column of labels. One that is numbers but for a few cells is an error."""
    cells = column.mask(column.str.fullmatch(NO_NUMBER)).str.replace("−", "-").str.rstrip("% ")
    numbers, filled = pd.to_numeric(cells, errors="coerce"), cells.dropna()
    odd = filled[numbers[filled.index].isna()]
    if odd.empty:
        return numbers
    grouped = odd.str.fullmatch(r"[-+]?\d{1,3}([,.' ]\d{3})+([.,]\d+)?|[-+]?\d+,\d+")
    strays = len(odd) <= (1 - MOSTLY) * len(filled) and numbers.nunique() > odd.nunique()
    if is_called(str(column.name), LABEL) or not (grouped.all() or strays):
        return None
    cause = f"column {column.name} holds numbers, but line {odd.index[0]} has '{odd.iloc[0]}'"
    fix = "Use one decimal mark and no thousands mark" if grouped.all() else "Correct or empty it"
    raise InputError(path, cause, f"{fix}, or pass --withhold '{column.name}'")


def _categories(column: Column) -> Column:
    """`Pos` and `pos` are one label, spelt the commoner way; `Aa` and `aa` are two."""
    spellings: dict[str, str] = {}
    merged = {
        label: spellings.setdefault(label.casefold() if len(label) > 2 else label, label)
        for label in map(str, column.value_counts().index)
    }
    return column.map(merged).astype("category")


def _from_text(column: Column, order: DateOrder | None, path: str | Path) -> Column:
    name = str(column.name)
    if not is_called(name, LABEL | {"date"}):
        # The usual case, which must be quick for 20,000 columns.
        with suppress(pa.ArrowInvalid):
            return pd.Series(
                np.asarray(pc.cast(pa.array(column.array), pa.float64())), column.index
            )
    if (dates := _dates(column, order, path)) is not None:
        return dates
    is_code = is_called(name, LABEL) and column.str.match(r"0\d").any()
    numbers = None if is_code else _numbers(column, path)
    return _categories(column) if numbers is None else numbers


def _typed(column: Column, order: DateOrder | None, path: str | Path) -> Column:
    if column.dtype.kind not in "iufM":
        column = _from_text(column if column.dtype == "str" else column.astype("str"), order, path)
    if column.dtype.kind not in "iuf":
        return column.dt.tz_localize(None) if column.dtype.kind == "M" else column
    values = column.to_numpy(float, na_value=np.nan)
    absent = np.isin(values, SENTINELS)
    absent = np.isinf(values) | (absent & (not (values[~absent] < 0).any()))
    return pd.Series(np.where(absent, np.nan, values), column.index)


def read_data(
    path: Path, order: DateOrder | None, named: Collection[str], as_text: Collection[str] = ()
) -> pd.DataFrame:
    """Rows are numbered from 0, without the empty ones. The `named` columns find the header."""
    table = read_cells(path, named)
    plain = {name.strip().casefold() for name in as_text}
    typed = {
        name: _categories(column.astype("str"))
        if str(name).casefold() in plain
        else _typed(column, order, path)
        for name, column in table.items()
    }
    data = pd.DataFrame(typed).reset_index(drop=True)
    data.attrs = table.attrs
    return data


def like(new: pd.DataFrame, known: pd.DataFrame, source: str | Path) -> pd.DataFrame:
    """The columns of `known`, each of its type, whatever the new cells alone would suggest."""
    columns = {}
    for name, old in known.items():
        cells = new[name] if name in new else pd.Series(np.nan, new.index, name=name)
        if cells.isna().all():
            typed = old.iloc[:0].reindex(range(len(new))).set_axis(new.index)
        elif is_category(old):
            texts = (
                cells.astype("str")
                .str.strip()
                .str.removesuffix(".0" if cells.dtype.kind == "f" else "")
            )
            spelt = {label.casefold(): label for label in old.cat.categories if len(label) > 2}
            typed = texts.str.casefold().map(spelt).astype("str").fillna(texts)
        elif (typed := _typed(cells, None, source)).dtype.kind != old.dtype.kind:
            kind = "dates" if old.dtype.kind == "M" else "numbers"
            raise InputError(
                source, f"column {name} held {kind} in training, and does not here", "Correct it"
            )
        columns[name] = typed
    return pd.DataFrame(columns).reset_index(drop=True)
