"""Bring photos of any size and brightness to the range that the network knows."""

import cv2
import numpy as np

from phytoflow.store.arrays import Floats, Rgb

MAX_GAIN = 5
GAMMA = 0.75


def rescaled(image: Rgb, height: int, width: int) -> Rgb:
    """Averages when it shrinks, so that thin stems fade instead of breaking up."""
    # Exact halving is many times faster than shrinking by an arbitrary factor.
    while image.shape[0] >= 2 * height and image.shape[1] >= 2 * width:
        half = (image.shape[1] // 2, image.shape[0] // 2)
        image = cv2.resize(image, half, interpolation=cv2.INTER_LINEAR)
    method = cv2.INTER_AREA if image.shape[0] > height else cv2.INTER_LINEAR
    return cv2.resize(image, (width, height), interpolation=method)


def tone_curve(rgb: Rgb) -> Floats:
    """A look-up table that puts the highlights near white and opens the shadows."""
    highlights = np.percentile(cv2.cvtColor(rgb[::2, ::2], cv2.COLOR_RGB2GRAY), 99.7)
    gain = np.clip(200 / max(float(highlights), 1), 1, MAX_GAIN)
    return np.array(np.round(255 * np.clip(np.linspace(0, gain, 256), 0, 1) ** GAMMA), np.uint8)
