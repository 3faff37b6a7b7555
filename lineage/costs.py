"""Time, CPU, tokens and money, by stage."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from phytoflow.store.lineage_records import StepRecord


@dataclass(frozen=True)
class StageCost:
    stage: str
    steps: int
    seconds: float
    cpu_seconds: float
    llm_calls: int
    tokens: int
    cost_usd: float | None
    """None if a model's price is not known."""


def costs(steps: Collection[StepRecord]) -> list[StageCost]:
    """The slowest first, and then the total. A step inside another is not counted twice."""
    inside: dict[str | None, list[StepRecord]] = defaultdict(list)
    by_stage: dict[str, list[StepRecord]] = defaultdict(list)
    for step in steps:
        inside[step.parent_id].append(step)
        by_stage[step.stage].append(step)

    def summed(name: str, own: Collection[StepRecord]) -> StageCost:
        nested = [child for step in own for child in inside[step.id]]
        calls = [step.metrics for step in own if step.metrics.get("llm_calls")]
        priced = all("cost_usd" in call for call in calls)
        return StageCost(
            name,
            len(own),
            sum(step.seconds for step in own) - sum(step.seconds for step in nested),
            sum(step.cpu_seconds for step in own) - sum(step.cpu_seconds for step in nested),
            len(calls),
            round(sum(call["tokens"] for call in calls)),
            sum(call["cost_usd"] for call in calls) if priced else None,
        )

    stages = [summed(name, own) for name, own in by_stage.items()]
    return [*sorted(stages, key=lambda each: -each.seconds), summed("total", steps)]
