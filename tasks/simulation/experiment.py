"""Simulate a whole experiment, whose true masks and effects are known."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import product
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd
from PIL import Image

from phytoflow.store.arrays import Mask, Rgb
from phytoflow.store.progress import Progress
from phytoflow.store.requests import View
from phytoflow.tasks.simulation import backdrops, camera, plants, props
from phytoflow.tasks.simulation.canvas import Canvas, hsv, to_bytes

SOIL_LINE = 0.82
FIRST_SIZE, LARGEST_GAIN = 0.16, 0.46
"""As shares of the image's side, for a growth factor of 1."""


@dataclass(frozen=True)
class Design:
    """A plant's gain in size is its genotype's factor × its treatment's × its own noise."""

    genotypes: Mapping[str, float] = field(
        default_factory=lambda: {"Alta": 1.0, "Media": 0.75, "Nana": 0.5}
    )
    treatments: Mapping[str, float] = field(
        default_factory=lambda: {"control": 1.0, "drought": 0.6}
    )
    interactions: Mapping[tuple[str, str], float] = field(default_factory=dict)
    """Further factors for a genotype under a treatment."""
    replicates: int = 3
    rounds: int = 4
    views: tuple[View, ...] = ("side",)
    plant_noise: float = 0.05
    """The standard deviation of the logarithm of a plant's own factor."""
    pixels: int = 512
    mm_per_px: float = 1.2
    first_day: date = date(2025, 3, 3)
    days_between: int = 4
    seed: int = 0


@dataclass(frozen=True)
class Simulated:
    images: Path
    metadata: Path
    masks: Path
    truth: pd.DataFrame
    """For each image: its metadata, `growth_factor`, and the true `area_px` and `height_px`."""


def _photograph(
    design: Design, plant: int, occasion: int, view: View, size: float
) -> tuple[Rgb, Mask]:
    """A plant keeps its shape from round to round, while the light and the noise change."""
    shape, light = (
        np.random.default_rng([design.seed, plant]),
        np.random.default_rng([design.seed, plant, 1 + occasion]),
    )
    side = 2 * design.pixels
    canvas = Canvas(backdrops.wall(light, (side, side), hsv(210, 0.05, 0.86)), light)
    canvas.shadow_depth = 0.15
    species = plants.Species(
        hsv(shape.normal(100, 4), 0.62, 0.48), hsv(90, 0.55, 0.5), lobe_depth=0.06, lobes=7
    )
    pot = hsv(20, 0.15, 0.2)
    if view == "side":
        base = np.array([0.5, SOIL_LINE]) * side
        props.draw_pot_side(canvas, base, 0.2 * side, pot)
        plants.draw_shoot(
            canvas, species, shape, base, 0.85 * size * side, 9, (0.07 + 0.24 * size) * side
        )
    else:
        centre = np.full(2, side / 2)
        props.draw_pot_top(canvas, centre, 0.2 * side, pot, square=False)
        plants.draw_rosette(canvas, species, shape, centre, 0.6 * size * side, leaves=8)
    rgb, mask = (
        cv2.resize(layer, (design.pixels, design.pixels), interpolation=cv2.INTER_AREA)
        for layer in (canvas.rgb, canvas.mask)
    )
    rgb = to_bytes(
        camera.weather(rgb, light) * light.normal(1, 0.03) + light.normal(0, 2, rgb.shape)
    )
    return rgb, np.where(mask > 127, 255, 0).astype(np.uint8)


def _schedule(design: Design) -> Iterator[dict[str, Any]]:
    rng = np.random.default_rng(design.seed)
    pots = list(product(design.genotypes, design.treatments, range(1, design.replicates + 1)))
    for plant, (genotype, treatment, replicate) in enumerate(pots, start=1):
        factor = design.genotypes[genotype] * design.treatments[treatment]
        factor *= design.interactions.get((genotype, treatment), 1) * rng.lognormal(
            0, design.plant_noise
        )
        for occasion, view in product(range(design.rounds), design.views):
            day = design.first_day + timedelta(occasion * design.days_between)
            yield {
                "image": f"P{plant:03}_{day}_{view}.png",
                "plant_id": f"P{plant:03}",
                "genotype": genotype,
                "treatment": treatment,
                "replicate": replicate,
                "date": day,
                "view": view,
                "growth_factor": factor,
                "plant": plant,
                "occasion": occasion,
            }


def simulate(design: Design, folder: Path) -> Simulated:
    """Write images/, metadata.csv, and the answers in truth/ and truth.csv."""
    images, masks, rows = folder / "images", folder / "truth", list(_schedule(design))
    for each in (images, masks):
        each.mkdir(parents=True, exist_ok=True)
    progress = Progress("Simulating", len(rows))
    for row in rows:
        plant, occasion = row.pop("plant"), row.pop("occasion")
        # Growth starts slowly, speeds up and levels off.
        grown = (1 - np.cos(np.pi * occasion / max(design.rounds - 1, 1))) / 2
        size = FIRST_SIZE + LARGEST_GAIN * row["growth_factor"] * grown
        rgb, mask = _photograph(design, plant, occasion, row["view"], size)
        Image.fromarray(rgb).save(images / row["image"], compress_level=1)
        Image.fromarray(mask).save(masks / row["image"])
        _, top, _, height = cv2.boundingRect(mask)
        row["area_px"] = cv2.countNonZero(mask)
        row["height_px"] = (
            round(SOIL_LINE * design.pixels) - top if row["view"] == "side" else height
        )
        progress.advance()
    truth = pd.DataFrame(rows)
    truth.to_csv(folder / "truth.csv", index=False)
    truth.drop(columns=["growth_factor", "area_px", "height_px"]).to_csv(
        folder / "metadata.csv", index=False
    )
    return Simulated(images, folder / "metadata.csv", masks, truth)
