"""Carry a photo's mask over to another camera.

A matrix is 3 × 3, and takes (x, y, 1) in the photo to the same place in the other camera's picture.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from phytoflow.store.arrays import Floats, Mask, Rgb
from phytoflow.store.errors import InputError
from phytoflow.tasks.sensors.alignment import Fit, fits, warped

MIN_SPREAD = 0.02
"""Points lie on a line if they spread less than this share as far across it as along it."""
MAX_MISS_SHARE, MAX_MISS_PX = 0.02, 2
MAX_STRETCH = 2
MIN_AGREEMENT = 0.65
MIN_LEAD = 0.05
SAME_MASK_DICE = 0.8


class RegistrationError(ValueError):
    """The two views do not agree well enough to trust the fit."""


def fit_points(pairs: Sequence[Sequence[float]]) -> Floats:
    """Each pair is x and y in the photo, then x and y in the other camera.

    Two fix a scale, a turn and a shift. Three or more fix an affine map, which may also mirror.
    """

    def refuse(cause: str, fix: str) -> InputError:
        return InputError("the matching points", cause, fix)

    if len(pairs) < 2 or any(len(pair) != 4 or not np.isfinite(pair).all() for pair in pairs):
        fix = "Give x and y in the photo, then x and y in the other camera, for each"
        raise refuse("there must be at least two, of four numbers each", fix)
    photo, other = np.hsplit(np.array(pairs, float), 2)
    if len(pairs) == 2:
        # A third corner at a right angle to the two makes the affine map a similarity.
        photo, other = (
            np.vstack([each, each[0] + (each[1] - each[0])[::-1] * [-1, 1]])
            for each in (photo, other)
        )
    for points in (photo, other):
        along, across = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
        if along < 1 or across < MIN_SPREAD * along:
            raise refuse("they coincide or lie on one line", "Spread them over the picture")
    source = np.column_stack([photo, np.ones(len(photo))])
    matrix = np.linalg.lstsq(source, other)[0].T
    miss = np.linalg.norm(source @ matrix.T - other, axis=1).max()
    check = "Check that each pair marks the same spot in both pictures"
    if miss > max(MAX_MISS_PX, MAX_MISS_SHARE * np.ptp(other, axis=0).max()):
        raise refuse(f"they contradict each other, by up to {miss:.0f} px", check)
    if np.linalg.cond(matrix[:, :2]) > MAX_STRETCH:
        raise refuse(f"they stretch one direction over {MAX_STRETCH} times as much", check)
    return np.vstack([matrix, [0, 0, 1]])


def carry_over(mask: Mask, matrix: Floats, shape: tuple[int, ...]) -> Mask:
    """A pixel of the other camera is plant if over half of it is."""
    return cv2.threshold(warped(mask, matrix, shape[1::-1]), 127, 255, cv2.THRESH_BINARY)[1]


def _same_mask(one: Fit, other: Fit, photo_mask: Mask, shape: tuple[int, ...]) -> bool:
    a, b = (carry_over(photo_mask, fit.matrix, shape) for fit in (one, other))
    return bool(2 * np.minimum(a, b).sum() >= SAME_MASK_DICE * (a.sum() + b.sum()))


def register(photo_mask: Mask, own_mask: Mask, picture: Rgb) -> Floats:
    """The scale, shift, small turn and, if need be, mirroring that lay the photo's plants on
    those in the other camera's rough mask or in its picture."""
    if not photo_mask.any():
        raise RegistrationError("there is no plant in the photo")
    found = fits(photo_mask, [own_mask, cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)])
    best = max(found, key=lambda fit: fit.agreement, default=None)
    if best is None or best.agreement < MIN_AGREEMENT:
        raise RegistrationError("the photo's plant matches nothing in this camera's view")
    close = [fit for fit in found if fit.agreement > best.agreement - MIN_LEAD and fit is not best]
    if not all(_same_mask(best, fit, photo_mask, own_mask.shape) for fit in close):
        raise RegistrationError("the photo's plant fits this camera's view in several ways")
    # A symmetric plant is no evidence of a mirror.
    return max([best, *close], key=lambda fit: (not fit.mirrored, fit.agreement)).matrix
