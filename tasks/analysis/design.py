"""What an experiment's metadata offers to questions."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd

from phytoflow.store.plans import Outline, Plan
from phytoflow.store.requests import RunRequest
from phytoflow.tasks.analysis.formulas import Formula, parse_formula
from phytoflow.tasks.readiness.dates import parse_dates
from phytoflow.tasks.readiness.linking import Links
from phytoflow.tasks.readiness.roles import plain
from phytoflow.tasks.sensors.registry import SENSORS, traits_of
from phytoflow.tasks.traits.definitions import Trait

BLOCKS = (
    "(block|rep|replicate|bench|shelf|chamber|cabinet|room|batch|greenhouse|lane|position|location)"
    "(id|no|nr|num|number)?"
)
"""Their values are labels, even if they are numbers."""
SOWING = "sown sowing sowingdate sowdate datesown dateofsowing planted plantingdate dateplanted"
AGES = ("das", "daysaftersowing")
MAX_LEVELS = 500
FEW_LEVELS = 12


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
    not_numbers: dict[str, str]
    """The first cell that is no number, in each column that otherwise holds measurements."""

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


def _plain_number(text: str) -> str:
    """1,234 could be either of two numbers, and is left as it is."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    grouped = re.fullmatch(r"(-?\d{1,3}([,. '])\d{3}(?:\2\d{3})*)(?!\2)[.,](\d+)", text)
    if grouped:
        return f"{grouped[1].replace(grouped[2], '')}.{grouped[3]}"
    return re.sub(r"^(-?\d+),(\d{1,2}|\d{4,})$", r"\1.\2", text)


def _as_numbers(column: "pd.Series[str]") -> "pd.Series[float] | None":
    """None for labels. One mistyped cell must not turn a covariate into a block for each value."""
    texts = pd.Series(column.dropna().unique()).astype("str")
    found = pd.to_numeric(texts.map(_plain_number), errors="coerce").astype(float)
    is_measured = found.count() > FEW_LEVELS or (found % 1 > 0).any()
    if found.count() <= len(texts) / 2 or (found.hasnans and not is_measured):
        return None
    return column.astype("str").map(found.set_axis(texts)).astype(float)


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
    are_labels = f"{BLOCKS}|{SOWING.replace(' ', '|')}"
    parsed = {
        name: _as_numbers(own[name])
        for name in own.columns
        if not re.fullmatch(are_labels, plain(name))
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
    unread = {name: own[name][numbers[name].isna()].dropna() for name in numbers.columns}
    not_numbers = {name: cells.iloc[0] for name, cells in unread.items() if len(cells)}
    modality_of = {name: modality for name, (_, modality) in named.items()}
    return Design(images, numbers, traits, modality_of, outline, not_numbers)
