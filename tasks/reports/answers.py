"""An answer to a question, and how its plan is put in words."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from phytoflow.store.errors import counted, some
from phytoflow.store.lineage_records import Node
from phytoflow.store.plans import Period, Plan
from phytoflow.store.requests import BUILT_IN
from phytoflow.tasks.reports.wording import number

MAX_RANKED = 20


def _period_in_words(period: Period) -> list[str]:
    lengths = [
        ("last", period.last_days, "day"),
        ("first", period.first_days, "day"),
        ("last", period.last_rounds, "round"),
    ]
    words = [f"the {end} {counted(length, unit)}" for end, length, unit in lengths if length]
    for point, ends in (
        ("{}", (period.start, period.end)),
        ("round {:g}", period.rounds),
        ("day {:g} after sowing", period.das),
    ):
        first, last = (None if end is None else point.format(end) for end in ends or (None, None))
        span = [f"from {first}"] * bool(first) + [f"up to {last}"] * bool(last)
        words += [f"at {first}" if first == last else " ".join(span)] * bool(span)
    return words


def plan_in_words(plan: Plan) -> str:
    things = plan.by + "s" * (plan.count != 1)
    count = f"{plan.count} " if plan.count and plan.count > 1 else ""
    chosen = {
        "all": things,
        "sample": f"a sample of {counted(plan.count, 'plant') if plan.count else 'plants'}"
        + (", by genotype," if plan.by == "genotype" else ""),
        "top": f"the {count}highest {things}",
        "worst": f"the {count}lowest {things}",
        "top_and_worst": f"the {count}highest and lowest {things}",
    }[plan.selection]
    task = {
        "rank": f"Rank {chosen} by {plan.formula}",
        "growth": f"Draw the growth of {chosen}, with {plan.formula}",
        "contrast": f"Compare the treatments in {plan.formula}",
        "heritability": f"Estimate the heritability of {plan.formula}",
        "predict": f"Find what predicts {plan.formula}",
        "describe": f"Describe: {plan.column or plan.topic}",
    }[plan.task]
    parts = [
        f"{task}, in {plan.experiment}",
        *_period_in_words(plan.period),
        *(f"{name} {some(values)}" for name, values in plan.where.items()),
        *(f"without {name} {some(values)}" for name, values in plan.without.items()),
        *(f"adjusted for {name}" for name in plan.adjust),
    ]
    return "; ".join(parts)


@dataclass(frozen=True)
class Answer:
    sentences: list[str]
    """Written by code, from the tables."""
    run_id: str | None = None
    plan: Plan | None = None
    """None for a question that needed no trait."""
    backend: str = BUILT_IN
    notes: list[str] = field(default_factory=list)
    commentary: list[str] = field(default_factory=list)
    """A language model's own words. Their figures and names were checked against the tables."""
    suggestions: list[str] = field(default_factory=list)
    ranking: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Best first: genotype or plant_id, value, unit and n."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    curves: pd.DataFrame = field(default_factory=pd.DataFrame)
    """plant_id, genotype, treatment, x, trait and value."""
    window: tuple[Any, Any] | None = None
    """On the curves' x axis."""
    overlays: list[tuple[str, bytes]] = field(default_factory=list)
    """A caption and a JPEG."""
    evidence: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The cell behind each number and each name in the sentences and the commentary."""
    report: Path | None = None
    segmented: int = 0
    """How many images the model had to look at for this question."""
    nodes: list[Node] = field(default_factory=list)
    """What the tables are in the lineage, with their checksums."""
    subjects: list[str] = field(default_factory=list)
    """All of the experiment's plants and genotypes."""
    terms: list[str] = field(default_factory=list)
    """The formula, dates, units and labels that the sentences use, whose digits are no figures."""

    @property
    def leaders(self) -> tuple[str, list[str]]:
        """The column that tells the curves apart, and its values in the ranking's order."""
        by_plant = (
            "plant_id" in self.ranking or self.curves.get("genotype", pd.Series()).isna().all()
        )
        ranked = "plant_id" if by_plant else "genotype"
        return ranked, list(self.ranking.get(ranked, []))

    def as_json(self) -> dict[str, Any]:
        def records(table: pd.DataFrame) -> object:
            return json.loads(table.to_json(orient="records", double_precision=15))

        plain = "sentences run_id backend notes commentary suggestions segmented".split()
        return {name: getattr(self, name) for name in plain} | {
            "checksums": {node.name: node.sha256 for node in self.nodes if node.kind == "table"},
            "plan": self.plan and self.plan.model_dump(mode="json"),
            "ranking": records(self.ranking),
            "evidence": records(self.evidence),
            "tables": {name: records(table) for name, table in self.tables.items()},
            "report": self.report and str(self.report),
        }

    @property
    def facts(self) -> list[tuple[str, object]]:
        ranks = [
            f"{row['rank']}. {row.get('plant_id') or row['genotype']}: "
            + f"{number(row['value'])} {row['unit']}".strip()
            + (
                f", 95% interval {number(row['low'])} to {number(row['high'])}"
                if pd.notna(row.get("low"))
                else ""
            )
            + ("" if "plant_id" in row else f" (n={row['n']})")
            for row in self.ranking.head(MAX_RANKED).to_dict("records")
        ]
        if (rest := len(self.ranking) - MAX_RANKED) > 0:
            ranks.append(f"and {rest:,} more, in ranking.csv")
        topics = {
            "Plan": [f"{plan_in_words(self.plan)} ({self.backend})"] if self.plan else [],
            "Answer": self.sentences,
            "Ranking": ranks,
            "Note": self.notes,
            "LLM says": self.commentary,
            "Try next": self.suggestions,
            "Report": [str(self.report)] if self.report else [],
            "Run": [self.run_id] if self.run_id else [],
        }
        return [
            ("" if at else topic, line)
            for topic, lines in topics.items()
            for at, line in enumerate(lines)
        ]
