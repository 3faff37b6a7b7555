"""Operations on a map of one quantity, such as Fm or temperature. NaN is no data."""

import cv2
import numpy as np

from phytoflow.store.arrays import Flags, Floats, Integers, Mask, Rgb

MIN_PART_PX = 12
MIN_SHARE_MEASURED = 0.9
"""Pixels go missing at the ends of a sensor's range, so what is left of them is biased."""


def _levels(values: Floats, low: float, high: float) -> Integers:
    scaled = np.nan_to_num((values - low) / ((high - low) or 1))
    return np.asarray(np.clip(scaled, 0, 1) * 255, np.uint8)


def _span(values: Floats) -> tuple[float, float]:
    """Without the few most extreme pixels, which may be faulty."""
    known = values[np.isfinite(values)]
    low, high = np.percentile(known, [0.01, 99.99]) if known.size else (0, 0)
    return float(low), float(high)


def grey_picture(values: Floats) -> Rgb:
    return cv2.cvtColor(_levels(values, *_span(values)), cv2.COLOR_GRAY2RGB)


def otsu_level(values: Floats) -> float:
    low, high = _span(values)
    _, above = cv2.threshold(_levels(values, low, high), 0, 1, cv2.THRESH_OTSU)
    if above.all() or not above.any():
        return low
    return float(values[above == 0].max() + values[above == 1].min()) / 2


def noise_of(values: Floats) -> float:
    """The standard deviation of a pixel, from the median difference between neighbours."""
    return float(np.median(np.abs(np.diff(values)))) * 1.4826 / 2**0.5


def parts_where(candidates: Flags, evidence: Flags, share: float, among: Flags) -> Mask:
    """The connected parts, specks aside, with evidence in that share of their pixels `among`."""
    count, labels = cv2.connectedComponents(candidates.astype(np.uint8))
    area, asked, agreed = (
        np.bincount(labels[chosen], minlength=count)
        for chosen in (candidates, among, among & evidence)
    )
    kept = (area >= MIN_PART_PX) & (agreed > share * asked)
    return np.asarray(kept[np.asarray(labels, np.int32)] * np.uint8(255))


def measured(values: Floats) -> Floats | None:
    """The values that are known, or None if too few are to stand for the rest."""
    known = values[np.isfinite(values)].astype(float)
    return known if known.size >= max(1, MIN_SHARE_MEASURED * values.size) else None
