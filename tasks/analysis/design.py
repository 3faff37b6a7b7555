"""What an experiment's metadata offers to questions, and which images a plan needs."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from phytoflow.store.errors import InputError, some
from phytoflow.store.plans import Outline, Plan
from phytoflow.store.requests import RunRequest
from phytoflow.tasks.analysis.formulas import Formula, parse_formula
from phytoflow.tasks.readiness.dates import parse_dates
from phytoflow.tasks.readiness.linking import Links
from phytoflow.tasks.readiness.roles import plain
from phytoflow.tasks.traits.definitions import TRAITS, Trait

BLOCKS = "block rep replicate bench shelf chamber room batch greenhouse lane position location"
"""Their values are labels, even if they are numbers."""
SOWING = "sown sowing sowingdate sowdate datesown dateofsowing planted plantingdate dateplanted"
AGES = ("das", "daysaftersowing")
MAX_LEVELS = 500


@dataclass(frozen=True)
class Design:
    images: pd.DataFrame
    """By the image's name: the labels, round, time, direction and das."""
    numbers: pd.DataFrame
    traits: dict[str, Trait]
    """By the name that formulas use."""
    outline: Outline

    def formula(self, text: str) -> Formula:
        """A column of traits.csv may stand for its trait."""
        for name, trait in self.traits.items():
            text = re.sub(rf"\b{trait.name}\b", name, text)
        return parse_formula(text, self.outline.traits, self.outline.numbers)


def _as_numbers(column: "pd.Series[str]") -> "pd.Series[float] | None":
    text = column.astype("str").str.replace(r"^(-?\d+),(\d{1,2}|\d{4,})$", r"\1.\2", regex=True)
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    return numbers if 0 < numbers.count() == column.count() else None


def _days_after_sowing(
    fields: pd.DataFrame, own: pd.DataFrame, request: RunRequest
) -> "pd.Series[float]":
    for name in own.columns:
        if plain(name) in AGES and (ages := _as_numbers(own[name])) is not None:
            return ages
        if plain(name) in SOWING.split():
            sown = parse_dates(own[name], request.date_order, request.metadata or request.images)
            return pd.Series((fields["time"].dt.normalize() - sown).dt.days, dtype=float)
    return pd.Series(np.nan, fields.index)


def design_of(links: Links, request: RunRequest) -> Design:
    fields = links.fields
    own = links.own_columns.drop(columns=[*fields.columns, "das", "direction"], errors="ignore")
    own = own.drop(columns=list(links.roles.values()), errors="ignore")
    parsed = {
        name: _as_numbers(own[name]) for name in own.columns if plain(name) not in BLOCKS.split()
    }
    numbers = pd.DataFrame(
        {name: each for name, each in parsed.items() if each is not None}, fields.index
    )
    images = fields.join(own.drop(columns=numbers.columns)).assign(
        direction=fields["view"].str.extract("^(side|top)", expand=False),
        das=_days_after_sowing(fields, links.own_columns, request),
    )
    labelled = [
        "plant_id",
        "genotype",
        "treatment",
        "tray",
        *own.columns.difference(numbers.columns),
    ]
    values = {name: sorted(images[name].dropna().astype("str").unique()) for name in labelled}
    levels = {
        name: each
        for name, each in (values | {"view": sorted(images["direction"].dropna().unique())}).items()
        if each and (name in fields or len(each) <= MAX_LEVELS)
    }
    traits = {
        trait.name.rsplit("_", 1)[0]: trait.calibrated
        if trait.scalable and request.mm_per_px
        else trait
        for trait in TRAITS
    }
    outline = Outline(
        name=links.title,
        plants=len(levels["plant_id"]),
        images=len(fields),
        rounds=sorted(fields["round"].dropna().unique()),
        dates=sorted(fields["time"].dropna().dt.date.unique()),
        levels=levels,
        numbers=list(numbers.columns),
        traits={name: trait.unit for name, trait in traits.items()},
        has_sowing_dates=bool(images["das"].notna().any()),
    )
    return Design(images, numbers, traits, outline)


def _has(design: Design, column: str, values: list[str]) -> "pd.Series[bool]":
    levels = design.outline.levels
    if column not in levels:
        raise InputError(column, "the experiment has no such labels", f"Use {some(levels, 12)}")
    if unknown := sorted(set(values) - set(levels[column])):
        raise InputError(
            some(unknown), f"there is no such {column}", f"Use {some(levels[column], 12)}"
        )
    return design.images["direction" if column == "view" else column].astype("str").isin(values)


def with_one_direction(design: Design, plan: Plan) -> Plan:
    """An area from the side and one from above are different things, and are never averaged."""
    offered = set(design.outline.levels.get("view", [])) - set(plan.without.get("view", []))
    if not plan.formula or len(offered) < 2 or len(plan.where.get("view", [])) == 1:
        return plan
    upright = any("height" in name for name in design.formula(plan.formula).names)
    counts = design.images["direction"].value_counts()
    view = "side" if upright or counts["side"] > counts["top"] else "top"
    return plan.model_copy(update={"where": plan.where | {"view": [view]}})


def chosen_images(design: Design, plan: Plan) -> pd.DataFrame:
    """Every round of the plants in question, since the window depends on them all."""
    kept = pd.Series(True, design.images.index)
    for column, values in plan.where.items():
        kept &= _has(design, column, values)
    for column, values in plan.without.items():
        kept &= ~_has(design, column, values)
    images = design.images[kept]
    if images.empty:
        raise InputError(plan.experiment, "no plant fits all of that", "Ask for fewer conditions")
    if plan.selection == "sample" and plan.count:
        # Seeded, so that a follow-up is about the same plants.
        plants = np.random.default_rng(0).permutation(sorted(images["plant_id"].unique()))
        images = images[images["plant_id"].isin(plants[: plan.count])]
    return images


def target_of(design: Design, plan: Plan) -> str:
    """A trait is no target: the traits that it is made of would give it away."""
    formula, own = design.formula(plan.formula or ""), design.outline.numbers
    if len(formula.names) > 1 or formula.names[0] not in own or not formula.is_plain:
        fix = (
            f"Use {some(own)}"
            if own
            else "Add it to the metadata table, with a value for each plant"
        )
        raise InputError(formula.text, "only a measurement of your own can be predicted", fix)
    return formula.names[0]


def checked_plan(design: Design, plan: Plan) -> Plan:
    chosen_images(design, plan)
    if plan.task == "predict":
        target_of(design, plan)
    if plan.task == "describe":
        return plan
    return plan.model_copy(update={"formula": design.formula(plan.formula or "").text})
