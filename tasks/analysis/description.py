"""Answers about an experiment's design."""

import pandas as pd

from phytoflow.store.errors import InputError, counted, some
from phytoflow.store.plans import Plan
from phytoflow.tasks.analysis.conclusions import Conclusions
from phytoflow.tasks.analysis.design import Design
from phytoflow.tasks.traits.definitions import FLAGS
from phytoflow.tasks.traits.quality import flag_counts, has_flag

LISTED = 30


def _column(design: Design, images: pd.DataFrame, name: str) -> str:
    if name in design.numbers:
        values = design.numbers.loc[images.index, name].groupby(images["plant_id"]).mean().dropna()
        span = " to ".join(dict.fromkeys(f"{each:g}" for each in (values.min(), values.max())))
        known = f"{span}, in {counted(len(values), 'plant')}" if len(values) else "not given"
        return f"{name}: {known}."
    if name not in design.outline.levels:
        raise InputError(name, "there is no such column", f"Use {some(design.outline.levels, 12)}")
    plants = images.groupby("direction" if name == "view" else name)["plant_id"].nunique()
    listed = some(
        (f"{level} ({counted(count, 'plant')})" for level, count in plants.items()), LISTED
    )
    return f"{name}, {len(plants):,} in all: {listed}."


def _rounds(images: pd.DataFrame) -> str:
    dates = images["time"].dropna()
    span = f", from {dates.min():%Y-%m-%d} to {dates.max():%Y-%m-%d}" if len(dates) else ""
    return counted(images["round"].nunique(), "round") + span


def describe(design: Design, plan: Plan, images: pd.DataFrame) -> Conclusions:
    plants = sorted(images["plant_id"].unique())
    size = (
        f"{counted(len(plants), 'plant')} and {counted(len(images), 'image')} in {_rounds(images)}."
    )
    labels = [name for name in ("genotype", "treatment", "view") if name in design.outline.levels]
    dates = sorted(images["time"].dropna().dt.date.unique())
    match plan.topic:
        case "plants":
            return Conclusions([size, f"Plants: {some(plants, LISTED)}."])
        case "dates":
            return Conclusions([size, f"Dates: {some(dates, 2 * LISTED) or 'not known'}."])
        case "traits":
            traits = ", ".join(f"{name} ({unit})" for name, unit in design.outline.traits.items())
            own = [f"Your own: {some(design.outline.numbers, LISTED)}."] * bool(
                design.outline.numbers
            )
            return Conclusions([f"Traits: {traits}.", *own])
        case "column":
            return Conclusions([_column(design, images, str(plan.column))])
    return Conclusions([size, *(_column(design, images, name) for name in labels)])


def describe_flags(traits: pd.DataFrame) -> Conclusions:
    flagged = traits[traits["qc"] != ""]
    sentences = [
        f"{flag}: {counted(count, 'image')} "
        f"({some(traits.loc[has_flag(traits, flag), 'image'])}). {FLAGS[flag]}"
        for flag, count in flag_counts(traits).items()
        if count
    ]
    total = f"Flagged: {len(flagged):,} of {counted(len(traits), 'image')}."
    return Conclusions(
        [total, *sentences],
        [],
        {"flagged": flagged.filter(["image", "cell", "plant_id", "qc", "lineage_id"])},
    )
