"""Find columns that only say the target again. A predictor that is merely strong is let through."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np
import pandas as pd

from phytoflow.store.arrays import Column, Floats, Integers
from phytoflow.tasks.framing.columns import is_category
from phytoflow.tasks.framing.words import LABEL, is_called, words

SAME = 0.999
SAME_IF_NAMED_ALIKE = 0.98
FORMULA = 0.9975
SUSPICIOUS = 0.97
EARLIER = frozenset("last previous prev prior lag initial start early parent baseline past".split())
DESIGN = frozenset("treatment trt water watering irrigation scenario regime dose condition".split())
MIN_ROWS = 20
MIN_CLASS = 5
FEW_LEVELS = 12
MAX_TERMS = 30


def correlation(first: Floats, second: Floats) -> float:
    """Absolute, over the rows that have both."""
    both = np.isfinite(first) & np.isfinite(second)
    if both.sum() < MIN_ROWS or not np.ptp(first[both]) or not np.ptp(second[both]):
        return 0
    return abs(float(np.corrcoef(first[both], second[both])[0, 1]))


def _ranks(values: Floats) -> Floats:
    return pd.Series(values).rank().to_numpy()


def _spells_out(levels: Integers, classes: Integers) -> bool:
    """Whether the other rows of a row's level nearly always give its class, for each class."""
    counts = pd.crosstab(levels, classes).to_numpy()
    pure = (counts == counts.max(axis=1, keepdims=True)) & (
        counts > counts.sum(axis=1, keepdims=True) / 2
    )
    sizes = counts.sum(axis=0)
    recalls = ((counts * (pure & (counts > 1))).sum(axis=0) / sizes)[sizes >= MIN_CLASS]
    return len(recalls) > 1 and bool(recalls.mean() >= 0.985)


def _cuts(values: Floats, classes: Integers) -> Integers | None:
    """Where the class changes in the order of the values, if each class is one stretch."""
    sizes = np.unique(classes, return_counts=True)[1]
    shuffled = np.random.default_rng(0).permutation(len(values))
    order = shuffled[np.argsort(values[shuffled], kind="stable")]
    changes = np.flatnonzero(np.diff(classes[order]))
    enough = len(sizes) > 1 and len(values) >= MIN_ROWS and np.sort(sizes)[-2] >= MIN_CLASS
    allowed = len(sizes) - 1 + 0.02 * (sizes.sum() - sizes.max(initial=0))
    return changes if enough and len(changes) <= allowed else None


def _is_binned(target: Floats, levels: Integers) -> bool:
    """Bins cut through the thick of the values. A treatment with a large effect leaves a gap."""
    cuts = _cuts(target, levels)
    if cuts is None:
        return False
    ordered, reach = np.sort(target), max(3, len(target) // 50)
    spans = ordered[2 * reach :] - ordered[: -2 * reach]
    at_cuts = spans[np.clip(cuts - reach, 0, len(spans) - 1)]
    return bool(ordered[0] == ordered[cuts[0]] or np.median(at_cuts) <= 3 * np.median(spans))


def _alone(column: Column, target: Column, by_class: bool, named_alike: bool) -> str | None:
    filled = column.notna().to_numpy()
    levels, classes = pd.factorize(column)[0], pd.factorize(target)[0]
    few = is_category(column) or column.nunique() <= FEW_LEVELS
    if by_class and _spells_out(filled.astype(np.int64), classes):
        return "whether it is filled in gives the target away"
    if by_class and few and filled.any() and _spells_out(levels[filled], classes[filled]):
        return "each of its values stands for one value of the target"
    if (
        column.dtype.kind == "f"
        and by_class
        and _cuts(column.to_numpy()[filled], classes[filled]) is not None
    ):
        return "cutting it at a threshold gives the target"
    if is_category(target):
        return None
    values = target.to_numpy()
    is_design = is_called(str(column.name), LABEL) or DESIGN & set(words(str(column.name)))
    if not by_class and few and not is_design and _is_binned(values[filled], levels[filled]):
        return "it is the target, cut into classes"
    if column.dtype.kind == "f":
        own, other = column.to_numpy()[filled], values[filled]
        if (
            correlation(_ranks(own), _ranks(other))
            >= (SAME_IF_NAMED_ALIKE if named_alike else SAME)
            and correlation(own, other) > 0.5
        ):
            return "it is the target on another scale"
    return None


def _products(numbers: pd.DataFrame, target: Floats) -> Iterator[tuple[list[str], str]]:
    columns = {str(name): column.to_numpy() for name, column in numbers.items()}
    unexplained = {name: 1 - correlation(values, target) for name, values in columns.items()}
    for first, second in permutations(columns, 2):
        with np.errstate(all="ignore"):
            results = {"×": columns[first] * columns[second], "/": columns[first] / columns[second]}
        for sign, result in results.items():
            fit = correlation(result, target)
            needs_both = 1 - fit <= 0.1 * min(unexplained[first], unexplained[second])
            if fit >= FORMULA and needs_both and correlation(_ranks(result), _ranks(target)) > 0.98:
                yield [first, second], f"{first} {sign} {second}"


def _sums(numbers: pd.DataFrame, target: Floats) -> Iterator[tuple[list[str], str]]:
    """A total or a difference has terms of equal weight, which a law of nature seldom has."""
    complete = numbers.loc[:, numbers.notna().mean() > 0.9]
    rows = complete.notna().all(axis=1).to_numpy()
    if complete.empty or rows.sum() < max(MIN_ROWS, 3 * complete.shape[1]):
        return
    terms = (complete[rows] - complete[rows].mean()).to_numpy()
    weights = np.linalg.lstsq(terms, target[rows] - target[rows].mean())[0]
    used = np.abs(weights) * terms.std(axis=0) > 0.02 * target[rows].std()
    sizes = np.abs(weights[used])
    if (
        correlation(terms @ weights, target[rows]) > 0.99995
        and len(sizes) > 1
        and np.ptp(sizes) < 0.05 * sizes.max()
    ):
        names = list(complete.columns[used])
        signed = (
            f"{'−' if weight < 0 else '+'} {name}"
            for name, weight in zip(names, weights[used], strict=True)
        )
        yield names, " ".join(signed).removeprefix("+ ")


def find_restatements(
    table: pd.DataFrame, target: Column, by_class: bool
) -> tuple[dict[str, str], list[str]]:
    """The reasons to withhold columns, and the columns that are kept though close to the target."""
    own, reasons = set(words(str(target.name))), {}
    for name in table.columns:
        alike = own <= set(words(name)) and not EARLIER & set(words(name))
        if reason := _alone(table[name], target, by_class, alike):
            reasons[name] = f"it restates the target: {reason}"
    if is_category(target):
        return reasons, []
    values, numbers = target.to_numpy(), table.drop(columns=list(reasons)).select_dtypes(float)
    strength = {name: correlation(numbers[name].to_numpy(), values) for name in numbers.columns}
    strongest = sorted(strength, key=lambda name: -strength[name])[:MAX_TERMS]
    for finder in (_products, _sums):
        for names, formula in finder(numbers[strongest], values):
            if not reasons.keys() & set(names):
                reasons[max(names, key=strength.__getitem__)] = (
                    f"it restates the target, which follows from {formula}"
                )
    close = [name for name in strongest if strength[name] >= SUSPICIOUS and name not in reasons]
    return reasons, close
