"""Choose the split that matches how the model will be used.

The rows left empty are the best evidence of that, and the question's words come next.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from phytoflow.store.arrays import Column, Flags
from phytoflow.store.errors import InputError
from phytoflow.store.problems import Roles, Split, Validation
from phytoflow.tasks.framing import question as asked
from phytoflow.tasks.framing.columns import (
    codes_of,
    determines,
    distinct,
    is_whole,
    period_label,
    periods_of,
)
from phytoflow.tasks.framing.focus import find_focus
from phytoflow.tasks.framing.geometry import gap, layered, points_of
from phytoflow.tasks.framing.options import Options
from phytoflow.tasks.framing.question import says
from phytoflow.tasks.framing.roles import MAX_LABELS, label_columns
from phytoflow.tasks.framing.wide import UNIT
from phytoflow.tasks.framing.words import IDENTIFIER, PLANT, is_called

MIN_GROUPS = 2


@dataclass(frozen=True)
class _Choice:
    split: Split
    reason: str
    group: tuple[str, ...] = ()


def _unlabelled_groups(table: pd.DataFrame, roles: Roles, labelled: Flags) -> list[list[str]]:
    """The groupings in which the empty rows make up whole groups, beyond chance."""
    labels = [name for name in label_columns(table) if name not in roles.place]
    counters = [
        name for name in table.columns if name not in labels + roles.place and is_whole(table[name])
    ]

    def whole_groups(key: list[str]) -> bool:
        codes = codes_of(table, key)
        sizes = np.bincount(codes[labelled], minlength=codes.max() + 1)
        unseen, alone = (sizes[codes[~labelled]] == 0).mean(), (sizes[codes[labelled]] == 1).mean()
        return bool(unseen - alone >= 0.5 and (sizes > 0).sum() >= MIN_GROUPS)

    if (~labelled).sum() < 5:
        return []
    singles = [[name] for name in labels + counters[:30]]
    several = [*map(list, combinations(labels[:MAX_LABELS], 2)), *filter(None, [roles.unit])]
    found = list(filter(whole_groups, singles)) or list(filter(whole_groups, several))
    return sorted(found, key=lambda key: distinct(table, key))


def _unlabelled_patches(table: pd.DataFrame, roles: Roles, labelled: Flags) -> bool:
    if not roles.place or (~labelled).sum() < 5:
        return False
    points = layered(points_of(table, roles.place), codes_of(table, roles.site))
    share = min(0.5, (~labelled).mean())
    known = np.unique(points[labelled], axis=0)
    drawn = np.random.default_rng(0).permutation(len(known)) < max(1, share * len(known))
    return len(known) > 1 and gap(points[~labelled], known) > 1.3 * gap(known[drawn], known[~drawn])


def _named_groups(table: pd.DataFrame, roles: Roles, question: str) -> list[list[str]]:
    names = [*label_columns(table), *roles.period[:1]]
    found = []
    for word in asked.novel_words(question):
        found += [[name] for name in asked.columns_for(word, names)]
        if word in PLANT and roles.unit:
            found.append(roles.unit)
    return found


def _without_forecast(
    table: pd.DataFrame, roles: Roles, labelled: Flags, question: str
) -> _Choice | None:
    """None where nothing points to any split."""
    empty, named = _unlabelled_groups(table, roles, labelled), _named_groups(table, roles, question)
    both = [key for key in named if key in empty]
    if not both and not (empty and roles.site) and _unlabelled_patches(table, roles, labelled):
        return _Choice("spatial", "the rows to predict lie in patches of their own")
    if empty:
        key = (both or empty)[0]
        return _Choice("group", f"the rows to predict have a new {' and '.join(key)}", tuple(key))
    if named and distinct(table[labelled], named[0]) >= MIN_GROUPS:
        return _Choice(
            "group", f"the question is about a new {' and '.join(named[0])}", tuple(named[0])
        )
    if roles.place and says(question, asked.SPATIAL) and not says(question, asked.FORECAST):
        return _Choice("spatial", "the question is about places that were not sampled")
    return None


def _by_default(table: pd.DataFrame, roles: Roles, labelled: Flags) -> _Choice:
    if (~labelled).mean() >= 0.05:
        return _Choice("random", "the rows to predict are scattered among the others")
    if roles.place:
        return _Choice("spatial", "neighbouring rows are alike, and would give each other away")
    repeated = [name for name in label_columns(table) if is_called(name, PLANT | IDENTIFIER)]
    for key in [roles.unit, *([name] for name in repeated)]:
        if key and 10 <= distinct(table, key) < len(table) / 1.5:
            reason = f"rows of one {' and '.join(key)} would give each other away"
            return _Choice("group", reason, tuple(key))
    return _Choice("random", "nothing ties the rows together")


def _chosen(roles: Roles, split: Split, group: Sequence[str]) -> _Choice:
    if split == "time" and not roles.period:
        raise InputError("--split", "no column tells the time", "Pass --split time:COL")
    if split == "spatial" and not roles.place:
        raise InputError("--split", "no columns tell the place", "Pass --column x=COL and y=COL")
    if split == "group" and not group:
        raise InputError("--split", "no column was named", "Pass --split group:COL")
    return _Choice(split, "--split says so", tuple(group) if split == "group" else ())


def _choose(
    table: pd.DataFrame,
    roles: Roles,
    labelled: Flags,
    question: str,
    options: Options,
    focus: float | None,
) -> _Choice:
    periods = periods_of(table, roles.period)
    scope = np.ones(len(table), bool) if focus is None else periods == focus
    when = "a later time" if focus is None else period_label(table, roles.period, focus)
    # In one period, a unit has only one row.
    alone: dict[str, list[str]] = {} if focus is None or roles.time else {"unit": [], "period": []}
    within = (
        table[scope].drop(columns=UNIT, errors="ignore"),
        roles.model_copy(update=alone),
        labelled[scope],
    )
    if not labelled[scope].any():
        found: _Choice | None = _Choice(
            "time", f"the rows to predict, up to {when}, come after all the others"
        )
    else:
        found = _without_forecast(*within, question)
    if options.split:
        return _chosen(roles, options.split, options.group or (found.group if found else ()))
    earlier = len(np.unique(periods[labelled & (periods < (np.inf if focus is None else focus))]))
    foretells = earlier > (1 if roles.unit or focus else 3) and says(question, asked.FORECAST)
    if not found and (
        foretells or (earlier and focus is not None and labelled[scope].mean() > 0.95)
    ):
        return _Choice("time", f"the question looks ahead to {when}")
    return found or _by_default(*within)


def _is_fixed(table: pd.DataFrame, target: Column, unit: list[str]) -> bool:
    """Whether a unit has one outcome, such as its final yield, written on each of its rows."""
    rows = table[unit].assign(**{"{target}": target}).dropna()
    return (
        bool(unit) and len(rows) > 1.5 * distinct(rows, unit) and determines(rows, unit, "{target}")
    )


def _by_replicates(table: pd.DataFrame, target: Column) -> _Choice | None:
    """Several scans of one leaf share its one laboratory value."""
    counters = [name for name in table.columns[:MAX_LABELS] if is_whole(table[name])]
    for name in dict.fromkeys(label_columns(table) + counters):
        if table[name].nunique() >= max(10, target.nunique()) and _is_fixed(table, target, [name]):
            return _Choice("group", f"the rows of one {name} share one outcome", (name,))
    return None


def choose_validation(
    table: pd.DataFrame,
    target: Column,
    roles: Roles,
    question: str,
    options: Options,
    focus: float | None,
) -> Validation:
    """`table` is without the target and the series. A wide table brings its own `focus`."""
    periods, labelled, cutoff = periods_of(table, roles.period), target.notna().to_numpy(), None
    fixed = focus is None and _is_fixed(table, target, roles.unit)
    if roles.period and focus is None and not fixed:
        focus, cutoff = find_focus(table, roles, labelled, question)
    choice = _choose(table, roles, labelled, question, options, focus)
    if fixed and not options.split and choice.split in ("time", "random"):
        choice = _Choice("group", "each unit has one outcome, on all its rows", tuple(roles.unit))
    elif choice.split == "random" and not options.split and labelled.mean() > 0.95:
        choice = _by_replicates(table, target) or choice
    known, horizon = np.unique(periods[labelled]), 1
    if choice.split == "time" and focus is None:
        horizon = max(1, len(known) // 8)
    elif choice.split == "time" and focus is not None:
        start = known[known < focus].max(initial=-np.inf) if cutoff is None else cutoff
        horizon = len(np.unique(periods[(periods > start) & (periods <= focus)]))
    elif focus not in known:
        focus = cutoff = None
    if choice.split != "time" and focus is not None:
        history = bool((periods < focus).any())
    else:
        history = choice.split in ("time", "random") and len(known) > 1 and not fixed
    return Validation(
        split=choice.split,
        reason=choice.reason,
        group=list(choice.group),
        focus=focus,
        cutoff=cutoff,
        horizon=horizon,
        history=history and bool(roles.unit),
    )
