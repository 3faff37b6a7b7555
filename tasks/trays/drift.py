"""Find how far a tray has moved, from where its plants were expected and where they are."""

import cv2
import numpy as np

from phytoflow.store.arrays import Floats, Mask
from phytoflow.tasks.trays.pieces import shrunk

BINS_APART = 32
"""The search's resolution, from one plant to the next."""
REACH = 0.75
"""Of the distance between plants: the longest move."""
MIN_GAIN = 1.1
"""Growth also moves a plant's bulk, so a move must fit this much better than none."""
RIVAL = 0.95
MIN_PLANTS = 3


def spacing(centres: Floats) -> float:
    """The usual distance to the nearest neighbour, of two or more."""
    from scipy.spatial import KDTree

    return float(np.median(KDTree(centres).query(centres, k=2)[0][:, 1]))


def drift(mask: Mask, centres: Floats) -> tuple[Floats, bool]:
    """The shift that puts the centres on plants, and whether a quite different one does as well."""
    if len(centres) < MIN_PLANTS or (apart := spacing(centres)) < 1:
        return np.zeros(2), False
    step = max(1, round(apart / BINS_APART))
    apart, reach = apart / step, round(REACH * apart / step)
    # The root lets many small plants outvote one large one.
    density = np.sqrt(cv2.GaussianBlur(shrunk(mask, step).astype(np.float32), (0, 0), apart / 10))
    padded, side = np.pad(density, reach), 2 * reach + 1
    places = np.clip(centres // step, 0, np.array(density.shape[::-1]) - 1).astype(int)
    views = np.array([padded[y : y + side, x : x + side] for x, y in places])
    shifts = np.indices((side, side))[::-1].transpose(1, 2, 0) - reach
    scores = views.sum(axis=0) * (1 - 0.3 * (shifts**2).sum(axis=2) / apart**2)
    best = np.unravel_index(scores.argmax(), scores.shape)
    votes = views[:, best[0], best[1]]
    agreed = np.count_nonzero(votes > 0.2 * votes.max()) >= MIN_PLANTS
    if not agreed or scores[best] <= MIN_GAIN * scores[reach, reach]:
        return np.zeros(2), False
    rivals = np.linalg.norm(shifts - shifts[best], axis=2) > apart / 2
    return shifts[best] * step, bool(scores.max(where=rivals, initial=0) > RIVAL * scores[best])
