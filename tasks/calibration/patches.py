"""Patches of one plain colour, such as a card's chips and a size marker, and their edges."""

from collections.abc import Iterator

import cv2
import numpy as np

from phytoflow.store.arrays import Floats, Integers, Rgb

EDGE_STEPS = (4, 9, 20)
"""Changes of level that count as an edge: for dim photos, ordinary ones and noisy ones."""
MIN_SIDE = 5


def shrunk(rgb: Rgb, long_side: int) -> tuple[Rgb, int]:
    """The photo at about `long_side`, and the whole number that it was divided by."""
    factor = max(1, min(round(max(rgb.shape[:2]) / long_side), *rgb.shape[:2]))
    height, width = rgb.shape[0] // factor, rgb.shape[1] // factor
    whole = rgb[: height * factor, : width * factor]
    return cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA), factor


def plain_patches(rgb: Rgb) -> Iterator[Integers]:
    """Outlines, which lie a little inside the true edges. A patch may come more than once."""
    spread = cv2.morphologyEx(
        cv2.GaussianBlur(rgb, (3, 3), 0.6), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)
    )
    red, green, blue = cv2.split(spread)
    change = cv2.max(cv2.max(red, green), blue)
    for step in EDGE_STEPS:
        plain = cv2.morphologyEx(
            (change < step).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)
        )
        outlines, _ = cv2.findContours(plain, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        for outline in outlines:
            # The outline of a hole runs the other way, and has a positive area.
            if cv2.contourArea(outline, oriented=True) <= -(MIN_SIDE**2):
                yield outline


def sampled(rgb: Rgb, places: Floats) -> Floats:
    """Colours at complex places x + iy, between pixels too; NaN outside the frame."""
    flat = places.reshape(-1, places.shape[-1])
    x, y = flat.real.astype(np.float32), flat.imag.astype(np.float32)
    colours = cv2.remap(rgb, x, y, cv2.INTER_LINEAR).astype(np.float32)
    colours[(x < 0) | (y < 0) | (x > rgb.shape[1] - 1) | (y > rgb.shape[0] - 1)] = np.nan
    return colours.reshape(*places.shape, 3)


def edge_along(profiles: Floats, reach: Floats) -> Floats:
    """Where colour changes fastest in each profile (... × len(reach) × 3); NaN if it leaves the
    frame."""
    change = np.linalg.norm(np.diff(profiles, axis=-2), axis=-1)
    peak = np.maximum(change - change.max(axis=-1, keepdims=True) / 2, 0) + 1e-9
    return np.asarray(peak @ (reach[1:] + reach[:-1]) / 2 / peak.sum(axis=-1))
