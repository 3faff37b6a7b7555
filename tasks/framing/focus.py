"""Which period a question is about."""

import numpy as np
import pandas as pd

from phytoflow.store.arrays import Flags, Floats
from phytoflow.store.errors import InputError
from phytoflow.store.problems import Roles
from phytoflow.tasks.framing.columns import is_dated, periods_of
from phytoflow.tasks.framing.question import FORECAST, LAST, Mention, clauses, periods_named, says
from phytoflow.tasks.framing.roles import ahead
from phytoflow.tasks.framing.words import words

MOST = 0.8


def _named(mentions: list[Mention], known: Floats, name: str, question: str) -> float | None:
    wanted = [each for each in mentions if not each.is_limit]
    for each in wanted:
        # "Day 30" need not be a value of a column of weeks.
        in_its_units = known[0] > 1800 or set(words(each.text)) & set(words(name))
        if each.period not in known and in_its_units:
            fix = "Add its rows with the target left empty, or name a period that is there"
            raise InputError(
                "the question", f"it asks about {each.text}, which is not in {name}", fix
            )
    periods = {each.period for each in wanted if each.period in known}
    return max(periods, default=None) if len(periods) == 1 or says(question, FORECAST) else None


def find_focus(
    table: pd.DataFrame, roles: Roles, labelled: Flags, question: str
) -> tuple[float | None, float | None]:
    """That period, if there is one, and the last that the question allows before it."""
    periods, name = periods_of(table, roles.period), roles.period[0]
    known = np.unique(periods[~np.isnan(periods)])
    mentions = (
        periods_named(question, name, known, is_dated(table[name]))
        if len(roles.period) == 1
        else []
    )
    focus, empty = _named(mentions, known, name, question), (~labelled).sum()
    later = ahead(table, roles.period, labelled)
    if focus is not None and not (labelled | later)[periods == focus].any():
        # A gap in the past is no forecast.
        return None, None
    measured_once = bool(roles.unit) and len(np.unique(periods[labelled])) == 1
    if measured_once and not (later.any() and says(question, FORECAST)):
        focus = float(periods[labelled][0])
    elif later.sum() >= max(0.2 * empty, 1) and (focus is None or focus in periods[later]):
        focus = float(periods[later].max())
    elif focus is None and roles.unit:
        left_empty = (periods[~labelled] == known[-1]).sum() >= max(MOST * empty, 1)
        focus = float(known[-1]) if left_empty or says(clauses(question)[0], LAST) else None
    limits = [each.period - 1e-6 * each.exclusive for each in mentions if each.is_limit]
    before = [limit for limit in limits if focus is not None and known[0] <= limit < focus]
    return focus, max(before, default=None)
