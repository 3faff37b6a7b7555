"""Surfaces that fill the frame behind a plant."""

import cv2
import numpy as np
from numpy.random import Generator

from phytoflow.store.arrays import Floats, Rgb
from phytoflow.tasks.simulation.canvas import hsv, noise, to_bytes
from phytoflow.tasks.simulation.props import earth, material


def wall(rng: Generator, shape: tuple[int, int], colour: Floats) -> Rgb:
    """A sheet or a cloth, unevenly lit and perhaps folded."""
    light = rng.uniform(0, 0.12) * noise(rng, shape, shape[0] / 2)
    if rng.random() < 0.3:
        folds = noise(rng, (shape[0] // 8, shape[1]), shape[0] / rng.uniform(8, 30))
        light += rng.uniform(0.02, 0.2) * cv2.resize(folds, shape[::-1])
    return to_bytes((1 + light)[..., None] * colour.astype(np.float32))


def soil(rng: Generator, shape: tuple[int, int]) -> Rgb:
    """Clods at several scales, lit from one side, with crevices and pale grains."""
    grain = shape[0] * rng.uniform(0.003, 0.012)
    relief = np.sum([noise(rng, shape, grain * 2.5**level) * 1.7**level for level in range(4)], 0)
    slope = np.roll(relief, 2, axis=rng.integers(2)) - relief
    light = 1 + rng.uniform(0.08, 0.3) * slope / slope.std() + rng.uniform(0, 0.03) * relief
    light[relief < rng.uniform(-14, -4)] *= rng.uniform(0.25, 0.7)
    light[noise(rng, shape, 2 * grain) > rng.uniform(1.8, 3.5)] = rng.uniform(1.5, 3)
    tint = 1 + 0.025 * noise(rng, (*shape, 3), 5 * grain)
    return to_bytes(light[..., None] * tint * earth(rng).astype(np.float32))


def mesh(rng: Generator, shape: tuple[int, int]) -> Rgb:
    """Netting, weave or tiles."""
    pitch, wobble = shape[0] * rng.uniform(0.09, 0.45) ** 2, rng.choice([0, 0.15])
    rows, columns = np.indices(shape, dtype=np.float32) / pitch
    drift = wobble * noise(rng, shape, 2 * pitch)
    thread = rng.uniform(0.05, 0.45)
    threads = ((rows + drift) % 1 < thread) | ((columns - drift) % 1 < thread)
    ground = wall(rng, shape, material(rng))
    return np.where(threads[..., None], wall(rng, shape, material(rng)), ground)


def any_wall(rng: Generator, shape: tuple[int, int]) -> Rgb:
    hue = rng.uniform(0, 360)
    backlit = hsv(hue, rng.uniform(0, 0.08), 1) * rng.uniform(0.9, 1.2)
    black = hsv(hue, rng.uniform(0, 0.3), rng.uniform(0.01, 0.1))
    tinted = hsv(hue, rng.uniform(0.1, 0.45), rng.uniform(0.4, 0.95))
    choices = [backlit, black, tinted, material(rng)]
    return wall(rng, shape, choices[rng.choice(4, p=[0.3, 0.25, 0.15, 0.3])])
