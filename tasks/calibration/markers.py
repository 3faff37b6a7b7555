"""Find a round size marker of one plain colour, and measure it."""

import cv2
import numpy as np

from phytoflow.store.arrays import Flags, Floats, Integers, Mask, Rgb
from phytoflow.tasks.calibration.patches import edge_along, plain_patches, sampled, shrunk

SEARCH_SIDE = 1200
MIN_DIAMETER = 14
"""In the photo as it is searched."""
MIN_SHARE_IN_FRAME = 0.6
ALIKE = 0.08
"""Markers of one kind are within this share of their median."""
RAYS = np.exp(2j * np.pi * np.arange(72) / 72)
INSIDE = np.sqrt(np.linspace(0.01, 0.72, 12))[:, None] * RAYS


def _circle_through(points: Floats) -> tuple[complex, float]:
    design = np.column_stack([points.real, points.imag, np.ones(len(points))])
    x, y, _ = np.linalg.lstsq(design, abs(points) ** 2)[0] / 2
    return complex(x, y), float(abs(points - complex(x, y)).mean())


def _rough_circle(outline: Integers, shape: tuple[int, ...]) -> tuple[complex, float] | None:
    """From the hull, since writing on a marker bites into its outline."""
    hull = cv2.convexHull(outline)[:, 0]
    area, reach = cv2.contourArea(hull), cv2.minEnclosingCircle(hull)[1]
    if 2 * reach + 4 < MIN_DIAMETER or cv2.contourArea(outline) < 0.6 * area:
        return None
    corners = hull[((hull > 0) & (hull < np.array(shape[1::-1]) - 1)).all(axis=1)] @ [1, 1j]
    fullness = 0.75 if len(corners) == len(hull) else MIN_SHARE_IN_FRAME
    if len(corners) < 6 or area < fullness * np.pi * reach**2:
        return None
    centre, radius = _circle_through(corners)
    if np.median(abs(abs(corners - centre) - radius)) > 0.4 + 0.04 * radius or radius > 1.2 * reach:
        return None
    return centre - (0.5 + 0.5j), radius + 1.5


def _rim(rgb: Rgb, centre: complex, radius: float) -> tuple[Floats, Flags]:
    """The edge on each ray that stays in the frame, and whether it lies on one smooth oval."""
    reach = radius + (2.5 + 0.1 * radius) * np.linspace(-1, 1, 41)
    radii = edge_along(sampled(rgb, centre + RAYS[:, None] * reach), reach)
    rays, radii = RAYS[np.isfinite(radii)], radii[np.isfinite(radii)]
    design = np.column_stack([np.ones(len(rays)), *_waves(rays)])
    on_oval = np.ones(len(rays), bool)
    for slack in (6, 3, 1.5, 1):
        fitted = design @ np.linalg.lstsq(design[on_oval], radii[on_oval])[0]
        on_oval = abs(radii - fitted) < slack * (0.3 + 0.012 * radius)
    return centre + rays * radii, on_oval


def _waves(rays: Floats) -> list[Floats]:
    """What a shifted centre and a slight tilt add to a circle's radius."""
    return [rays.real, rays.imag, (rays**2).real, (rays**2).imag]


def _is_plain_disc(rgb: Rgb, plant: Mask, centre: complex, radius: float) -> bool:
    """One colour but for some writing, no plant, and no rim, within or around, as a pot has."""
    places = centre + radius * INSIDE
    inside = sampled(rgb, places)
    seen = np.isfinite(inside[..., 0])
    if (plant[places[seen].imag.astype(int), places[seen].real.astype(int)] > 0).mean() > 0.15:
        return False
    colour = np.median(inside[seen], axis=0)
    around = sampled(rgb, centre + (radius * np.linspace(1.06, 1.45, 8)[:, None] + 2) * RAYS)
    around = around[:, np.isfinite(around).all(axis=(0, 2))]
    if not around.size:
        return False
    contrast = np.percentile(np.linalg.norm(around[0] - colour, axis=1), 8)
    lip = sampled(rgb, centre + (0.97 * radius - 2) * RAYS[None])
    rings = np.vstack([np.median(around - around[0], axis=1), np.nanmedian(lip - colour, axis=1)])
    unevenness = np.percentile(np.linalg.norm(inside[seen] - colour, axis=1), 60)
    clutter = np.percentile(np.linalg.norm(around - np.median(around, axis=(0, 1)), axis=2), 90)
    # A dark spot on a patterned ground is a hole, in a mesh or in soil.
    hole = colour.max() < 0.5 * np.median(around.max(axis=2)) and clutter > 0.2 * contrast
    return bool(
        contrast > 25
        and not hole
        and unevenness < 0.15 * contrast
        and np.linalg.norm(rings, axis=1).max() < 0.3 * contrast
    )


def _measured(rgb: Rgb, centre: complex, radius: float) -> tuple[complex, float] | None:
    for needed in (0.5, 0.8):
        points, on_oval = _rim(rgb, centre, radius)
        if len(points) < MIN_SHARE_IN_FRAME * len(RAYS) or on_oval.mean() < needed:
            return None
        centre, radius = _circle_through(points[on_oval])
    offsets = points[on_oval] - centre
    flattening = 2 * abs(np.mean((abs(offsets) / radius - 1) * (offsets / abs(offsets)) ** 2))
    # Tilt shortens one axis, so the other is the true diameter.
    return (centre, radius * (1 + flattening)) if flattening < 0.07 else None


def find_marker(rgb: Rgb, plant: Mask, region: tuple[int, int, int, int] | None) -> float | None:
    """The diameter in pixels: the median of several alike, and None if their sizes differ.

    `region` is the left, top, width and height of the part in which to look.
    """
    left, top, width, height = region or (0, 0, rgb.shape[1], rgb.shape[0])
    part = rgb[top : top + height, left : left + width]
    if not part.size:
        return None
    small, factor = shrunk(part, SEARCH_SIDE)
    found: list[tuple[complex, float]] = []
    for outline in plain_patches(small):
        if rough := _rough_circle(outline, small.shape):
            centre = (rough[0] + 0.5 + 0.5j) * factor - (0.5 + 0.5j) + complex(left, top)
            if any(abs(centre - other) < radius for other, radius in found):
                continue
            disc = _measured(rgb, centre, rough[1] * factor)
            if disc and 2 * disc[1] >= MIN_DIAMETER * factor and _is_plain_disc(rgb, plant, *disc):
                found.append(disc)
    if not found:
        return None
    diameters = 2 * np.array([radius for _, radius in found])
    middle = float(np.median(diameters))
    return middle if (abs(diameters / middle - 1) <= ALIKE).all() else None
