"""Map a photo's colours to those that a colour card is published to have."""

import cv2
import numpy as np

from phytoflow.store.arrays import Floats, Rgb
from phytoflow.tasks.calibration.cards import Card
from phytoflow.tasks.calibration.chart import PUBLISHED_SRGB

GAMMA = 2.2
CYAN = 17
"""It lies outside sRGB, so its published value is itself clipped."""
MIN_CHIPS = 4
MIN_CHIPS_FOR_MIXING = 12
POWERS = GAMMA * np.geomspace(0.5, 2, 71)
MIXING_RESTRAINT = 0.05


def _fit(seen: Floats, published: Floats, power: float) -> tuple[float, float, Floats]:
    """The error, the power, and the matrix that takes seen ** power to linear light."""
    # Weights that make an error count as it would in sRGB levels, not in light.
    weights = published.mean(axis=1, keepdims=True) ** (1 - GAMMA)
    have, want = seen**power * weights, published**GAMMA * weights
    gains = (have * want).sum(axis=0) / (have**2).sum(axis=0)
    matrix = np.diag(gains)
    if len(seen) >= MIN_CHIPS_FOR_MIXING:
        unmixed = MIXING_RESTRAINT * np.eye(3)
        matrix @= np.linalg.lstsq(np.vstack([have * gains, unmixed]), np.vstack([want, unmixed]))[0]
    fitted = (seen**power @ matrix).clip(0, 1) ** (1 / GAMMA)
    return float(((fitted - published) ** 2).sum()), power, matrix


def corrected(rgb: Rgb, card: Card) -> Rgb | None:
    """One contrast and a gain for each channel, and with many chips a mixing of the channels too.

    None if too few chips are known and unclipped.
    """
    chips = [
        chip
        for chip, colour in card.colours.items()
        if chip != CYAN and colour.min() > 2 and colour.max() < 253
    ]
    if len(chips) < MIN_CHIPS:
        return None
    seen = np.array([card.colours[chip] for chip in chips], float) / 255
    published = PUBLISHED_SRGB[chips] / 255
    _, power, matrix = min((_fit(seen, published, each) for each in POWERS), key=lambda fit: fit[0])
    if not rgb.size:
        return rgb.copy()
    light = cv2.LUT(rgb, np.linspace(0, 1, 256, dtype=np.float32) ** np.float32(power))
    levels = cv2.pow(cv2.transform(light, matrix.T).clip(0, 1), 1 / GAMMA)
    return cv2.convertScaleAbs(levels, alpha=255)
