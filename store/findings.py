"""A finished study, as result.json holds it."""

from phytoflow.store.problems import Formulation, Record, Validation
from phytoflow.store.requests import Engine, Metric
from phytoflow.store.studies import Assessment, Usage, YearScore
from phytoflow.store.swarm_findings import SwarmFindings


class Attempt(Record):
    iteration: int
    formulation: Formulation | None
    plan: str
    reasons: str
    score: float | None
    """In validation."""
    features: list[str]
    seconds: float
    error: str | None
    repairs: int
    critique: str
    suggestions: list[str]
    papers: list[str]
    remarks: list[str]


class Recommended(Record):
    iteration: int | None
    """None if no candidate ran, and a simple rule stands in."""
    plan: str
    reasons: str
    formulation: Formulation
    features: list[str]
    validation_score: float | None


class Findings(Record):
    question: str
    table: str
    target: str
    metric: Metric
    verdict: list[str]
    """In sentences that code wrote from the figures below."""
    signal: bool
    holdout: Assessment
    recommended: Recommended
    split: Validation
    threshold: float | None
    withheld: dict[str, str]
    columns_allowed: list[str]
    notes: list[str]
    across_years: list[YearScore]
    validation_baselines: dict[str, float | None]
    iterations: list[Attempt]
    swarm: SwarmFindings | None = None
    ending: str
    search_seconds: float
    backends: dict[str, str]
    engine: Engine
    sandboxed: bool | None
    """None where no model wrote code."""
    usage: Usage
    model: str
    """Its name and version in the MLflow registry."""
    run_id: str
