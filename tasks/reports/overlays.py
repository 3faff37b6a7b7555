"""A small picture of what was measured."""

from dataclasses import dataclass

import cv2
import numpy as np

from phytoflow.store.arrays import Mask, Rgb
from phytoflow.tasks.segmentation.preparation import rescaled, tone_curve

SIDE = 420
MEASURED = (255, 0, 200)
PRUNED = (0, 200, 255)


@dataclass(frozen=True)
class Overlay:
    jpeg: bytes
    rows: tuple[int, int]
    """The rows of the photo at which the picture starts and ends."""


def _window(found: Mask) -> tuple[slice, slice]:
    """A square around all that was found, with room to show what may have been missed."""
    left, top, width, height = cv2.boundingRect(found)
    span = max(1.5 * max(width, height), 0.35 * max(found.shape)) if width else max(found.shape)
    window = []
    for centre, limit in zip((top + height / 2, left + width / 2), found.shape, strict=True):
        length = max(1, int(min(span, limit)))
        start = int(np.clip(centre - length / 2, 0, limit - length))
        window.append(slice(start, start + length))
    return window[0], window[1]


def draw_overlay(rgb: Rgb, found: Mask, plant: Mask) -> Overlay:
    window = _window(found)
    height, width = found[window].shape
    shape = [max(1, round(SIDE * side / max(height, width))) for side in (height, width)]
    picture = rescaled(rgb[window], *shape)
    picture = cv2.LUT(picture, tone_curve(picture))
    for mask, colour in ((found[window] & ~plant[window], PRUNED), (plant[window], MEASURED)):
        inside = (rescaled(mask, *shape) > 60).astype(np.uint8)
        # The line runs just outside the mask, so that it hides no thin stem.
        picture[cv2.dilate(inside, np.ones((3, 3), np.uint8)) > inside] = colour
    options = [
        cv2.IMWRITE_JPEG_QUALITY,
        80,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444,
    ]
    _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), options)
    return Overlay(jpeg.tobytes(), (window[0].start, window[0].stop))
