"""Move a mask's edge out to where the photo's own colours put it, if they leave no doubt."""

import cv2
import numpy as np

from phytoflow.store.arrays import Mask, Rgb

SAMPLES = 20_000
MARGIN, SURROUNDINGS = 0.004, 0.03
"""As shares of the image's side: what lies between these distances from the mask is background."""
MAX_MISSED, MAX_MISTAKEN = 0.15, 0.003
"""Colour is trusted only if it errs on less of the mask, and of its surroundings, than this."""
MAX_GAIN = 1.5
MIN_PIXELS = 100
BLOCK_ROWS = 256


def _grown(mask: Mask, reach: int) -> Mask:
    return cv2.dilate(mask, np.ones((1 + 2 * reach,) * 2, np.uint8))


def _widened(rgb: Rgb, mask: Mask, margin: int, reach: int) -> Mask:
    # The surroundings are wide, so they are sampled on a coarse grid.
    step = max(1, margin // 2)
    near = _grown(mask, margin)[::step, ::step]
    around = _grown(near, (reach - margin) // step) > near
    places = np.flatnonzero(mask)
    plant = rgb[np.unravel_index(places[:: 1 + len(places) // SAMPLES], mask.shape)].astype(float)
    ground = rgb[::step, ::step][around]
    ground = ground[:: 1 + len(ground) // SAMPLES].astype(float)
    if min(len(plant), len(ground)) < MIN_PIXELS:
        return mask
    # Fisher's discriminant, cut halfway: a pixel on the edge is plant if plant covers half of it.
    spread = np.cov(plant.T) + np.cov(ground.T) + np.eye(3)
    axis = np.linalg.solve(spread, plant.mean(axis=0) - ground.mean(axis=0))
    cut = (np.median(plant @ axis) + np.median(ground @ axis)) / 2
    if np.mean(plant @ axis < cut) > MAX_MISSED or np.mean(ground @ axis > cut) > MAX_MISTAKEN:
        return mask
    blocks = (rgb[top : top + BLOCK_ROWS] for top in range(0, len(rgb), BLOCK_ROWS))
    alike = np.vstack([cv2.transform(each.astype(np.float32), axis[None]) > cut for each in blocks])
    count, found = cv2.connectedComponents(cv2.bitwise_or(mask, alike.view(np.uint8)))
    parts = np.asarray(found, np.int32)
    kept = np.zeros(count, np.uint8)
    kept[parts.ravel()[places]] = 255
    grown: Mask = kept.take(parts)
    return grown if cv2.countNonZero(grown) <= MAX_GAIN * len(places) else mask


def with_true_edges(rgb: Rgb, mask: Mask) -> Mask:
    """Adds what hangs on to the mask and is nearer to its colour than to the ground's."""
    margin, reach = (max(2, round(share * mask.size**0.5)) for share in (MARGIN, SURROUNDINGS))
    left, top, width, height = cv2.boundingRect(mask)
    box = (
        slice(max(top - reach, 0), top + height + reach),
        slice(max(left - reach, 0), left + width + reach),
    )
    mask[box] = _widened(rgb[box], np.ascontiguousarray(mask[box]), margin, reach)
    return mask
