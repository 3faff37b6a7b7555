"""Length, depth and diameter of the roots in a colour or near-infrared photo."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from pydantic import Field

from phytoflow.store.arrays import Flags, Mask, Rgb
from phytoflow.store.requests import Request
from phytoflow.tasks.readiness.rgb import SUFFIXES, read_rgb
from phytoflow.tasks.sensors.contract import Capture, Sensor
from phytoflow.tasks.sensors.root_masks import find_roots
from phytoflow.tasks.traits.definitions import Trait

CHORD_PX = 6
PINHOLE_PX = 12
AROUND = np.ones((3, 3), np.uint8)

TRAITS = (
    Trait("root_length_px", "px", "The length of the roots' centre lines, less spurs.", True),
    Trait("root_depth_px", "px", "From the highest root pixel to the lowest.", True),
    Trait("root_diameter_px", "px", "The mean diameter: area_px / root_length_px.", True),
)


class RootOptions(Request):
    shade: Literal["auto", "bright", "dark"] = Field(
        "auto", description="Whether the roots are brighter or darker than their background."
    )


def _neighbours(skeleton: Flags) -> Flags:
    return np.asarray(cv2.filter2D(skeleton.astype(np.uint8), -1, AROUND) * skeleton - skeleton)


def _centre_lines(roots: Mask) -> Flags:
    """A bump or a pinhole gives the skeleton a spur or a loop that is no root."""
    from skimage.morphology import remove_small_holes, skeletonize

    solid = remove_small_holes(roots > 0, max_size=PINHOLE_PX)
    skeleton = skeletonize(solid)
    radii = cv2.distanceTransform(solid.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    neighbours = _neighbours(skeleton)
    forks = neighbours > 2
    count, branches = cv2.connectedComponents((skeleton & ~forks).astype(np.uint8))
    by_fork = skeleton & (cv2.dilate(forks.astype(np.uint8), AROUND) > 0)
    parent_radius = np.zeros(count)
    np.maximum.at(parent_radius, branches[by_fork], radii[by_fork] + 1)
    is_spur = np.bincount(branches[skeleton], minlength=count) < 2 * parent_radius
    is_spur &= np.bincount(branches[neighbours == 1], minlength=count) > 0
    return np.asarray(skeleton & ~is_spur[branches])


def root_length(roots: Mask) -> float:
    """Measured by chords, since steps from pixel to pixel are up to 8% too long on a slant."""
    lines = _centre_lines(np.pad(roots, 1))
    # An outline runs along a thin line twice.
    outlines, _ = cv2.findContours(lines.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    chords = sum(
        np.linalg.norm(np.roll(outline, CHORD_PX, axis=0) - outline, axis=2).sum()
        for outline in outlines
    )
    # Chords that turn around a tip fall short of it.
    tips = np.count_nonzero(_neighbours(lines) == 1)
    return float(chords / CHORD_PX / 2 + tips * CHORD_PX / 4)


@dataclass(frozen=True)
class RootPhoto:
    rgb: Rgb
    shade: str

    def picture(self) -> Rgb:
        return self.rgb

    def mask(self) -> Mask:
        return find_roots(self.rgb, self.shade)

    def traits(self, plant: Mask, all_plants: Mask) -> dict[str, float]:
        left, top, width, height = cv2.boundingRect(plant)
        values = {"root_depth_px": float(height)}
        if length := root_length(plant[top : top + height, left : left + width]):
            values["root_length_px"] = length
            values["root_diameter_px"] = cv2.countNonZero(plant) / length
        return values

    def array(self) -> Rgb:
        return self.rgb


def read(capture: Capture, options: RootOptions) -> RootPhoto:
    return RootPhoto(read_rgb(capture.path), options.shade)


def find(paths: Sequence[Path], options: RootOptions, declared: bool) -> list[Capture]:
    """Nothing in a photo's format says that it shows roots."""
    return [Capture(path) for path in paths if declared and path.suffix.lower() in SUFFIXES]


ROOTS = Sensor("root", TRAITS, RootOptions, find, read, "root_length_px", in_one_piece=False)
