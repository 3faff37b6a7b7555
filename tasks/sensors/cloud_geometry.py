"""Voxels, pieces, surfaces and outlines of a cloud: rows of x, y and z, in millimetres, z up."""

import math

import cv2
import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from phytoflow.store.arrays import Flags, Floats, Integers, Mask

NEIGHBOURS = 8
ROUGHNESS_SDS = 4
CELLS_ACROSS = 250
STRAY_SHARE = 0.002
STRAY_CELLS = 12
MIN_STRAY_CELL_MM = 0.8
"""A scanner leaves a fuzz of loose points on a leaf, which is still that leaf."""


def extent(points: Floats) -> float:
    """The longest side of the box around all but the outermost points, which may be far strays."""
    return float(np.ptp(np.percentile(points, [0.5, 99.5], axis=0), axis=0).max())


def spacing(points: Floats, percentile: float = 50) -> float:
    """The side of the square of surface that a point stands for."""
    neighbours = min(NEIGHBOURS, len(points) - 1)
    sample = points[:: 1 + len(points) // 2000]
    reach, _ = KDTree(points, balanced_tree=False).query(sample, [neighbours + 1])
    return float(np.percentile(reach, percentile)) * math.sqrt(math.pi / NEIGHBOURS)


def voxels(points: Floats, side: float) -> tuple[Floats, Integers]:
    """One point of each cube that holds any, and the cube of each point."""
    cubes = np.floor((points - points.min(axis=0)) / side).astype(np.int64)
    owner, filled = pd.factorize(cubes @ [2**42, 2**21, 1])
    chosen = np.empty(len(filled), np.intp)
    chosen[owner] = np.arange(len(points))
    return points[chosen], owner


def cell_size(points: Floats) -> float:
    """A length at which even the sparsely scanned surfaces have no holes."""
    finest = extent(points) / CELLS_ACROSS
    return max(finest, 1.2 * spacing(voxels(points, finest)[0], 80))


def pieces(points: Floats, cell: float) -> tuple[Integers, Integers]:
    """The connected piece of each point, and the number of cells in each piece."""
    centres, owner = voxels(points, cell)
    pairs = KDTree(centres).query_pairs(2.5 * cell, output_type="ndarray")
    links = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(len(centres),) * 2)
    labels = connected_components(links, directed=False)[1]
    return labels[owner], np.bincount(labels)


def is_stray(points: Floats, cell: float) -> Flags:
    """In a speck that touches nothing else."""
    labels, sizes = pieces(points, max(cell, MIN_STRAY_CELL_MM))
    return np.asarray(sizes[labels] < np.clip(STRAY_SHARE * sizes.sum(), 5, STRAY_CELLS))


def footprint(pixels: Integers, shape: tuple[int, ...]) -> Mask:
    """Draws columns and rows, and closes the gaps that sampling leaves between them."""
    mask = np.zeros(shape, np.uint8)
    mask[pixels[:, 1], pixels[:, 0]] = 255
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
    return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, disc)


def from_above(points: Floats, side: float, margin: int = 8) -> tuple[Integers, tuple[int, int]]:
    """Each point's column and row, with y pointing up the picture, and the picture's shape."""
    flat = points[:, :2] * [1, -1]
    pixels = np.rint((flat - flat.min(axis=0)) / side).astype(np.int32) + margin
    width, height = pixels.max(axis=0) + 1 + margin
    return pixels, (int(height), int(width))


def surface(heights: Floats, level: float, cell: float) -> tuple[float, float]:
    """The level of the surface that is near this one, and how far its roughness reaches."""
    reach = cell
    for _ in range(5):
        near = heights[np.abs(heights - level) <= max(reach, cell)]
        level = float(np.median(near))
        reach = ROUGHNESS_SDS * 1.4826 * float(np.median(np.abs(near - level)))
    return level, float(np.clip(reach, cell / 2, 8 * cell))


def filled(outline: Integers, shape: tuple[int, ...]) -> Mask:
    return cv2.fillConvexPoly(np.zeros(shape, np.uint8), outline, 255)


def grown(mask: Mask, cells: int) -> Flags:
    """Shrunk, if `cells` is negative."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * abs(cells) + 1,) * 2)
    return np.asarray((cv2.dilate if cells > 0 else cv2.erode)(mask, disc) > 0)


def traced(outline: Integers, drawn: Mask) -> float:
    """The share of an outline that has points along it."""
    line = cv2.polylines(np.zeros_like(drawn), [outline], True, 255)
    return float(grown(drawn, 2)[line > 0].mean())
