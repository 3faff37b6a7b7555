"""A laser scan of a potted plant on a bench, by a scanner that is not quite level."""

import math
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from phytoflow.store.arrays import Floats, Mask

FRAME_MM = 160
LEAF_STEP_MM, STEP_MM = 0.5, 1.5
POT_RADIUS_MM, RIM_MM, SOIL_MM = 40, 60, 52
NOISE_MM = 0.05


def tube(bottom: float, top: float, radii: tuple[float, float], step: float) -> Floats:
    heights, angles = np.meshgrid(
        np.arange(bottom, top, step), np.arange(0, 2 * math.pi, step / max(radii))
    )
    radius = np.interp(heights, [bottom, top], radii)
    return np.dstack([radius * np.cos(angles), radius * np.sin(angles), heights]).reshape(-1, 3)


def sheet(reach: float, height: float, step: float = STEP_MM) -> Floats:
    x, y = np.mgrid[-reach:reach:step, -reach:reach:step].reshape(2, -1)
    return np.column_stack([x, y, np.full(len(x), height)])


def pot(rng: np.random.Generator) -> Floats:
    soil = sheet(POT_RADIUS_MM, SOIL_MM)
    soil = soil[np.hypot(soil[:, 0], soil[:, 1]) < 0.96 * POT_RADIUS_MM]
    soil[:, 2] += rng.normal(0, 0.5, len(soil))
    return np.vstack([soil, tube(0, RIM_MM, (0.8 * POT_RADIUS_MM, POT_RADIUS_MM), STEP_MM)])


def _shoot(plant: Mask, height: float) -> Floats:
    """Leaves that arch away from the top of a stem."""
    zoom = FRAME_MM / LEAF_STEP_MM / max(plant.shape)
    rows, columns = np.nonzero(cv2.resize(plant, None, fx=zoom, fy=zoom) > 127)
    flat = np.column_stack([columns, -rows]) * LEAF_STEP_MM
    flat -= flat[np.linalg.norm(flat - flat.mean(axis=0), axis=1).argmin()]
    droop = 0.4 * height * ((flat**2).sum(axis=1) / (FRAME_MM / 2) ** 2).clip(max=1)
    leaves = np.column_stack([flat, SOIL_MM + height - droop])
    return np.vstack([leaves, tube(SOIL_MM, SOIL_MM + height, (1.2, 0.8), LEAF_STEP_MM)])


def write_point_cloud(
    stem: Path, plant: Mask, stress: float, rng: np.random.Generator
) -> dict[str, float]:
    """`plant` is the outline from above. Stress makes the plant shorter."""
    import trimesh

    parts, truth = [sheet(0.6 * FRAME_MM, 0), pot(rng)], {}
    if plant.any():
        height = rng.uniform(75, 85) * (1 - 0.5 * stress)
        parts.append(shoot := _shoot(plant, height))
        truth = {
            "height_mm": height,
            "width_mm": float(pdist(shoot[ConvexHull(shoot[:, :2]).vertices, :2]).max()),
            "projected_area_mm2": cv2.countNonZero(plant) * (FRAME_MM / max(plant.shape)) ** 2,
            "hull_volume_mm3": ConvexHull(shoot).volume,
        }
    parts.append(rng.uniform([-FRAME_MM, -FRAME_MM, -40], [FRAME_MM, FRAME_MM, 300], (30, 3)))
    points = Rotation.from_rotvec([*rng.uniform(-0.08, 0.08, 2), 0]).apply(np.vstack(parts))
    points += rng.normal(0, NOISE_MM, points.shape) + rng.uniform(-500, 500, 3)
    stem.with_name(stem.name + ".ply").write_bytes(
        trimesh.PointCloud(points).export(file_type="ply")
    )
    return truth
