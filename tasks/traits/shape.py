"""Size and shape, from a mask that is not empty."""

import math

import cv2
import numpy as np

from phytoflow.store.arrays import Mask

CENTRAL_SHARE = 0.6
"""The stem is sought among the middle columns that hold this share of the plant."""
STEM_REACH = 0.3
"""At this share of the plant's width from its middle, a point must be as far down to be the base.
Nearer in, the handicap falls with the square, since a stem is seldom exactly in the middle."""


def hull_area(mask: Mask) -> float:
    """Pixels count as squares, so a rectangle's hull is as large as the rectangle."""
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    centres = cv2.convexHull(np.vstack(outlines)).reshape(-1, 1, 2)
    corners = centres + np.array([[0, 0], [0, 1], [1, 0], [1, 1]], np.int32)
    return cv2.contourArea(cv2.convexHull(corners.reshape(-1, 2)))


def perimeter(mask: Mask) -> float:
    """Crofton's formula: from how often lines in four directions cross an edge."""
    padded = np.pad(mask, 1)
    straight = (padded[1:] != padded[:-1], padded[:, 1:] != padded[:, :-1])
    diagonal = (padded[1:, 1:] != padded[:-1, :-1], padded[1:, :-1] != padded[:-1, 1:])
    crossings = sum(map(np.count_nonzero, straight)) + sum(
        map(np.count_nonzero, diagonal)
    ) / math.sqrt(2)
    return float(math.pi / 8 * crossings)


def base_row(mask: Mask) -> int:
    """The row below the foot of the stem: the lowest point under the plant's middle.

    Leaves that droop beside the pot are passed over. One that hangs in front of it is not.
    """
    filled = np.count_nonzero(mask, axis=0)
    shares = 0.5 + CENTRAL_SHARE * np.array([-0.5, 0, 0.5])
    first, middle, last = np.searchsorted(np.cumsum(filled), shares * filled.sum())
    columns = first + np.flatnonzero(filled[first : last + 1])
    bottoms = len(mask) - np.argmax(mask[::-1, columns], axis=0)
    handicap = (columns - middle) ** 2 / (STEM_REACH * np.count_nonzero(filled))
    return int(bottoms[np.argmax(bottoms - handicap)])


def shape_traits(mask: Mask) -> dict[str, float]:
    left, top, width, height = cv2.boundingRect(mask)
    plant = np.ascontiguousarray(mask[top : top + height, left : left + width])
    moments = cv2.moments(plant, binaryImage=True)
    area, hull, edge = moments["m00"], hull_area(plant), perimeter(plant)
    return {
        "area_px": area,
        "width_px": width,
        "bbox_height_px": height,
        "height_above_frame_px": len(mask) - top,
        "hull_area_px": hull,
        "perimeter_px": edge,
        "compactness_ratio": area / hull,
        "roundness_ratio": min(1, 4 * math.pi * area / edge**2),
        "centroid_x_px": left + moments["m10"] / area,
        "centroid_y_px": top + moments["m01"] / area,
        "bbox_left_px": left,
        "bbox_top_px": top,
        "base_y_px": top + base_row(plant),
    }
