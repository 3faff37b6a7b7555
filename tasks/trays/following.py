"""Find plants with no grid, and follow them from round to round using only the past.

A plant is known by its crown: a point that stays where it is while the plant covers it, and else
moves to the plant's nearest pixel. As leaves swing, it settles on the part that does not.
"""

import cv2
import numpy as np

from phytoflow.store.arrays import Floats, Integers, Mask, Rgb
from phytoflow.tasks.trays.drift import drift, spacing
from phytoflow.tasks.trays.layout import Cell, Layout, circle
from phytoflow.tasks.trays.pieces import Pieces, points_of, shrunk, typical_area
from phytoflow.tasks.trays.splitting import split

GAPS = np.geomspace(0.08, 2, 15)
"""The gaps that may lie within a plant, in sides of a square as large as a typical piece."""
SIDE_PX = 40
"""Pieces are grouped at about this many pixels to that side."""
LARGE, SMALL = 0.25, 0.02
"""Of a typical plant's area. What is smaller than LARGE is a plant only if no larger one wants it."""
MIN_SHARE = 1e-5
"""Of the image: less is a speck, even with nothing larger in view."""
MIN_AREA = 12


def _groups(mask: Mask) -> list[Integers]:
    """The pixels of each plant. Gaps are bridged up to the width at which that matters least."""
    side = np.sqrt(typical_area(Pieces.of(mask).areas))
    step = max(1, round(side / SIDE_PX), max(mask.shape) // 1200)
    small = shrunk(mask, step)
    distances = cv2.distanceTransform((small == 0).view(np.uint8), cv2.DIST_L2, 3)

    def grouped(gap: float) -> Integers:
        return cv2.connectedComponents((distances <= gap * side / step / 2).view(np.uint8))[1]

    found = small > 0
    areas = (np.bincount(grouped(gap)[found], small[found]) * step**2 / 255 for gap in GAPS)
    counts = np.array([np.count_nonzero(each > LARGE * side**2) for each in areas])
    steadiest = 2 + np.argmax(counts[4:] / np.maximum(counts[:-4], 1))
    points = points_of(mask)
    groups = grouped(GAPS[steadiest])[points[:, 1] // step, points[:, 0] // step]
    return _by_label(points, groups, groups.max())


def _by_label(points: Integers, labels: Integers, count: int) -> list[Integers]:
    order = np.argsort(labels, kind="stable")
    return np.split(points[order], np.searchsorted(labels[order], np.arange(1, count + 1)))[1:]


def _nearest(points: Integers, place: Floats) -> Integers:
    return np.asarray(points[((points - place) ** 2).sum(axis=1).argmin()])


def _layout(crowns: Floats, plants: list[Integers], shape: tuple[int, ...]) -> Layout:
    """A cell is a circle that reaches halfway to the usual neighbour, or less far if that is more
    than a plant of this size could need, so that a seedling can come up beside it."""
    spans = [np.linalg.norm(np.ptp(plant, axis=0)) for plant in plants if len(plant)]
    radius = min(spacing(crowns) / 2 if len(crowns) > 1 else np.inf, 2 + np.median(spans))
    cells = {
        str(number): Cell.of(crown, circle(crown, radius), planted=True)
        for number, crown in enumerate(crowns, start=1)
    }
    return Layout(cells=cells, shape=shape[:2])


def _reading_order(crowns: Floats) -> Integers:
    """A row ends where the next crown is lower by a good part of the distance between plants."""
    if len(crowns) < 2:
        return np.arange(len(crowns))
    downwards = np.argsort(crowns[:, 1])
    heights, apart = crowns[downwards, 1], spacing(crowns)
    rows = np.cumsum(np.diff(heights, prepend=heights[0]) > 0.3 * apart)
    return downwards[np.lexsort((crowns[downwards, 0], rows))]


def _newcomers(mask: Mask, rest: Mask, known: list[Integers]) -> list[Integers]:
    """The plants in `rest`, the part of the mask that belongs to none that is known."""
    if not cv2.countNonZero(rest):
        return []
    groups = _groups(rest)
    living = [plant for plant in known if len(plant)]
    typical = typical_area(np.array([len(plant) for plant in living or groups]))
    groups = [g for g in groups if len(g) >= max(SMALL * typical, MIN_SHARE * mask.size, MIN_AREA)]
    if living:
        # What comes in over the edge of the frame is a leaf, and not a seedling.
        last = np.array(mask.shape[::-1]) - 1
        return [group for group in groups if group.min() > 0 and (group < last).all()]
    if not (large := [group for group in groups if len(group) >= LARGE * typical]):
        return groups
    labels, _ = split(mask, _layout(_crowns(large), large, mask.shape))
    small = (group for group in groups if len(group) < LARGE * typical)
    return large + [group for group in small if not labels[group[:, 1], group[:, 0]].any()]


def _crowns(plants: list[Integers]) -> Floats:
    return np.reshape([_nearest(plant, plant.mean(axis=0)) for plant in plants], (-1, 2))


def follow(mask: Mask, picture: Rgb, previous: Layout | None) -> Layout:
    """Plants are named 1, 2... in reading order; later ones go on from the last number."""
    before = (previous or Layout(cells={}, shape=picture.shape[:2])).resized(picture.shape)
    shift, doubtful = drift(mask, before.centres())
    before = before.moved(shift)
    labels, _ = split(mask, before)
    known = _by_label(points_of(labels), labels[labels > 0], len(before.cells))
    crowns = before.centres()
    for at, plant in enumerate(known):
        if len(plant):
            crowns[at] = _nearest(plant, crowns[at])
    new = _newcomers(mask, mask * (labels == 0), known)
    if not new and not labels.any():
        return before.model_copy(update={"doubtful": False})
    new_crowns = _crowns(new)
    crowns = np.vstack([crowns, new_crowns[_reading_order(new_crowns)]])
    # Plants that vanish as others appear may be the same ones, moved too far to be followed.
    missing = sum(not len(plant) for plant in known)
    doubtful |= min(missing, len(new)) > len(known) / 10
    return _layout(crowns, known + new, mask.shape).model_copy(update={"doubtful": doubtful})
