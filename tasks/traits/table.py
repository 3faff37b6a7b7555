"""Join stored measurements with today's metadata, scale and flags."""

from collections.abc import Collection

import pandas as pd

from phytoflow.store.errors import InputError
from phytoflow.store.requests import RunRequest
from phytoflow.tasks.readiness.linking import PLANT, Links
from phytoflow.tasks.traits.definitions import BY_NAME, TRAITS
from phytoflow.tasks.traits.quality import quality_flags, seen_from

FACTS = ["several_plants", "touches_top_or_side", "touches_bottom", "confidence"]
OPTIONAL = ["genotype", "treatment", "tray"]


def _with_heights(rows: pd.DataFrame, base_row: int | None) -> pd.DataFrame:
    side = seen_from(rows, "side")
    base = rows["base_y_px"] if base_row is None else rows["base_y_px"] * 0 + base_row
    above_base = base - rows["bbox_top_px"]
    return rows.assign(
        base_y_px=base.where(side),
        height_px=above_base.where(above_base > 0).where(side, rows["bbox_height_px"]),
        height_above_frame_px=rows["height_above_frame_px"].where(side),
    )


def trait_table(
    links: Links, measured: pd.DataFrame, unreadable: Collection[str], request: RunRequest
) -> pd.DataFrame:
    """A row for each photo. `measured` is indexed by the photo's name and has `lineage_id`."""
    names = [trait.name for trait in TRAITS]
    numbers = measured.reindex(index=links.fields.index, columns=[*names, *FACTS]).astype(float)
    rows = _with_heights(links.fields.join(numbers), request.base_row)
    if (request.base_row or 0) > (rows["bbox_top_px"] + rows["height_above_frame_px"]).min():
        raise InputError(
            "--base-row", f"row {request.base_row} is below the image", "Count pixels from the top"
        )
    traits = rows[names].copy()
    if request.mm_per_px:
        for trait in (trait for trait in TRAITS if trait.scalable):
            factor = request.mm_per_px ** (2 if trait.unit == "px²" else 1)
            traits[trait.calibrated.name] = rows[trait.name] * factor
    fields = links.fields.drop(columns=[name for name in OPTIONAL if rows[name].isna().all()])
    reserved = {"image", "qc", "confidence", "lineage_id", *links.fields.columns, *BY_NAME}
    own = links.own_columns
    for name in reserved & set(own.columns):
        free = f"metadata_{name}"
        while free in own:
            free += "_"
        own = own.rename(columns={name: free})
    parts = [
        fields,
        own,
        quality_flags(rows, unreadable, links.unmatched).rename("qc"),
        traits,
        rows["confidence"],
        measured["lineage_id"].reindex(rows.index),
    ]
    table = pd.concat(parts, axis=1).rename_axis(None)
    table.insert(0, "image", table.index)
    return table.sort_values([*PLANT, "round", "view", "image"])
