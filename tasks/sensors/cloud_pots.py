"""Find pots and trays: round or rectangular walls and soil at the foot of a piece of the cloud."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from phytoflow.store.arrays import Flags, Floats, Integers
from phytoflow.tasks.sensors.cloud_geometry import (
    filled,
    footprint,
    from_above,
    grown,
    pieces,
    surface,
    traced,
    voxels,
)

MIN_POT_MM = 30
MAX_LEAN = 0.08
"""One side of a rim may be higher than the rest by this share of the pot's width."""


def _is_regular(outline: Integers) -> bool:
    """A circle or a rectangle."""
    radius, (width, length) = cv2.minEnclosingCircle(outline)[1], cv2.minAreaRect(outline)[1]
    return cv2.contourArea(outline) > min(0.88 * math.pi * radius**2, 0.9 * width * length)


def _pot_outlines(pixels: Integers, shape: tuple[int, int], cell: float) -> Iterator[Integers]:
    """The rings and discs in a level slice. A leaf's shadow may cut one into parts."""
    if not len(pixels):
        return
    drawn = footprint(pixels, shape)
    parts, _ = cv2.findContours(drawn, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for outline in map(cv2.convexHull, [*parts, pixels]):
        wide = min(cv2.minAreaRect(outline)[1]) >= max(MIN_POT_MM / cell, 10)
        if wide and _is_regular(outline) and traced(outline, drawn) > 0.75:
            yield outline


def _pots(
    pixels: Integers, heights: Floats, shape: tuple[int, int], cell: float
) -> Iterator[tuple[Integers, Integers, float]]:
    """For each pot in one piece: the outlines of its mouth and its lip, and its rim's height."""

    def slice_at(level: float, within: Flags) -> Integers:
        points = pixels[(heights >= level) & (heights < level + 3 * cell)]
        return np.asarray(points[within[points[:, 1], points[:, 0]]])

    free = np.ones(shape, bool)
    foot = slice_at(heights.min(), free)
    if max(cv2.minAreaRect(foot)[1]) * cell < MIN_POT_MM / 2:
        return  # It stands on a stem.
    under = filled(cv2.convexHull(foot), shape) > 0
    for start in np.arange(heights.min(), heights.max() + cell, 1.5 * cell):
        for outline in _pot_outlines(slice_at(start, free), shape, cell):
            inside = filled(outline, shape) > 0
            if free[inside].mean() < 0.8 or under[inside].mean() < 0.2:
                continue
            rim, outlines = start + 2 * cell, [outline]
            # The wall is followed up, also where leaves cross it.
            for level in np.arange(start, heights.max(), cell):
                wall = slice_at(level, grown(filled(outline, shape), 3))
                if traced(outline, footprint(wall, shape)) < 0.7:
                    break
                if _is_regular(next_outline := cv2.convexHull(wall)):
                    outline = next_outline
                rim = level + 2 * cell
                outlines.append(outline)
            if cv2.contourArea(outline) < 0.7 * max(map(cv2.contourArea, outlines)):
                return  # A ball or a cone of foliage narrows to its top.
            # A wall that goes on after a step is found again higher up.
            around = grown(filled(outline, shape), 10)
            if not list(_pot_outlines(slice_at(rim, around), shape, cell)):
                lips = _pot_outlines(slice_at(rim - 2 * cell, around), shape, cell)
                lip = max([outline, *lips], key=cv2.contourArea)
                free &= ~grown(filled(lip, shape), 1)
                # Five cells down, the wall has not yet spread into the lip.
                yield outlines[-5:][0], lip, float(rim)


def _soil(
    pixels: Integers, heights: Floats, middle: Flags, cell: float
) -> tuple[float, float] | None:
    """The surface that covers most of a pot's middle; the higher one, if its bottom does too."""
    if not len(heights):
        return None
    levels = np.arange(heights.min(), heights.max() + cell, cell)
    layers = (pixels[np.abs(heights - level) <= 1.5 * cell] for level in levels)
    cover = np.array([footprint(layer, middle.shape)[middle].mean() / 255 for layer in layers])
    if cover.max() < 0.2:
        return None
    return surface(heights, levels[cover >= 0.9 * cover.max()][-1], 1.5 * cell)


def _large_pieces(points: Floats, cell: float) -> list[Flags]:
    """The lowest first. Seen only from above a pot is in parts, so all together come last."""
    labels, sizes = pieces(points, cell)
    large = [labels == label for label in np.flatnonzero(sizes * cell > 2 * MIN_POT_MM)]
    return [*sorted(large, key=lambda piece: points[piece, 2].min()), labels >= 0]


def remove_pots(points: Floats, standing: Flags, cell: float) -> tuple[Flags, Floats]:
    """Which standing points are neither pot nor soil, and the soil's height under each point."""
    pixels, shape = from_above(points, cell, margin=12)
    at, heights = (pixels[:, 1], pixels[:, 0]), points[:, 2]
    kept, by_wall = standing.copy(), np.zeros(len(points), bool)
    soil = np.full(len(points), np.nan)
    # One point for each cell, so that a densely scanned stem does not outvote the soil.
    sample = np.zeros(len(points), bool)
    sample[np.unique(voxels(points, cell)[1], return_index=True)[1]] = True
    for members in _large_pieces(points[standing], cell):
        piece = np.flatnonzero(standing)[members & np.isnan(soil[standing])]
        if not len(piece):
            continue
        for mouth, lip, rim in _pots(pixels[piece], heights[piece], shape, cell):
            pot = filled(lip, shape)
            over, middle = grown(pot, 2)[at], grown(filled(mouth, shape), -3)
            inner = sample & middle[at] & (heights <= rim + 2 * cell)
            level, reach = _soil(pixels[inner], heights[inner], middle, cell) or (rim, 0)
            kept &= ~over | ((heights > level + reach) & (middle[at] | (heights > rim)))
            soil[over] = level
            lean = MAX_LEAN * cell * max(cv2.minAreaRect(lip)[1])
            by_wall |= (grown(pot, 6) & ~grown(pot, -6))[at] & (heights <= rim + lean)
    if (kept & by_wall).any():
        # What is left of a wall lies along it, while a leaf that crosses it leads away.
        labels, _ = pieces(points[kept], cell)
        kept[kept] = np.isin(labels, labels[~by_wall[kept]])
    return kept, soil
