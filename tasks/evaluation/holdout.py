"""Score the recommended model on the holdout, once, beside the baselines."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from phytoflow.store.arrays import Flags, Floats, Integers
from phytoflow.store.studies import Assessment, Candidate, Comparison, Estimate, NewCases
from phytoflow.tasks.evaluation import metrics
from phytoflow.tasks.evaluation.baselines import CONSTANT
from phytoflow.tasks.evaluation.referee import Referee, importances
from phytoflow.tasks.modelling.data import Data
from phytoflow.tasks.modelling.outcomes import classes_of, truth_of
from phytoflow.tasks.modelling.toolkit.time import last_known

RESAMPLES = 600
MANY_ROWS = 10_000
BY_CHANCE = 0.01
MIN_BLOCKS = 8
PERSISTS = 0.6


def _clusters(data: Data) -> tuple[Integers, str]:
    """Rows that are alike are resampled together, where there are enough such sets."""
    keys, validation = data.keys.iloc[data.test], data.problem.validation
    block = f"levels of {' and '.join(validation.group)}" if validation.group else "spatial blocks"
    for key, noun in (("block", block), ("unit", "units")):
        spatial_or_group = validation.group or (
            data.problem.roles.place and validation.split != "random"
        )
        if MIN_BLOCKS <= keys[key].nunique() < len(keys) and (key == "unit" or spatial_or_group):
            return np.unique(keys[key], return_inverse=True)[1], f"its {keys[key].nunique()} {noun}"
    few = (
        f", since it has only {keys['block'].nunique()} of the {block}; so it leaves out how "
        "those differ"
    )
    return np.arange(len(keys)), "its rows" + (
        few
        if validation.split in ("group", "spatial") and keys["block"].nunique() < MIN_BLOCKS
        else ""
    )


def _resamples(clusters: Integers, seed: int) -> Iterator[Integers]:
    rng, count = np.random.default_rng(seed), clusters.max() + 1
    for _ in range(RESAMPLES if len(clusters) < MANY_ROWS else 100):
        yield np.repeat(
            np.arange(len(clusters)),
            np.bincount(rng.integers(count, size=count), minlength=count)[clusters],
        )


def _estimate(scores: Floats) -> Estimate:
    """The first score is of the rows as they are, and the others of the resamples."""
    known = scores[1:][~np.isnan(scores[1:])]
    low, high = (
        np.quantile(known, [0.025, 0.975]) if len(known) > len(scores) / 2 else (np.nan, np.nan)
    )
    return Estimate(
        score=metrics.defined(scores[0]), low=metrics.defined(low), high=metrics.defined(high)
    )


def _bootstrap(score: Callable[[Integers], float], clusters: Integers, seed: int) -> Floats:
    return np.array([score(np.arange(len(clusters))), *map(score, _resamples(clusters, seed))])


def known_cases(data: Data) -> Floats | None:
    """Which test rows were cases when last seen, if cases mostly stay cases."""
    outcome = data.problem.outcome
    if not (data.looks_back and len(outcome.classes) == 2):
        return None
    last = last_known(data, data.target)
    before = ~np.isnan(last) & (classes_of(np.nan_to_num(last), outcome) == 1)
    now = classes_of(data.target[data.train], outcome)
    stayed = now[before[data.train]]
    return (
        before[data.test]
        if len(stayed) and stayed.mean() > max(PERSISTS, now.mean() + 0.1)
        else None
    )


def _new_cases(
    data: Data, values: Floats, predicted: Floats, clusters: Integers
) -> Iterator[NewCases]:
    """A relapse is easier to foresee than a first infection, so the two are told apart."""
    if (known := known_cases(data)) is None:
        return
    problem, units = data.problem, data.keys["unit"].to_numpy()
    past = ~np.isnan(data.target)
    ever = np.isin(
        units[data.test], units[past][classes_of(data.target[past], problem.outcome) == 1]
    )
    risk = predicted if predicted.ndim == 2 else np.column_stack([-predicted, predicted])

    def scored(among: str, free: Flags) -> NewCases:
        became, own = classes_of(values[free], problem.outcome), risk[free]
        sets = np.unique(clusters[free], return_inverse=True)[1]
        scores = _bootstrap(
            lambda rows: metrics.score("auc", became[rows], own[rows], problem), sets, data.seed
        )
        return NewCases(among=among, units=len(became), cases=became.sum(), auc=_estimate(scores))

    if (~known).any():
        yield scored("were not cases when last seen", ~known)
    if (~ever).any() and (ever != known).any():
        yield scored("had never been cases", ~ever)


def _above_chance(data: Data, truth: Floats, predicted: Floats) -> bool:
    """Beating a constant is not enough: guessing can do it in F1, and a shifted level in R²."""
    rng, metric = np.random.default_rng(data.seed), data.problem.outcome.metric
    truth, predicted = truth[:MANY_ROWS], predicted[:MANY_ROWS]
    orders = [predicted, *(rng.permutation(predicted) for _ in range(RESAMPLES))]
    own, *chance = (
        metrics.direction(metric) * metrics.score(metric, truth, each, data.problem)
        for each in orders
    )
    return bool(np.mean(own > np.array(chance)) > 1 - BY_CHANCE)


def assess(
    referee: Referee, candidate: Candidate, baselines: Mapping[str, Candidate]
) -> Assessment:
    problem, seed, data = referee.problem, referee.seed, referee.masked(referee.holdout)
    outcome, values = problem.outcome, referee.dataset.target[referee.holdout.test]
    truth, (clusters, resampled) = truth_of(values, outcome), _clusters(data)
    execution = referee.runner.run(candidate, data, explain=True)
    predicted = execution.predictions

    def scores(predictions: Floats) -> Floats:
        return _bootstrap(
            lambda rows: metrics.score(outcome.metric, truth[rows], predictions[rows], problem),
            clusters,
            seed,
        )

    own = scores(predicted)

    def compared(name: str, predictions: Floats) -> Comparison:
        other = scores(predictions)
        return Comparison(
            name=name,
            estimate=_estimate(other),
            advantage=_estimate(metrics.direction(outcome.metric) * (own - other)),
        )

    comparisons = {
        name: compared(name, referee.runner.run(each, data).predictions)
        for name, each in baselines.items()
    }
    return Assessment(
        rows=len(truth),
        resampled=resampled,
        estimate=_estimate(own),
        signal=bool(comparisons[CONSTANT].beaten and _above_chance(data, truth, predicted)),
        baselines=list(comparisons.values()),
        other_metrics={
            name: metrics.defined(metrics.score(name, truth, predicted, problem))
            for name in metrics.FOR_KIND[outcome.kind]
        },
        new_cases=list(_new_cases(data, values, predicted, clusters)),
        importances=importances(truth, execution),
        predictions=referee.keep(predicted),
    )
