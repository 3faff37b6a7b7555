"""A tap root and its laterals against the glass of a box of soil."""

import math
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from phytoflow.store.arrays import Floats, Mask

FINE = 4
"""Roots are drawn this much larger, so that their edges are soft."""
STEPS, LATERALS = 40, 6
SOIL, ROOT = (70, 52, 40), (215, 200, 170)


def _root(start: Floats, length: float, angles: Floats, rng: np.random.Generator) -> Floats:
    """It turns from one angle to another, both counted from straight down."""
    headings = np.linspace(angles[0], angles[1], STEPS) + rng.normal(0, 0.025, STEPS).cumsum()
    steps = length / STEPS * np.column_stack([np.sin(headings), np.cos(headings)])
    return np.vstack([start, start + steps.cumsum(axis=0)])


def write_roots(
    stem: Path, plant: Mask, stress: float, rng: np.random.Generator
) -> dict[str, float]:
    """`plant` gives only the size of the frame. Stress makes the roots shorter."""
    height, width = plant.shape
    vigour, side = 1 - 0.5 * stress, min(height, width)
    tap = _root(np.array([width / 2, 0.05 * height]), 0.85 * height * vigour, np.zeros(2), rng)
    roots = [tap]
    for number in range(LATERALS):
        angles = (-1) ** number * np.array([math.pi / 2, 1])
        length = rng.uniform(0.2, 0.3) * side * vigour
        roots.append(_root(tap[4 + 5 * number], length, angles, rng))
    cover = np.zeros((height * FINE, width * FINE), np.uint8)
    for root in roots:
        thickness = max(2.5, side / 160) * (1.5 if root is tap else 1)
        cv2.polylines(
            cover, [np.rint(root * FINE).astype(np.int32)], False, 255, round(thickness * FINE)
        )
    share = cv2.resize(cover, (width, height), interpolation=cv2.INTER_AREA)[..., None] / 255
    grains = cv2.GaussianBlur(rng.normal(0, 45, (height, width)), (0, 0), 1.5)[..., None]
    light = np.linspace(1.1, 0.8, height)[:, None, None]
    photo = light * ((1 - share) * (grains + SOIL) + share * ROOT) + rng.normal(0, 3, share.shape)
    Image.fromarray(photo.clip(0, 255).astype(np.uint8)).save(stem.with_name(stem.name + ".png"))
    total = float(sum(np.linalg.norm(np.diff(root, axis=0), axis=1).sum() for root in roots))
    return {
        "root_length_px": total,
        "root_depth_px": cv2.boundingRect(cover)[3] / FINE,
        "root_diameter_px": float(share.sum()) / total,
    }
