"""Measure heights from where a plant's base usually is."""

import pandas as pd

MIN_ROUNDS = 3
MAX_USUAL_SHIFT, MAX_CORRECTION = 0.015, 0.05
"""As shares of the image's height. More than this means that the pot or the camera has moved."""


def from_usual_base(rows: pd.DataFrame) -> pd.DataFrame:
    """A leaf in front of the pot lowers the base in one image, which would pass for growth."""
    if "base_y_px" not in rows:
        return rows
    series = [rows["experiment"], rows["plant_id"], rows["modality"], rows["view"]]
    bases, frame = (
        rows["base_y_px"].groupby(series),
        rows["bbox_top_px"] + rows["height_above_frame_px"],
    )
    shift = bases.transform("median") - rows["base_y_px"]
    steady = shift.abs().groupby(series).transform("median") <= MAX_USUAL_SHIFT * frame
    usable = (
        steady & (bases.transform("count") >= MIN_ROUNDS) & (shift.abs() <= MAX_CORRECTION * frame)
    )
    height = rows["height_px"] + shift.where(usable & (rows["height_px"] + shift > 0), 0)
    names = rows.columns.intersection(["height_px", "height_mm"])
    return rows.assign(
        **{name: rows[name] * (height / rows["height_px"]).fillna(1) for name in names}
    )
