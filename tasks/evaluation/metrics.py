"""The scores. Each is NaN where it is undefined, as AUC is with one class."""

import math

import numpy as np
from scipy.stats import rankdata

from phytoflow.store.arrays import Floats
from phytoflow.store.problems import Problem
from phytoflow.store.requests import CLASS_METRICS, Metric
from phytoflow.tasks.modelling.outcomes import decide

NAMES: dict[Metric, str] = {
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
    "pearson_r": "Pearson r",
    "auc": "AUC",
    "accuracy": "accuracy",
    "f1": "weighted F1",
}
FOR_KIND: dict[str, tuple[Metric, ...]] = {
    "number": ("r2", "rmse", "mae", "pearson_r"),
    "class": CLASS_METRICS,
}


def direction(metric: Metric) -> int:
    return -1 if metric in ("rmse", "mae") else 1


def defined(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


# scikit-learn's metrics spend most of their time on checks, and the bootstrap makes 10,000 calls.
def _auc(is_case: Floats, chance: Floats) -> float:
    cases, others = int(is_case.sum()), int((~is_case).sum())
    if not cases or not others:
        return math.nan
    return float((rankdata(chance)[is_case].mean() - (cases + 1) / 2) / others)


def confusion(truth: Floats, predicted: Floats, problem: Problem) -> Floats:
    """True classes in the rows."""
    count = predicted.shape[1]
    return np.bincount(truth * count + decide(predicted, problem), minlength=count**2).reshape(
        count, count
    )


def score(metric: Metric, truth: Floats, predicted: Floats, problem: Problem) -> float:
    if metric == "auc":
        classes = [1] if predicted.shape[1] == 2 else np.unique(truth)
        return float(np.mean([_auc(truth == each, predicted[:, each]) for each in classes]))
    if metric in ("accuracy", "f1"):
        counts = confusion(truth, predicted, problem)
        sizes, right = counts.sum(axis=1), np.diag(counts)
        each = (
            right
            if metric == "accuracy"
            else sizes * 2 * right / np.maximum(sizes + counts.sum(axis=0), 1)
        )
        return float(each.sum() / len(truth))
    errors = predicted - truth
    if metric in ("rmse", "mae"):
        return float(np.sqrt(np.mean(errors**2)) if metric == "rmse" else np.abs(errors).mean())
    if not np.ptp(truth):
        return math.nan
    if metric == "r2":
        return float(1 - np.mean(errors**2) / truth.var())
    return (
        float(np.corrcoef(truth, predicted)[0, 1])
        if np.ptp(predicted) > 1e-12 * np.abs(predicted).max()
        else 0
    )


def squared_errors(truth: Floats, predicted: Floats) -> Floats:
    """For each row; for classes, its Brier score."""
    if predicted.ndim == 1:
        return np.asarray((predicted - truth) ** 2)
    return np.asarray(((predicted - np.eye(predicted.shape[1])[truth]) ** 2).sum(axis=1))
