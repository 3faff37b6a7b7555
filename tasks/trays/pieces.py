"""The connected pieces of a mask. One may be a plant, a part of one, several, or dirt."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from phytoflow.store.arrays import Floats, Integers, Mask

MIN_AREA = 4


@dataclass(frozen=True)
class Pieces:
    labels: Integers
    areas: Integers
    """By label. The background, label 0, has none."""
    boxes: Integers
    """Left, top, width and height, by label."""

    @classmethod
    def of(cls, mask: Mask) -> Self:
        _, labels, statistics, _ = cv2.connectedComponentsWithStats(mask)
        statistics[0] = 0
        return cls(labels, statistics[:, cv2.CC_STAT_AREA], statistics[:, :4])

    def window(self, piece: int) -> tuple[slice, slice]:
        left, top, width, height = self.boxes[piece]
        return slice(top, top + height), slice(left, left + width)


def typical_area(areas: Integers) -> float:
    """A median weighted by size, which neither many specks nor one large card can capture."""
    ordered = np.sort(areas)
    sizes = np.cumsum(np.sqrt(ordered))
    return float(ordered[np.searchsorted(sizes, sizes[-1] / 2)])


def points_of(mask: Mask) -> Integers:
    """The x and y of each pixel."""
    return np.argwhere(mask)[:, ::-1]


def shrunk(image: Floats, step: int) -> Floats:
    """The mean of each square of `step` pixels, so that a thin leaf fades but does not break."""
    height, width = image.shape
    whole = np.pad(image, ((0, -height % step), (0, -width % step)))
    return cv2.resize(whole, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
