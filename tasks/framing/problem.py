"""Put the framing together."""

import re
from functools import lru_cache
from typing import cast, get_args

import numpy as np
import pandas as pd

from phytoflow.store.errors import InputError, some
from phytoflow.store.hashing import digest_of_file
from phytoflow.store.problems import Problem, Roles, Split, Validation
from phytoflow.store.requests import DiscoverRequest
from phytoflow.tasks.framing import leaks
from phytoflow.tasks.framing.columns import period_label, periods_of
from phytoflow.tasks.framing.question import (
    ALARM,
    MISS,
    clauses,
    says,
    stated_miss_cost,
    stated_tests,
)
from phytoflow.tasks.framing.restatements import find_restatements
from phytoflow.tasks.framing.roles import find_roles
from phytoflow.tasks.framing.series import find_series
from phytoflow.tasks.framing.target import find_target, read_outcome
from phytoflow.tasks.framing.typed_table import read_data
from phytoflow.tasks.framing.validation import choose_validation
from phytoflow.tasks.framing.wide import UNIT, by_period, lengthen
from phytoflow.tasks.framing.words import find_column

SAMPLE = 5000
SYNONYMS = {"temporal": "time", "space": "spatial", "grouped": "group"}


def read_request(request: DiscoverRequest) -> pd.DataFrame:
    named = [*filter(None, [request.target]), *request.columns.values()]
    return read_data(request.table, request.date_order, named, request.withhold)


def _columns(text: str, table: pd.DataFrame, option: str) -> list[str]:
    """One name, or several joined by +."""
    names = [text] if text.strip() in table else text.split("+")
    return [find_column(name, table.columns, option) for name in names]


def _split(request: DiscoverRequest, table: pd.DataFrame) -> tuple[Split | None, list[str]]:
    if request.split is None:
        return None, []
    kind, _, column = request.split.partition(":")
    kind = SYNONYMS.get(kind.strip().lower(), kind.strip().lower())
    if kind not in get_args(Split) or (column and kind in ("random", "spatial")):
        fix = "Use random, spatial, time, time:COL or group:COL"
        raise InputError("--split", f"'{request.split}' is not a split", fix)
    return cast(Split, kind), _columns(column, table, "--split") if column else []


def _guard(
    table: pd.DataFrame,
    own_rows: pd.DataFrame,
    target: pd.Series,
    roles: Roles,
    validation: Validation,
    by_class: bool,
    trusted: set[str],
) -> tuple[dict[str, str], list[str], list[str]]:
    """The withheld columns with reasons, those that count only from the past, and the suspects."""
    periods, labelled = periods_of(table, roles.period), target.notna().to_numpy()
    focus, forecast = validation.focus, validation.split == "time"
    scope = np.ones(len(table), bool) if focus is None else periods == focus
    learned = labelled if forecast else labelled & scope
    asked = scope & ~labelled
    withheld = dict(leaks.names_of_groups(table, roles, validation)) | dict(
        leaks.identifiers(own_rows, roles)
    )
    unknown = leaks.unknown_in_use(table, labelled, asked)
    past_only = []
    if validation.history and (forecast or focus is not None):
        # What the user filled in for the rows to predict is known in time, by that very fact.
        foretold = asked.mean() > 0.5 * scope.mean() and validation.cutoff is None
        looks_ahead = forecast or validation.cutoff is not None
        outcomes = (
            leaks.measured_each_period(table, roles, scope) if looks_ahead and not foretold else []
        )
        past_only = [
            name for name in table.columns if name in unknown + outcomes and name not in withheld
        ]
    withheld |= {
        name: "it is empty in the rows to predict"
        for name in unknown
        if name not in past_only and name not in withheld
    }
    exempt = {
        *withheld,
        *past_only,
        *trusted,
        *roles.period,
        *roles.place,
        *roles.site,
        roles.time,
        UNIT,
    }
    rows = np.flatnonzero(learned)[:: 1 + learned.sum() // SAMPLE]
    examined = table.iloc[rows][[name for name in table.columns if name not in exempt]]
    restated, suspects = find_restatements(examined, target.iloc[rows], by_class)
    if validation.history and (forecast or focus is not None):
        past_only += list(restated)
    return withheld | restated, past_only, suspects


def frame(table: pd.DataFrame, request: DiscoverRequest) -> Problem:
    question = request.question
    column = (
        find_column(request.target, table.columns, "--target")
        if request.target
        else find_target(table, question)
    )
    keep = {find_column(name, table.columns, "--keep") for name in request.keep}
    withheld = {
        find_column(name, table.columns, "--withhold"): "--withhold says so"
        for name in request.withhold
    }
    if column in withheld:
        raise InputError("--withhold", f"{column} is the target", "Leave it out")
    split, split_columns = _split(request, table)
    given = {role: _columns(name, table, "--column") for role, name in request.columns.items()}
    if split == "time" and split_columns:
        given["time"] = split_columns
    named = {*split_columns, *(name for names in given.values() for name in names)}
    if column in named:
        raise InputError(
            f"column {column}", "it is the target, and can have no other role", "Name another"
        )

    wide = by_period([name for name in table.columns if name not in withheld], column)
    for name, (_, period) in wide.items():
        if period > wide[column][1] and name not in keep:
            withheld[name] = f"it is from after {column}"
    wide = {
        name: at for name, at in wide.items() if name not in withheld and at[1] <= wide[column][1]
    }
    earlier = [
        name
        for name, at in wide.items()
        if at[0] == wide[column][0] and name != column and table[name].count()
    ]
    if not table[column].count() and len(earlier) < 2:
        cause = "it is empty, and there are not two earlier periods of it to learn from"
        raise InputError(f"column {column}", cause, "Fill in some rows, or choose another --target")
    wide = wide if earlier else {}
    target = wide[column][0] if wide else column
    long = lengthen(
        table.drop(columns=[name for name in withheld if name not in named]), wide, column
    )
    outcome = read_outcome(long[target], column, request.metric, question)

    series = find_series(long.drop(columns=[target, *named]))
    in_series = {name for each in series.values() for name in each.columns}
    plain = long[
        [name for name in long.columns if name != target and name not in in_series]
    ].reset_index(drop=True)
    labelled = long[target].notna().to_numpy()
    roles = find_roles(plain, labelled, given)
    validation = choose_validation(
        plain,
        roles,
        labelled,
        question,
        split,
        split_columns if split == "group" else [],
        wide[column][1] if wide else None,
    )

    sources = clauses(question)[1]
    variables = {wide[name][0] if name in wide else name for name in keep}
    trusted = variables | {
        name for name in plain.columns if len(name) > 2 and says(sources, rf"\b{re.escape(name)}\b")
    }
    own_rows = table[[name for name in plain.columns if name in table]]
    by_class = bool(outcome.classes) and not outcome.presence
    guarded, past_only, suspects = _guard(
        plain, own_rows, long[target].reset_index(drop=True), roles, validation, by_class, trusted
    )
    past_only = [name for name in past_only if name not in variables]
    guarded = {name: why for name, why in guarded.items() if name not in variables and name != UNIT}
    current = {variable: name for name, (variable, at) in wide.items() if at == wide[column][1]}
    same_period = "it is measured along with the target; its earlier values are used"
    for name, reason in (dict.fromkeys(past_only, same_period) | guarded).items():
        if current.get(name, name) in table:
            withheld.setdefault(current.get(name, name), reason)
    hidden = {target, UNIT, *withheld, *guarded, *past_only}
    predictors = [name for name in long.columns if name not in hidden]
    if not predictors and not validation.history and not roles.place:
        cause = f"no column is left to predict from (withheld: {some(withheld) or 'none'})"
        raise InputError(request.table, cause, "Add predictors, or bring one back with --keep")

    miss_cost = request.miss_cost or stated_miss_cost(question)
    notes = [
        f"{name} follows the target very closely. If it is not known beforehand, pass --withhold."
        for name in suspects[:3]
    ]
    if miss_cost and not outcome.yes_no:
        notes.append("The cost of a miss was not used, since the target is not yes or no.")
    elif not miss_cost and says(question, rf"{MISS}.*{ALARM}|{ALARM}.*{MISS}"):
        notes.append(
            "The question weighs misses against false alarms, but no ratio was understood. Pass --miss-cost."
        )
    if validation.cutoff is not None:
        last = period_label(long, roles.period, validation.cutoff)
        notes.append(f"Rows from after {last} were not used, but for the target itself.")
    return Problem(
        question=question,
        column=column,
        target=target,
        wide=wide,
        outcome=outcome,
        roles=roles,
        validation=validation,
        predictors=predictors,
        past_only=past_only,
        series=series,
        withheld=withheld,
        notes=notes,
        miss_cost=miss_cost if outcome.yes_no else None,
        tests=request.tests or stated_tests(question),
    )


@lru_cache(maxsize=1)
def _framed(request_json: str, digest: str) -> tuple[pd.DataFrame, Problem, str]:
    request = DiscoverRequest.model_validate_json(request_json)
    table = read_request(request)
    return table, frame(table, request), digest


def preview(request: DiscoverRequest) -> tuple[pd.DataFrame, Problem, str]:
    """The table, the problem and the file's checksum. A front door and its flow read it only once."""
    try:
        return _framed(request.model_dump_json(), digest_of_file(request.table))
    except OSError as error:
        raise InputError(request.table, str(error.strerror), "Check the path") from error
