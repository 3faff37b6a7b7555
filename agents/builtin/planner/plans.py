"""What was read in a question, laid over the plan that it follows up, or over the defaults."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from phytoflow.agents.builtin.planner.choices import Choice
from phytoflow.agents.builtin.planner.labels import Filters, control
from phytoflow.agents.builtin.planner.measures import SUMMARY, Measure
from phytoflow.agents.builtin.planner.periods import is_one_moment
from phytoflow.agents.builtin.planner.words import AskBack
from phytoflow.store.plans import Outline, Period, Plan, Selection, Task

NEEDS_A_SPAN = r"\b(?:gain|rate|rgr|auc|peak_day)\("


@dataclass(frozen=True)
class Reading:
    """What a question said. None means that it said nothing of it."""

    task: Task | None = None
    measure: Measure = field(default_factory=Measure)
    by: Literal["genotype", "plant"] | None = None
    choice: Choice = field(default_factory=Choice)
    period: Period | None = None
    filters: Filters = field(default_factory=Filters)
    adjust: list[str] | None = None
    cleared: list[str] = field(default_factory=list)
    """The columns of which all values are wanted."""
    adds: bool = False
    """Whether the values named join those kept before, instead of replacing them."""


def _formula(reading: Reading, base: Plan, task: Task) -> str | None:
    said = reading.measure
    if said.summary and not said.is_named and not base.formula:
        raise AskBack(f"The {said.summary} value of which trait? Ask again with its name.")
    if said.formula or not base.formula:
        return said.written()
    simple = re.fullmatch(rf'({SUMMARY})\((\w+|"[^"]*")\)', base.formula)
    if not simple:
        if (said.trait or said.summary) and not (said.trait and said.summary):
            raise AskBack(f"Which part of {base.formula} should change? Type the new formula.")
        return said.written() if said.trait else base.formula
    summary, trait = simple.groups()
    if said.implies_area and not (said.trait or said.summary) and trait != "area":
        raise AskBack(f"By {trait} still, or by area?")
    # "And the tallest?" after growth asks for a size; "now by height" keeps the growth.
    is_size = reading.choice.selection and (said.trait or said.implies_area)
    if task == "growth" or (is_size and re.match(NEEDS_A_SPAN, base.formula)):
        summary = "final"
    return replace(said, trait=said.trait or trait, summary=said.summary or summary).written()


def _filters(reading: Reading, base: Plan) -> Filters:
    where, without = (
        {column: values for column, values in each.items() if column not in reading.cleared}
        for each in (base.where, base.without)
    )
    for column, values in reading.filters.where.items():
        if not reading.adds:
            where[column] = values
        elif column in where:
            where[column] = list(dict.fromkeys(where[column] + values))
        without[column] = [each for each in without.get(column, []) if each not in values]
    for column, values in reading.filters.without.items():
        without[column] = list(dict.fromkeys(without.get(column, []) + values))
        where[column] = [each for each in where.get(column, []) if each not in values]
    return Filters(*({c: v for c, v in each.items() if v} for each in (where, without)))


def _contrasted(reading: Reading, filters: Filters, outline: Outline) -> None:
    """A treatment named in a contrast is one side of it, and does not filter out the other."""
    treatments = outline.levels.get("treatment", [])
    named = filters.where.pop("treatment", [])
    if len(named) == 1:
        baseline = control(outline)
        if reading.task != "contrast":
            raise AskBack("A contrast needs two treatments. Ask for a ranking within one instead.")
        if len(treatments) > 2 and baseline in (None, named[0]):
            raise AskBack(f"Compare {named[0]} with which treatment?")
        named = [baseline, *named] if len(treatments) > 2 and baseline else []
    if named and set(named) != set(treatments):
        filters.where["treatment"] = named
    if len(set(named or treatments) - set(filters.without.get("treatment", []))) < 2:
        raise AskBack("A contrast needs two treatments.")


def _flipped(choice: Choice, previous: Plan | None) -> Selection:
    """A full ranking starts with the highest, as 'top' does."""
    opposite: dict[str, Selection] = {"all": "worst", "top": "worst", "worst": "top"}
    flipped = opposite.get(previous.selection) if previous else None
    if not flipped or choice.selection not in (None, flipped):
        raise AskBack("Do you want the highest first, or the lowest?")
    return flipped


def as_of(plan: Plan, outline: Outline) -> Plan:
    """A state 'as of' an imaging day is that day's. Growth as of then runs up to it."""
    summaries = set(re.findall(rf"\b({SUMMARY})\(", plan.formula or ""))
    end = plan.period.end
    if plan.task == "growth" or summaries != {"final"} or end not in outline.dates:
        return plan
    return plan.model_copy(update={"period": Period(start=end, end=end)})


def make_plan(reading: Reading, outline: Outline, previous: Plan | None) -> Plan:
    base = previous or Plan(experiment=outline.name, task="rank")
    choice, has_genotypes = reading.choice, "genotype" in outline.levels
    task = reading.task or base.task
    if not reading.task and task == "describe" and (reading.measure.is_named or choice.selection):
        task = "rank"
    if task != base.task:
        base = base.model_copy(
            update={"selection": "all", "count": None, "topic": "overview", "column": None}
        )
    filters = _filters(reading, base)
    if task == "contrast":
        _contrasted(reading, filters, outline)
    if not has_genotypes and (reading.by == "genotype" or task == "heritability"):
        raise AskBack("This experiment has no genotypes. Add them to the metadata first.")
    by = reading.by or base.by
    if not reading.by and ("plant_id" in reading.filters.where or choice.selection == "sample"):
        by = "plant"
    if not (reading.by or previous) and task == "rank" and "plant_id" in filters.without:
        by = "plant"
    if not previous and choice.selection and len(filters.where.get("plant_id", [])) == 1:
        raise AskBack("One plant cannot be ranked. Ask for its 'max' or 'min' value instead.")
    if task in ("contrast", "heritability"):
        by = "genotype"
    selection, count = choice.selection or base.selection, choice.count or base.count
    if reading.adds and {choice.selection, base.selection} == {"top", "worst"}:
        selection = "top_and_worst"
    if choice.flips:
        selection = _flipped(choice, previous)
    if choice.count == 0 or (count and selection == "all"):
        raise AskBack("How many, and which: the highest, the lowest or a random sample?")
    if selection != "all" and task == "contrast":
        raise AskBack(
            "It cannot rank by response. 'Does the treatment affect area?' gives the effect in "
            "each genotype."
        )
    if selection != "all" and task not in ("rank", "growth"):
        raise AskBack("That covers all genotypes. Ask for it without an order or a sample.")
    formula, period = _formula(reading, base, task), reading.period or base.period
    if task == "growth" and reading.measure.summary == "mean":
        formula = replace(reading.measure, summary=None).written()
    if task == "growth" and formula and not re.fullmatch(r"final\([^()]*\)", formula):
        raise AskBack("Curves show one trait over time. Which trait?")
    if is_one_moment(period) and (task == "growth" or re.search(NEEDS_A_SPAN, formula or "")):
        raise AskBack("Growth needs more than one day. From when to when?")
    if task == "describe" and (reading.period or reading.adjust or reading.measure.summary):
        raise AskBack("A description covers the whole experiment. Which trait do you mean?")
    adjust = [] if reading.adjust == [] else [*base.adjust, *(reading.adjust or [])]
    changes = {
        "experiment": outline.name,
        "task": task,
        "formula": formula,
        "by": by if has_genotypes else "plant",
        "selection": selection,
        "count": count,
        "period": period,
        "adjust": list(dict.fromkeys(adjust)),
    }
    return Plan.model_validate(dict(base) | changes | vars(filters))
