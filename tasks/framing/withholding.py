"""Apply the leakage guards, and say what each column may be used for."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from phytoflow.store.arrays import Column, Flags, Integers
from phytoflow.store.errors import some
from phytoflow.store.problems import Outcome, Roles, Validation
from phytoflow.tasks.framing import leaks
from phytoflow.tasks.framing.columns import codes_of, periods_of
from phytoflow.tasks.framing.question import clauses, says
from phytoflow.tasks.framing.restatements import find_restatements
from phytoflow.tasks.framing.roles import label_columns
from phytoflow.tasks.framing.summaries import over_time, within_groups
from phytoflow.tasks.framing.wide import PERIOD, UNIT
from phytoflow.tasks.framing.words import DISEASE, words
from phytoflow.tasks.modelling.outcomes import as_values

SAMPLE = 5000
MAX_PERIODS = 200
OUTCOME_WORDS = (
    rf"{DISEASE}|sympt|^sev|severity|incidence|lesion|damage|score|rating|yield|harvest|pcr|elisa"
)
SAME_PERIOD = "it is an outcome of the target's own period; its earlier values are used"


@dataclass
class Verdicts:
    withheld: dict[str, str] = field(default_factory=dict)
    past_only: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Guard:
    table: pd.DataFrame
    """Long, and without the target and the series."""
    target: Column
    outcome: Outcome
    roles: Roles
    validation: Validation
    question: str
    course: pd.DataFrame | None
    """A wide table's target, with a row for each unit and a column for each period."""

    @property
    def _scope(self) -> Flags:
        focus = self.validation.focus
        everything = np.ones(len(self.table), bool)
        return everything if focus is None else periods_of(self.table, self.roles.period) == focus

    def _is_asked_for(self, name: str) -> bool:
        stem = name.replace(PERIOD, "").strip("_. -")
        return len(stem) > 2 and says(clauses(self.question)[1], rf"\b{re.escape(stem)}\b")

    def _same_period(self, asked: Flags) -> tuple[list[str], list[str]]:
        """The measurements of the target's period that are withheld, and those that are trusted."""
        validation = self.validation
        if validation.split != "time" and validation.cutoff is None:
            return [], []
        measured = leaks.measured_each_period(self.table, self.roles, self._scope)
        if asked.sum() < self._scope.sum() / 2 or validation.cutoff is not None:
            return measured, []
        # What the user filled in for the rows to predict is known in time, unless it is an outcome.
        own = {word for word in words(str(self.target.name)) if len(word) > 2}
        outcomes = [
            name
            for name in measured
            if (says(name, OUTCOME_WORDS) or own & set(words(name)))
            and not self._is_asked_for(name)
        ]
        return outcomes, [name for name in measured if name not in outcomes]

    def _computed(self, examined: list[str], rows: Integers) -> dict[str, str]:
        table, roles = self.table, self.roles
        cased = self.target.dtype.kind != "f" and len(self.outcome.classes) == 2
        if self.target.dtype.kind != "f" and not cased:
            return {}
        target, numbers = (
            pd.Series(as_values(self.target, self.outcome)),
            table[examined].select_dtypes(float),
        )
        labels = table[list(dict.fromkeys([*roles.period, *label_columns(table)]))]
        found = dict(within_groups(numbers.iloc[rows], labels.iloc[rows], target.iloc[rows]))
        if roles.unit:
            units = table[UNIT].to_numpy() if UNIT in table else codes_of(table, roles.unit)
            by_unit, clock = (
                numbers.groupby(units),
                periods_of(table, [roles.time] if roles.time else roles.period),
            )
            fixed = by_unit.first().loc[:, by_unit.nunique().max() == 1]
            if not fixed.empty and len(np.unique(clock)) <= MAX_PERIODS:
                course = (
                    target.groupby([units, clock]).mean().unstack()
                    if self.course is None
                    else self.course
                )
                found |= over_time(fixed, course.reindex(fixed.index))
        return found

    def judge(self, own_rows: pd.DataFrame, keep: set[str]) -> Verdicts:
        """`own_rows` are the same columns as the user has them, in the file's order."""
        table, roles, validation = self.table, self.roles, self.validation
        labelled = self.target.notna().to_numpy()
        asked, learned = (
            self._scope & ~labelled,
            labelled & (self._scope | (validation.split == "time")),
        )
        useless = dict(leaks.names_of_groups(table, roles, validation)) | dict(
            leaks.identifiers(own_rows, roles)
        )
        unknown = leaks.unknown_in_use(table, labelled, asked)
        late, trusted = dict.fromkeys(unknown, "it is empty in the rows to predict"), list[str]()
        if validation.looks_back:
            outcomes, trusted = self._same_period(asked)
            late = dict.fromkeys(unknown + outcomes, SAME_PERIOD)
        exempt = {
            *useless,
            *late,
            *keep,
            *roles.period,
            *roles.place,
            *roles.site,
            roles.time,
            UNIT,
        }
        examined = [
            name for name in table.columns if name not in exempt and not self._is_asked_for(name)
        ]
        rows = np.flatnonzero(learned)[:: 1 + learned.sum() // SAMPLE]
        by_class = bool(self.outcome.classes) and not self.outcome.presence
        restated, suspects = find_restatements(
            table.iloc[rows][examined], self.target.iloc[rows], by_class
        )
        useless |= self._computed([name for name in examined if name not in restated], rows)
        withheld = {
            name: why for name, why in (late | restated | useless).items() if name not in keep
        }
        about_disease = says(self.question, DISEASE) and not validation.looks_back
        doubts = {
            "may be scored along with the target": [
                name for name in examined if about_disease and says(name, OUTCOME_WORDS)
            ],
            "follows the target very closely": suspects,
            "is from the target's period, and is used as the rows to predict have it": trusted,
        }
        return Verdicts(
            withheld,
            [name for name in withheld if validation.looks_back and name not in useless],
            [
                f"{some(open_)} {doubt}. If it is not known beforehand, pass --withhold."
                for doubt, names in doubts.items()
                if (open_ := [name for name in names if name not in withheld and name not in keep])
            ],
        )
