"""Part a metadata table into what it says of whole trays and what of their cells."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from phytoflow.store.errors import InputError, some
from phytoflow.tasks.readiness.roles import plain
from phytoflow.tasks.trays.grids import row_name

OF_A_VISIT = ("experiment", "round", "date", "time", "day", "view", "angle")
OF_A_CELL = ("plant", "genotype", "cell")


@dataclass(frozen=True)
class ListedCells:
    rows: pd.DataFrame
    """The cells' own columns, by their line in the table."""
    cells: "pd.Series[str]"
    """As the table spells them."""
    roles: dict[str, str]
    heads: "pd.Series[int]"
    """For each line, the line that stands for its tray, or its image."""
    head_of: dict[str, int]
    """The same for each image."""


def _cell_names(table: pd.DataFrame, roles: dict[str, str]) -> "pd.Series[str] | None":
    named = {plain(name): table[name] for name in table.columns}
    column = next((named[name] for name in ("column", "col", "range") if name in named), None)
    if "cell" in roles:
        return table[roles["cell"]]
    if "row" not in named or column is None:
        return named.get("position")
    letters = named["row"].map(lambda at: row_name(int(at) - 1) if at.isdigit() else at, "ignore")
    return pd.Series(letters + column, dtype="str")


def by_tray(
    table: pd.DataFrame, roles: dict[str, str], source: Path, *, of_whole_trays: bool
) -> tuple[pd.DataFrame, dict[str, str], ListedCells | None]:
    """A row for each tray or image, its roles with the tray as the plant, and the rest."""
    if not (key := roles.get("image") or roles.get("tray")):
        return table, roles, None
    table, keys = table.dropna(subset=key), [key]
    cells = None if of_whole_trays else _cell_names(table, roles)
    if "image" not in roles:
        repeats = table[[key]].assign(cell=cells).duplicated().any()
        keys += [roles[role] for role in OF_A_VISIT[: None if repeats else 1] if role in roles]
    groups = table.groupby(keys, dropna=False)
    own = [name for name in table.columns if name not in keys and groups[name].nunique().max() > 1]
    if cells is None and own:
        cause = f"the rows of one tray differ in {some(own, 3)}, and no column says in which cell"
        raise InputError(source, cause, "Add a column `cell`, or pass --column cell=NAME")
    if cells is not None:
        own = list(dict.fromkeys([*own, *(roles[role] for role in OF_A_CELL if role in roles)]))
    heads = table.index.to_series().groupby(groups.ngroup()).transform("first")
    trays = table.drop(columns=own).groupby(heads).first()
    kept = {role: name for role, name in roles.items() if name not in own}
    kept |= {"plant": kept["tray"]} if "tray" in kept else {}
    if cells is None:
        return trays, kept, None
    # Any other column that differs within a tray, such as a day of sowing, is the user's own.
    of_cells = {
        role: name
        for role, name in roles.items()
        if name in own and role in (*OF_A_CELL, "treatment")
    }
    return trays, kept, ListedCells(table[own], cells, of_cells, heads, {})
