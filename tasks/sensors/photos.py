"""Photos of shoots, in colour or in near infrared. The model makes their masks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from phytoflow.store.arrays import Mask, Rgb
from phytoflow.store.requests import Request
from phytoflow.tasks.readiness.facilities import best_renderings
from phytoflow.tasks.readiness.rgb import SUFFIXES, read_rgb
from phytoflow.tasks.sensors.contract import Capture, Sensor
from phytoflow.tasks.traits.colour import colour_traits
from phytoflow.tasks.traits.definitions import COLOUR_TRAITS

LEMNATEC_CAMERA = re.compile(r"(NIR|IR|FLUO?|PSII)[_ ][ST]V(?![^\W_])")


@dataclass(frozen=True)
class PhotoSignal:
    rgb: Rgb

    def picture(self) -> Rgb:
        return self.rgb

    def mask(self) -> Mask:
        """Only the model can tell."""
        return np.zeros(self.rgb.shape[:2], np.uint8)

    def traits(self, plant: Mask, all_plants: Mask) -> dict[str, float]:
        left, top, width, height = cv2.boundingRect(plant)
        box = slice(top, top + height), slice(left, left + width)
        return colour_traits(self.rgb[box], plant[box])

    def array(self) -> Rgb:
        return self.rgb


def _photos(paths: Sequence[Path], declared: bool, camera: str | None) -> list[Capture]:
    named = (
        (path, LEMNATEC_CAMERA.match(path.name))
        for path in paths
        if path.suffix.lower() in SUFFIXES
    )
    own = [path for path, says in named if (says[1] == camera if says else declared or not camera)]
    return [Capture(path) for path in best_renderings(own)]


def _read(capture: Capture, options: Request) -> PhotoSignal:
    return PhotoSignal(read_rgb(capture.path))


RGB = Sensor(
    "rgb", COLOUR_TRAITS, Request, lambda paths, _, said: _photos(paths, said, None), _read
)
NIR = Sensor(
    "nir",
    tuple(trait for trait in COLOUR_TRAITS if trait.name.startswith("lightness")),
    Request,
    lambda paths, _, said: _photos(paths, said, "NIR"),
    _read,
)
