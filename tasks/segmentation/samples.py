"""An endless supply of training pictures: rendered, real, and collages of the two."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from phytoflow.store.arrays import Floats, Mask, Rgb
from phytoflow.tasks.segmentation.preparation import rescaled
from phytoflow.tasks.simulation import camera, scenes
from phytoflow.tasks.simulation.canvas import Canvas


@dataclass(frozen=True)
class Labelled:
    rgb: Rgb
    mask: Mask


def _placed(photo: Labelled, rng: Generator, size: int, span: float, centre: Floats) -> Labelled:
    """A `size` square that shows `span` pixels of the photo around `centre`, perhaps turned."""
    scale = size / span
    shrink = min(1.0, scale)
    angle = rng.choice([0, 0, 90, 180, 270]) + rng.normal(0, 4)
    pivot = centre * shrink
    warp: Floats = cv2.getRotationMatrix2D(pivot.tolist(), angle, scale / shrink)
    warp[:, 2] += size / 2 - pivot
    rgb, mask = (
        cv2.warpAffine(
            cv2.resize(layer, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA),
            warp,
            (size, size),
            borderMode=cv2.BORDER_REFLECT,
        )
        for layer in (photo.rgb, photo.mask)
    )
    return Labelled(rgb, mask)


def _crop(photo: Labelled, rng: Generator, size: int) -> Labelled:
    height, width = photo.mask.shape
    centre = rng.uniform(0.2, 0.8, 2) * [width, height]
    return _placed(photo, rng, size, min(height, width) * rng.uniform(0.35, 1.1), centre)


def _paste_plant(canvas: Canvas, photo: Labelled) -> None:
    """Cut the real plant out and put it on the canvas in another colour."""
    rng = canvas.rng
    left, top, width, height = cv2.boundingRect(photo.mask)
    centre = np.array([left, top]) + rng.uniform(0.3, 0.7, 2) * [width, height]
    cut = _placed(photo, rng, canvas.size, max(width, height, 50) * rng.uniform(0.6, 2.2), centre)
    colours = cv2.cvtColor(cut.rgb, cv2.COLOR_RGB2HSV).astype(np.float32)
    turn = rng.uniform(-85, -20) if rng.random() < 0.15 else rng.uniform(-8, 28)
    colours[..., 0] = (colours[..., 0] + turn) % 180
    colours[..., 1:] *= [rng.uniform(0.3, 1.1), rng.uniform(0.4, 1.3)]
    plant = cv2.cvtColor(np.clip(colours, 0, 255).astype(np.uint8), cv2.COLOR_HSV2RGB)
    # The outermost pixels carry the old background.
    inside = cut.mask > 230
    canvas.rgb[inside], canvas.mask[inside] = plant[inside], 255


def draw_sample(rng: Generator, photo_sets: Sequence[Sequence[Labelled]], size: int) -> Labelled:
    """One `size` square. Each set of photos is drawn from equally often, whatever its size."""
    kind = rng.choice(["rendered", "real", "on real", "cut out"], p=[0.62, 0.14, 0.1, 0.14])
    # Drawing large and shrinking gives the part-covered pixels of a real edge.
    drawn = max(size, 640)
    if kind == "rendered" or not photo_sets:
        canvas = scenes.empty_scene(rng, drawn)
        scenes.add_plants(canvas)
        canvas.rgb = camera.weather(canvas.rgb, rng)
    else:
        photos = photo_sets[int(rng.integers(len(photo_sets)))]
        photo = photos[int(rng.integers(len(photos)))]
        if kind == "cut out":
            canvas = scenes.empty_scene(rng, drawn)
            canvas.rgb = camera.weather(canvas.rgb, rng)
            _paste_plant(canvas, photo)
        else:
            crop = _crop(photo, rng, drawn)
            canvas = Canvas(crop.rgb, rng, crop.mask)
            if kind == "on real":
                (scenes.add_side_view if rng.random() < 0.5 else scenes.add_top_view)(canvas)
    if rng.random() < 0.15:
        scenes.add_clutter(canvas, 1)
    span = int(drawn * rng.uniform(0.5, 0.9)) if rng.random() < 0.35 else drawn
    left, top = rng.integers(drawn - span + 1, size=2)
    rgb, mask = (
        rescaled(layer[top : top + span, left : left + span], size, size)
        for layer in (canvas.rgb, canvas.mask)
    )
    return Labelled(camera.photograph(rgb, rng), mask)
