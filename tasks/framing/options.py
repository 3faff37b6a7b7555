"""The user's options, with each column name matched to the table's."""

from dataclasses import dataclass
from typing import cast, get_args

import pandas as pd

from phytoflow.store.errors import InputError
from phytoflow.store.problems import Split
from phytoflow.store.requests import DiscoverRequest, TableRole
from phytoflow.tasks.framing.target import find_target
from phytoflow.tasks.framing.words import find_column

SYNONYMS = {"temporal": "time", "space": "spatial", "grouped": "group"}


@dataclass(frozen=True)
class Options:
    column: str
    split: Split | None
    group: list[str]
    roles: dict[TableRole, list[str]]
    keep: list[str]
    withhold: list[str]

    @property
    def named(self) -> set[str]:
        """The columns that were given a role."""
        return {*self.group, *(name for names in self.roles.values() for name in names)}


def resolve(request: DiscoverRequest, table: pd.DataFrame) -> Options:
    def one(name: str, option: str) -> str:
        return find_column(name, table.columns, option)

    def several(text: str, option: str) -> list[str]:
        return [
            one(name, option) for name in ([text] if text.strip() in table else text.split("+"))
        ]

    kind, _, by = (request.split or "").partition(":")
    kind = SYNONYMS.get(kind.strip().lower(), kind.strip().lower())
    if request.split is not None and kind not in (("time", "group") if by else get_args(Split)):
        fix = "Use random, spatial, time, time:COL or group:COL"
        raise InputError("--split", f"'{request.split}' is not a split", fix)
    roles = {role: several(name, "--column") for role, name in request.columns.items()}
    if kind == "time" and by:
        roles["time"] = several(by, "--split")
    options = Options(
        column=one(request.target, "--target")
        if request.target
        else find_target(table, request.question),
        split=cast(Split, kind) if kind else None,
        group=several(by, "--split") if kind == "group" and by else [],
        roles=roles,
        keep=[one(name, "--keep") for name in request.keep],
        withhold=[one(name, "--withhold") for name in request.withhold],
    )
    if options.column in (*options.named, *options.withhold):
        cause = "it is the target, so it cannot be withheld or have another role"
        raise InputError(f"column {options.column}", cause, "Name another column")
    return options
