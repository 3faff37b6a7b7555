"""Which of an experiment's images a plan needs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from phytoflow.store.errors import InputError, some
from phytoflow.store.plans import Plan

if TYPE_CHECKING:
    from phytoflow.tasks.analysis.design import Design


def _has(design: Design, column: str, values: list[str]) -> pd.Series[bool]:
    levels = design.outline.levels
    if column not in levels:
        raise InputError(column, "the experiment has no such labels", f"Use {some(levels, 12)}")
    if unknown := sorted(set(values) - set(levels[column])):
        raise InputError(
            some(unknown), f"there is no such {column}", f"Use {some(levels[column], 12)}"
        )
    return design.images["direction" if column == "view" else column].astype("str").isin(values)


def _two_sided(design: Design, plan: Plan) -> pd.Series[bool]:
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
