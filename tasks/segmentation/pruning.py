"""Keep the one plant that an image is about, and drop stray specks and neighbours.

As in the APPL pipeline, connected parts are clustered by the overlap of their bounding boxes and
the largest cluster is kept. Keeping only the largest part would cut a plant at a thin stem.
"""

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from phytoflow.store.arrays import Floats, Mask

GAP = 0.08
"""Boxes reach out by this share of their longer side, to bridge a stem too thin to be seen."""
MAX_PARTS = 2000
"""Only the largest parts are clustered, which bounds the pairwise comparison."""


def _clusters(boxes: Floats, gap: float) -> Floats:
    """A cluster number for each row of left, top, width, height."""
    reach = 1 + gap * boxes[:, 2:].max(axis=1, keepdims=True)
    starts, ends = boxes[:, :2] - reach, boxes[:, :2] + boxes[:, 2:] + reach
    reaches = (starts[:, None] <= ends[None]).all(axis=2)
    return np.asarray(connected_components(reaches & reaches.T, directed=False)[1])


def largest_cluster(mask: Mask, gap: float = GAP) -> Mask:
    left, top, width, height = cv2.boundingRect(mask)
    if not width:
        return mask
    window = np.s_[top : top + height, left : left + width]
    count, labels, statistics, _ = cv2.connectedComponentsWithStats(mask[window])
    areas = statistics[:, cv2.CC_STAT_AREA]
    parts = 1 + np.argsort(-areas[1:], kind="stable")[:MAX_PARTS]
    clusters = _clusters(statistics[parts, :4], gap)
    kept = np.zeros(count, np.uint8)
    kept[parts[clusters == np.bincount(clusters, weights=areas[parts]).argmax()]] = 255
    pruned = np.zeros_like(mask)
    pruned[window] = kept[np.asarray(labels)]
    return pruned
