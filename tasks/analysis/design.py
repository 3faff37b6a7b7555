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
from phytoflow.tasks.sensors.registry import SENSORS, traits_of
from phytoflow.tasks.traits.definitions import Trait

BLOCKS = "block rep replicate bench shelf chamber room batch greenhouse lane position location"
"""Their values are labels, even if they are numbers."""
SOWING = "sown sowing sowingdate sowdate datesown dateofsowing planted plantingdate dateplanted"
AGES = ("das", "daysaftersowing")
MAX_LEVELS = 500


@dataclass(frozen=True)
class Design:
    images: pd.DataFrame
    """By the row's name: the labels, round, time, direction and das."""
    numbers: pd.DataFrame
    traits: dict[str, Trait]
    """By the name that formulas use."""
    modality_of: dict[str, str]
    """By the same name."""
    outline: Outline

    def formula(self, text: str) -> Formula:
        """A column of traits.csv may stand for its trait."""
        for name, trait in self.traits.items():
            if name == trait.word and trait.name in text:
                text = re.sub(rf"\b{trait.name}\b", name, text)
        return parse_formula(text, self.outline.traits, self.outline.numbers)

    def modalities(self, plan: Plan) -> set[str]:
        """Those that the plan needs: all, unless it has a formula of traits."""
        names = self.formula(plan.formula).names if plan.formula and plan.task != "describe" else ()
        return {self.modality_of[name] for name in names if name in self.traits} or {
            *self.modality_of.values()
        }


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


def _traits(links: Links) -> dict[str, tuple[Trait, str]]:
    """With its modality. A name that an earlier modality has is prefixed, as in `thermal_area`."""
    cameras = {id(photo.camera): photo.camera for photo in links.photo_of.values()}.values()
    traits: dict[str, tuple[Trait, str]] = {}
    for modality in SENSORS:
        scaled = [camera.has_scale for camera in cameras if camera.modality == modality]
        for trait in traits_of(modality) if scaled else ():
            is_taken = trait.word in traits
            if not is_taken or trait.word in ("area", "height", "width", "hull_area"):
                shown = trait.calibrated if trait.scalable and all(scaled) else trait
                traits[f"{modality}_" * is_taken + trait.word] = shown, modality
    return traits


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
        "cell",
        *own.columns.difference(numbers.columns),
    ]
    values = {name: sorted(images[name].dropna().astype("str").unique()) for name in labelled}
    levels = {
        name: each
        for name, each in (values | {"view": sorted(images["direction"].dropna().unique())}).items()
        if each and (name in fields or len(each) <= MAX_LEVELS)
    }
    named = _traits(links)
    traits = {name: trait for name, (trait, _) in named.items()}
    outline = Outline(
        name=links.title,
        plants=len(levels["plant_id"]),
        images=len(links.photos),
        rounds=sorted(fields["round"].dropna().unique()),
        dates=sorted(fields["time"].dropna().dt.date.unique()),
        levels=levels,
        numbers=list(numbers.columns),
        traits={name: trait.unit for name, trait in traits.items()},
        has_sowing_dates=bool(images["das"].notna().any()),
    )
    return Design(images, numbers, traits, {name: each[1] for name, each in named.items()}, outline)


def _has(design: Design, column: str, values: list[str]) -> "pd.Series[bool]":
    levels = design.outline.levels
    if column not in levels:
        raise InputError(column, "the experiment has no such labels", f"Use {some(levels, 12)}")
    if unknown := sorted(set(values) - set(levels[column])):
        raise InputError(
            some(unknown), f"there is no such {column}", f"Use {some(levels[column], 12)}"
        )
    return design.images["direction" if column == "view" else column].astype("str").isin(values)


def _two_sided(design: Design, plan: Plan) -> "pd.Series[bool]":
    """The rows of the plan's modalities that see the plants from both directions."""
    directions = design.images.groupby("modality")["direction"].nunique()
    return design.images["modality"].isin(
        design.modalities(plan) & {*directions.index[directions > 1]}
    )


def with_one_direction(design: Design, plan: Plan) -> Plan:
    """An area from the side and one from above are different things, and are never averaged."""
    if not plan.formula:
        return plan
    if len(modalities := design.modalities(plan)) == 1:
        plan = plan.model_copy(update={"modality": min(modalities)})
    counts = design.images.loc[_two_sided(design, plan), "direction"].value_counts()
    if (
        len(set(counts.index) - set(plan.without.get("view", []))) < 2
        or len(plan.where.get("view", [])) == 1
    ):
        return plan
    upright = any("height" in name for name in design.formula(str(plan.formula)).names)
    view = "side" if upright or counts["side"] > counts["top"] else "top"
    return plan.model_copy(update={"where": plan.where | {"view": [view]}})


def chosen_images(design: Design, plan: Plan) -> pd.DataFrame:
    """Every round of the plants in question, since the window depends on them all."""
    modalities = design.modalities(plan)
    kept = design.images["modality"].isin(modalities)
    # Among several modalities, a view picks between the two of a modality that has both.
    exempt = ~_two_sided(design, plan) if len(modalities) > 1 and plan.formula else False
    for column, values in plan.where.items():
        kept &= _has(design, column, values) | (exempt if column == "view" else False)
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
    if plan.modality and {plan.modality} != design.modalities(plan):
        own = [name for name, each in design.modality_of.items() if each == plan.modality]
        fix = f"Use {some(own, 12)}" if own else "Leave the modality out"
        raise InputError(str(plan.formula), f"it is not a formula of {plan.modality} traits", fix)
    return plan.model_copy(update={"formula": design.formula(plan.formula or "").text})
