"""Keep the one plant that an image is about, and drop stray specks and neighbours.

As in the APPL pipeline, connected parts are clustered by the overlap of their bounding boxes and
the largest cluster is kept. Keeping only the largest part would cut a plant at a thin stem.
"""

from collections.abc import Callable

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from phytoflow.store.arrays import Floats, Mask

GAP = 0.08
"""Boxes reach out by this share of their longer side, to bridge a stem too thin to be seen."""
MAX_PARTS = 2000
"""Only the largest parts are clustered, which bounds the pairwise comparison."""


def _touching(starts: Floats, ends: Floats, gap: float | tuple[float, float]) -> Floats:
    """A group number for each box, given as the x and y of its corners."""
    reach = 1 + np.multiply(gap, (ends - starts).max(axis=1, keepdims=True))
    reaches = ((starts - reach)[:, None] <= (ends + reach)[None]).all(axis=2)
    return np.asarray(connected_components(reaches & reaches.T, directed=False)[1])


def _clusters(starts: Floats, ends: Floats) -> Floats:
    """Clusters reach out as parts do, since a plant that is in pieces is no smaller for it."""
    groups = _touching(starts, ends, GAP)
    members = [groups == group for group in range(groups.max() + 1)]
    merged_starts = np.array([starts[each].min(axis=0) for each in members])
    merged_ends = np.array([ends[each].max(axis=0) for each in members])
    return np.asarray(_touching(merged_starts, merged_ends, GAP)[groups])


def _stacks(starts: Floats, ends: Floats) -> Floats:
    return _touching(starts, ends, (0, GAP))


def _largest(mask: Mask, group: Callable[[Floats, Floats], Floats]) -> Mask:
    left, top, width, height = cv2.boundingRect(mask)
    if not width:
        return mask
    window = np.s_[top : top + height, left : left + width]
    count, labels, statistics, _ = cv2.connectedComponentsWithStats(mask[window])
    areas = statistics[:, cv2.CC_STAT_AREA]
    parts = 1 + np.argsort(-areas[1:], kind="stable")[:MAX_PARTS]
    starts, sizes = np.hsplit(statistics[parts, :4], 2)
    groups = group(starts, starts + sizes)
    kept = np.zeros(count, np.uint8)
    kept[parts[groups == np.bincount(groups, weights=areas[parts]).argmax()]] = 255
    pruned = np.zeros_like(mask)
    pruned[window] = kept[np.asarray(labels)]
    return pruned


def largest_cluster(mask: Mask) -> Mask:
    return _largest(mask, _clusters)


def largest_stack(mask: Mask) -> Mask:
    """Bridges gaps only upwards, as a stem would, and so does not join the plants of a tray."""
    return _largest(mask, _stacks)
