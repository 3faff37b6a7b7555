"""Colour, from the pixels under a mask that is not empty. Photos are taken to be sRGB."""

import math

import cv2
import numpy as np

from phytoflow.store.arrays import Floats, Mask, Rgb

MAX_PIXELS = 250_000
"""A larger plant is sampled evenly, to about this many pixels."""

HUE_BANDS = {"green": (65, 180), "yellow": (42, 65), "purple": (250, 15), "brown": (15, 42)}
"""Degrees of HSV hue. Brightness has no part in a class, so that exposure does not change it."""
MIN_SATURATION = 0.1
MIN_CHROMA = 2.5 / 255
"""Where the channels differ by less, hue is the sensor's noise."""


def class_shares(hue: Floats, saturation: Floats, value: Floats) -> dict[str, float]:
    coloured = (saturation >= MIN_SATURATION) & (saturation * value >= MIN_CHROMA)
    # Dark pixels often lie exactly on a band's edge, where rounding error must not choose.
    degrees = np.round(hue, 2)
    return {
        f"{name}_share_ratio": float(
            np.mean(coloured & ((degrees - start) % 360 < (end - start) % 360))
        )
        for name, (start, end) in HUE_BANDS.items()
    }


def colour_traits(rgb: Rgb, mask: Mask) -> dict[str, float]:
    """A grey photo has lightness, and no other colour trait."""
    places = np.flatnonzero(mask > 0)
    pixels = rgb.reshape(-1, 3)[places[:: math.ceil(len(places) / MAX_PIXELS)]]
    scaled = pixels[None].astype(np.float32) / 255
    lightness, green_to_red, blue_to_yellow = cv2.cvtColor(scaled, cv2.COLOR_RGB2LAB)[0].T
    traits = {
        "lightness_median_lab": np.median(lightness),
        "lightness_sd_lab": lightness.std(dtype=float),
    }
    hue, saturation, value = cv2.cvtColor(scaled, cv2.COLOR_RGB2HSV)[0].T
    if saturation.any():
        angles = np.radians(hue[saturation > 0])
        east, north = np.cos(angles).mean(dtype=float), np.sin(angles).mean(dtype=float)
        agreement = np.clip(math.hypot(east, north), 1e-12, 1)
        red, green, blue = pixels.mean(axis=0)
        traits |= {
            "red_mean_dn": red,
            "green_mean_dn": green,
            "blue_mean_dn": blue,
            "hue_mean_deg": math.degrees(math.atan2(north, east)) % 360,
            "hue_sd_deg": math.degrees(math.sqrt(2 * math.log(1 / agreement))),
            "saturation_median_ratio": np.median(saturation),
            "greenness_lab": -np.median(green_to_red),
            "yellowness_lab": np.median(blue_to_yellow),
            "green_red_ratio": green / red if red else math.nan,
            **class_shares(hue, saturation, value),
        }
    return {name: float(value) for name, value in traits.items()}
