"""Choose the split that matches how the model will be used.

The rows left empty are the best evidence of that, and the question's words come next.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from phytoflow.store.arrays import Flags
from phytoflow.store.errors import InputError
from phytoflow.store.problems import Roles, Split, Validation
from phytoflow.tasks.framing import question as asked
from phytoflow.tasks.framing.columns import (
    codes_of,
    distinct,
    is_dated,
    is_whole,
    period_label,
    periods_of,
)
from phytoflow.tasks.framing.geometry import gap, layered, points_of
from phytoflow.tasks.framing.question import says
from phytoflow.tasks.framing.roles import MAX_LABELS, ahead, label_columns
from phytoflow.tasks.framing.wide import UNIT
from phytoflow.tasks.framing.words import IDENTIFIER, PLANT, is_called

MIN_GROUPS = 2
MOST = 0.8


@dataclass(frozen=True)
class _Choice:
    split: Split
    reason: str
    group: tuple[str, ...] = ()


def _window(
    table: pd.DataFrame, roles: Roles, labelled: Flags, question: str
) -> tuple[float | None, float | None]:
    """The period that the question is about, and the last one that it allows."""
    periods, name = periods_of(table, roles.period), roles.period[0]
    known = np.unique(periods[~np.isnan(periods)])
    simple = len(roles.period) == 1
    mentions = asked.periods_named(question, name, periods, is_dated(table[name])) if simple else []
    wanted = [each for each in mentions if not each.is_limit]
    focus = max((each.period for each in wanted), default=None)
    if focus is not None and focus not in known:
        text = next(each.text for each in wanted if each.period == focus)
        fix = "Add its rows, or a column for it, with the target left empty"
        raise InputError("the question", f"it asks about {text}, which is not in {name}", fix)
    if len({each.period for each in wanted}) > 1 and not says(question, asked.FORECAST):
        focus = None
    empty_last = (periods[~labelled] == known[-1]).sum() >= max(MOST * (~labelled).sum(), 1)
    if (
        focus is None
        and roles.unit
        and (says(asked.clauses(question)[0], asked.LAST) or empty_last)
    ):
        focus = float(known[-1])
    limits = [each.period - 1e-6 * each.exclusive for each in mentions if each.is_limit]
    cutoff = max(limits, default=None)
    return focus, cutoff if focus is not None and cutoff is not None and cutoff < focus else None


def _unlabelled_groups(table: pd.DataFrame, roles: Roles, labelled: Flags) -> list[list[str]]:
    """The groupings in which the empty rows make up whole groups, more than chance would have it."""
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


def _chosen(roles: Roles, split: Split, group: list[str]) -> _Choice:
    lacking = {
        "time": not roles.period and "no column tells the time. Pass --split time:COL",
        "spatial": not roles.place
        and "no columns tell the place. Pass --column x=COL --column y=COL",
        "group": not group and "no column was named. Pass --split group:COL",
    }.get(split)
    if lacking:
        raise InputError("--split", *str(lacking).split(". "))
    return _Choice(split, "--split says so", tuple(group))


def choose_validation(
    table: pd.DataFrame,
    roles: Roles,
    labelled: Flags,
    question: str,
    split: Split | None,
    group: list[str],
    focus: float | None,
) -> Validation:
    """`table` is without the target and the series. A wide table brings its own `focus`."""
    periods, cutoff = periods_of(table, roles.period), None
    later = ahead(table, roles.period, labelled)
    if roles.period and focus is None:
        focus, cutoff = _window(table, roles, labelled, question)
    if (
        later.any()
        and later.sum() >= 0.2 * (~labelled).sum()
        and (focus is None or focus in periods[later])
    ):
        focus = float(periods[later].max())
    scope = periods == focus if focus is not None else np.ones(len(table), bool)
    unknown = not labelled[scope].any()
    found = (
        None
        if unknown
        else _without_forecast(
            table[scope].drop(columns=UNIT, errors="ignore"),
            _within(roles, focus),
            labelled[scope],
            question,
        )
    )
    earlier = np.unique(periods[labelled & (periods < (np.inf if focus is None else focus))])
    when = "" if focus is None else period_label(table, roles.period, focus)
    if split:
        inferred = list(found.group) if found and split == "group" else []
        choice = _chosen(roles, split, group or inferred)
    elif unknown:
        choice = _Choice("time", f"the rows to predict, up to {when}, come after all the others")
    elif found:
        choice = found
    elif (len(earlier) > (1 if roles.unit else 3) and says(question, asked.FORECAST)) or (
        len(earlier) and focus is not None and labelled[scope].mean() > 0.95
    ):
        choice = _Choice("time", f"the question looks ahead to {when or 'a later time'}")
    else:
        choice = _by_default(table[scope], _within(roles, focus), labelled[scope])
    horizon = 1
    if choice.split == "time":
        start = earlier.max(initial=-np.inf) if cutoff is None else cutoff
        count = len(np.unique(periods[labelled]))
        horizon = len(np.unique(periods[(periods > start) & (periods <= (focus or -np.inf))]))
        horizon = horizon or max(1, count // 8)
    elif unknown:
        focus = cutoff = None
    followed = bool(roles.unit) and (focus is not None or choice.split in ("time", "random"))
    return Validation(
        split=choice.split,
        reason=choice.reason,
        group=list(choice.group),
        focus=focus,
        cutoff=cutoff,
        horizon=horizon,
        history=followed and len(np.unique(periods[labelled])) > 1,
    )


def _within(roles: Roles, focus: float | None) -> Roles:
    """In one period, a unit has only one row."""
    return (
        roles
        if focus is None or roles.time
        else roles.model_copy(update={"unit": [], "period": []})
    )
