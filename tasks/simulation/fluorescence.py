"""Dark, Fo and Fm frames of a plant whose Fv/Fm is known."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from phytoflow.store.arrays import Floats, Mask
from phytoflow.tasks.sensors.fluorescence import FluorescenceOptions

HEALTHY, FULLY_STRESSED = 0.82, 0.5


def mottle(shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """Smooth patches, with a standard deviation a little under 1."""
    return cv2.resize(rng.normal(size=(12, 12)), shape[::-1], interpolation=cv2.INTER_CUBIC)


def write_fluorescence(
    stem: Path, plant: Mask, stress: float, rng: np.random.Generator
) -> dict[str, float]:
    inside, shape = plant > 0, plant.shape
    usual = HEALTHY + stress * (FULLY_STRESSED - HEALTHY)
    ratio = usual + (0.008 + 0.04 * stress) * mottle(shape, rng)
    fm = 28_000 * (1 - 0.3 * stress) * (1 + 0.06 * mottle(shape, rng))
    fo = fm * (1 - ratio)
    # The background reflects a little of the lamp, whatever the flash does.
    stray = 900 + 150 * mottle(shape, rng)
    offset = np.broadcast_to(np.linspace(900, 500, shape[1]), shape)
    lights = {
        "dark": np.zeros(shape),
        "Fo": np.where(inside, fo, stray),
        "Fm": np.where(inside, fm, stray),
    }
    for name, light in lights.items():
        counts = rng.normal(offset + light, np.sqrt(40**2 + light)).astype(np.uint16)
        Image.fromarray(counts).save(f"{stem}_{name}.png", compress_level=1)
    if not inside.any():
        return {}
    stressed = ratio[inside] < FluorescenceOptions.of().stressed_below
    return {
        "fo_dn": float(np.median(fo[inside])),
        "fm_dn": float(np.median(fm[inside])),
        "fv_dn": float(np.median((fm - fo)[inside])),
        "fv_fm_ratio": float(np.median(ratio[inside])),
        "fv_fm_sd_ratio": float(ratio[inside].std()),
        "stressed_share_ratio": float(stressed.mean()),
    }
