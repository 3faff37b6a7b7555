"""Which column the question is about, and what kind of outcome it holds."""

import re

import pandas as pd

from phytoflow.store.arrays import Column
from phytoflow.store.errors import InputError, some
from phytoflow.store.problems import Outcome
from phytoflow.store.requests import Metric
from phytoflow.tasks.framing.columns import is_category, is_dated, is_whole
from phytoflow.tasks.framing.question import clauses, says
from phytoflow.tasks.framing.wide import period_in
from phytoflow.tasks.framing.words import DISEASE, LABEL, TIME, is_called, words

SETTING = frozenset("which new unseen untested each every per across in at for on by".split())
"""After these words a noun says where or for whom, not what."""
FILLER = frozenset("the a an of and to is be will i t n s in at for on by per".split())
NEGATIVE = r"(?i)no?|f(alse)?|neg\w*|-|healthy|absent|none|control|alive|(non|not|un|a)\W?\w+ed"
CLASS_METRICS = ("auc", "accuracy", "f1")
MIN_LABELLED = 20
MAX_GRADES = 12
MAX_CLASSES = 100
SOME_EMPTY = 0.05


def _mention(name: str, asked: tuple[str, ...]) -> tuple[float, int]:
    """How much of the name is in the question, and in how many words."""
    own = [word for word in words(name) if word not in FILLER]
    found = [word for word in own if word in asked and (not word.isdigit() or period_in(name))]
    if is_called(name, LABEL | TIME):
        settings = {
            word for at, word in enumerate(asked) if SETTING & set(asked[max(at - 3, 0) : at])
        }
        found = [
            word
            for word in found
            if (word not in settings and asked[-1:] != (word,)) or len(asked) < 4
        ]
    telling = [word for word in found if len(word) > 1 or len(own) == 1]
    return (
        (len(telling) / len([w for w in own if len(w) > 1] or own), len(telling))
        if telling
        else (0, 0)
    )


def find_target(table: pd.DataFrame, question: str) -> str:
    wanted = clauses(question)[0]
    names = [
        name for name in table.columns if not is_dated(table[name]) and table[name].nunique() != 1
    ]
    quoted = [name for name in names if re.search(rf"[\"'`“]{re.escape(name)}[\"'`”]", wanted)]
    scores = {name: _mention(name, words(wanted)) for name in names}
    best = max(scores.values(), default=(0, 0))
    named = quoted or [name for name in names if best[1] and scores[name] >= best]
    if best[0] < 1 and not quoted:
        named = [name for name in names if best[1] and scores[name][1] == best[1]]
    empty = table[names].isna().mean()
    with_gaps = [name for name in names if empty[name] >= SOME_EMPTY]
    periods = {name: found for name in named if (found := period_in(name))}
    if named and len(periods) == len(named) and len({each[0] for each in periods.values()}) == 1:
        return max(periods, key=periods.__getitem__)
    # Half a name is too little to go by when another column is waiting to be filled.
    sure = named if quoted or best[0] == 1 or not with_gaps else []
    for candidates in (sure, [name for name in named if name in with_gaps]):
        if len(candidates) == 1:
            return candidates[0]
    if not named and len(with_gaps) == 1:
        return with_gaps[0]
    likely = list(dict.fromkeys(named + with_gaps)) if named else with_gaps + names[::-1]
    cause = (
        f"the question does not single out a column; it could be {some(dict.fromkeys(likely), 12)}"
    )
    raise InputError("the target", cause, "Name it with --target")


def _negative_first(values: Column, question: str) -> list[str]:
    """The case is the class that does not say no, or that the question names, or the rarer."""
    counts = values.value_counts()

    def case_like(label: str) -> tuple[bool, bool, bool, int]:
        named = set(words(label)) <= set(words(question))
        return not re.fullmatch(NEGATIVE, label), says(label, DISEASE), named, -counts[label]

    return sorted(map(str, counts.index[counts > 0]), key=case_like)


def read_outcome(column: Column, name: str, metric: Metric | None, question: str) -> Outcome:
    values = column.dropna()
    levels = sorted(values.unique())

    def refuse(cause: str, fix: str = "Choose another --target") -> InputError:
        return InputError(f"column {name}", cause, fix)

    if len(values) < MIN_LABELLED:
        cause = f"{len(values)} rows have a value to learn from, and at least {MIN_LABELLED} must"
        raise refuse(cause, "Fill in more rows, or choose another --target")
    if len(levels) < 2 or is_dated(column):
        raise refuse("it holds dates" if is_dated(column) else "all its values are the same")
    if is_category(column):
        if len(levels) > min(MAX_CLASSES, len(values) / 3):
            raise refuse(f"its {len(levels)} labels are too many to be classes: {some(levels, 3)}")
        if metric and metric not in CLASS_METRICS:
            raise refuse(f"it holds labels, which {metric} cannot score", "Use auc, accuracy or f1")
        classes = _negative_first(values, question) if len(levels) == 2 else levels
        metric = metric or ("auc" if len(levels) == 2 else "f1")
        return Outcome(kind="class", metric=metric, numeric=False, classes=classes)
    zeros = levels[0] == 0 and len(levels) > 2 and (values == 0).mean() >= 0.1
    coded = is_whole(values) and (
        is_called(name, {"class", "type", "category", "group", "label", "species", "variety"})
        or says(question, r"\b(classif|identif)")
    )
    if metric is None:
        asks_whether = says(question, r"\b(which|whether)\b") and says(question, DISEASE)
        yes_no = len(levels) == 2 or (zeros and asks_whether)
        metric = "auc" if yes_no else "f1" if coded and len(levels) <= MAX_GRADES else "r2"
    as_class = metric in CLASS_METRICS
    graded = len(levels) <= (MAX_CLASSES if as_class and is_whole(values) else MAX_GRADES)
    presence = bool(zeros and (metric == "auc" or len(levels) > MAX_GRADES))
    if as_class and not (graded or presence):
        raise refuse(
            f"it holds measurements, which {metric} cannot score", "Use r2, rmse or pearson_r"
        )
    return Outcome(
        kind="class" if as_class else "number",
        metric=metric,
        numeric=not (coded and as_class),
        classes=[0.0, 1.0] if presence else levels if graded else [],
        presence=presence,
    )
