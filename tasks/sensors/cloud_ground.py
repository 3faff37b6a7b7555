"""Tell the ground from the plants, by its shape alone. Lengths are millimetres."""

import math

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from phytoflow.store.arrays import Floats
from phytoflow.tasks.sensors.cloud_geometry import (
    filled,
    footprint,
    from_above,
    surface,
    traced,
    voxels,
)

MAX_TILT = math.radians(30)
MIN_WIDTH_MM = 30


def _lowest_plane(points: Floats, cell: float) -> Floats | None:
    """RANSAC: the normal of the fullest roughly level plane with next to nothing under it."""
    rng = np.random.default_rng(0)
    sample = rng.choice(points, 3000)
    # Drawn from the lowest point of each column too, since a big plant outnumbers its ground.
    rising = points[np.argsort(points[:, 2])]
    _, columns = voxels(rising * [1, 1, 0], 4 * cell)
    lowest = rising[np.unique(columns, return_index=True)[1]]
    a, b, c = rng.choice(lowest, (3, 500))
    normals = np.cross(b - a, c - a)
    level = np.abs(normals[:, 2]) > math.cos(MAX_TILT) * np.linalg.norm(normals, axis=1)
    normals, a = normals[level] / normals[level, 2:], a[level]
    above = sample @ normals.T - (a * normals).sum(axis=1)
    votes = (np.abs(above) < cell).sum(axis=0) * ((above < -5 * cell).mean(axis=0) < 0.005)
    if votes.max(initial=0) < 30:
        return None
    heights = above[:, votes.argmax()]
    for _ in range(3):
        middle, reach = surface(heights, 0, cell)
        near = sample[np.abs(heights - middle) <= reach]
        normal = np.linalg.svd(near - near.mean(axis=0), full_matrices=False)[2][2]
        heights = (sample - near.mean(axis=0)) @ normal
        heights -= heights[np.abs(heights).argmin()]
    return np.asarray(normal * np.sign(normal[2]))


def level_ground(points: Floats, cell: float) -> tuple[Floats, float] | None:
    """The points turned so that the ground is at z = 0, and how high its roughness reaches.

    Flat leaves are no ground: they leave gaps in their outline that nothing above accounts for.
    """
    thinned, _ = voxels(points, cell)
    normal = _lowest_plane(thinned, cell)
    if normal is None or normal[2] < math.cos(MAX_TILT):
        return None
    turn = Rotation.align_vectors([[0, 0, 1]], [normal])[0].as_matrix().T
    thinned, points = thinned @ turn, points @ turn
    heights = np.sort(thinned[:, 2])
    low = heights[heights < heights[len(heights) // 200] + 6 * cell]
    level, reach = surface(heights, low[len(low) // 2], cell)
    pixels, shape = from_above(thinned, cell)
    on = thinned[:, 2] <= level + reach
    outline = cv2.convexHull(pixels[on])
    inside, ground = filled(outline, shape) > 0, footprint(pixels[on], shape)
    sheltered = footprint(pixels[~on], shape) > 0
    if (
        min(cv2.minAreaRect(outline)[1]) * cell < max(MIN_WIDTH_MM, 12 * reach)
        or ((ground > 0) | sheltered)[inside].mean() < 0.9
        or ((ground > 0) & ~sheltered)[inside].mean() < 0.1
        or traced(outline, ground) < 0.6
    ):
        return None
    return points - [0, 0, level], reach
