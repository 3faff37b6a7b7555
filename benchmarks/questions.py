"""Score the built-in grammar on questions.jsonl, which a language model wrote and labelled."""

import json
from collections import Counter
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from phytoflow.agents.builtin.planner.understanding import Understanding, understand
from phytoflow.store.plans import Outline, Period, Plan
from phytoflow.tasks.traits.definitions import TRAITS

OUTLINE = Outline(
    name="drought-trial",
    plants=48,
    images=1632,
    rounds=list(range(1, 18)),
    dates=[date(2024, 5, 1) + timedelta(visit * 7 // 2) for visit in range(17)],
    levels={
        "plant_id": [f"P{number:02}" for number in range(1, 49)],
        "genotype": ["Alta", "Media", "Nana", "Col-0"],
        "treatment": ["control", "drought"],
        "block": ["B1", "B2", "B3"],
        "view": ["side", "top"],
    },
    numbers=["biomass", "temperature"],
    traits={trait.name.rsplit("_", 1)[0]: trait.unit for trait in TRAITS},
    has_sowing_dates=True,
)
SELECTIONS = {"highest": "top", "lowest": "worst", "both": "top_and_worst"}


def spelling(formula: str | None) -> str:
    return (formula or "").replace(" ", "").replace("(hue)", "(hue_mean)")


def labels(chosen: dict[str, list[str]]) -> dict[str, set[str]]:
    return {column: set(values) for column, values in chosen.items()}


def fits(plan: Plan, wanted: dict[str, Any]) -> bool:
    selection = "sample" if "sample" in wanted else SELECTIONS.get(wanted.get("order", ""))
    return (
        spelling(plan.formula) == spelling(wanted["formula"])
        and plan.by == wanted.get("by", plan.by)
        and (plan.selection == selection if selection else plan.selection != "sample")
        and plan.count == wanted.get("count", wanted.get("sample"))
        and plan.period == Period(**wanted.get("window", {}))
        and labels(plan.where) == labels(wanted.get("where", {}))
        and labels(plan.without) == labels(wanted.get("without", {}))
        and set(plan.adjust) == set(wanted.get("adjust", []))
    )


def is_right(found: Understanding, wanted: dict[str, Any]) -> bool:
    task = wanted["task"].replace("unanswerable", "unclear")
    if found.kind != "plan" or not found.plan:
        return found.kind == task and spelling(found.target) == spelling(wanted.get("target"))
    return found.plan.task == task and (task == "describe" or fits(found.plan, wanted))


def main() -> None:
    verdicts: Counter[str] = Counter()
    for line in Path(__file__).with_suffix(".jsonl").read_text().splitlines():
        case = json.loads(line)
        previous = understand(case["after"], OUTLINE, None).plan if "after" in case else None
        found = understand(case["question"], OUTLINE, previous)
        miss = "asked back" if found.kind == "unclear" else "wrong"
        verdicts[verdict := "right" if is_right(found, case["expect"]) else miss] += 1
        if verdict != "right":
            print(f"{verdict}: {case['question']}")
    print(dict(verdicts))


if __name__ == "__main__":
    main()
