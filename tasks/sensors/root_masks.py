"""Find roots as long, thin lines that are brighter or darker than what is around them."""

import math

import cv2
import numpy as np

from phytoflow.store.arrays import Floats, Mask, Rgb

SURROUNDINGS_PX, WINDOW = 256, 35
"""The background is the median over a window of this many pixels, in a picture this small."""
MIN_NOISE_DN = 2
FAINT_SDS, CLEAR_SDS = 2, 4
DIRECTIONS = 12
STROKE_PX = 15
MIN_SPAN_SHARE = 0.03
MIN_SPAN_WIDTHS = 6


def _surroundings(grey: Floats) -> Floats:
    """A median keeps the edge of a sheet or a tray as it is, so that it does not stand out."""
    step = max(1, round(math.sqrt(grey.size) / SURROUNDINGS_PX))
    small = cv2.resize(
        grey, [-(-n // step) for n in grey.shape[::-1]], interpolation=cv2.INTER_NEAREST_EXACT
    )
    return cv2.medianBlur(small, WINDOW)


def _strokes(mask: Mask) -> Mask:
    """The parts that a short straight stroke fits into, unlike grains of soil."""
    kept, half = np.zeros_like(mask), STROKE_PX // 2
    for angle in np.arange(DIRECTIONS) * math.pi / DIRECTIONS:
        steps = np.outer(np.arange(-half, half + 1), [math.sin(angle), math.cos(angle)])
        stroke = np.zeros((STROKE_PX, STROKE_PX), np.uint8)
        stroke[tuple(half + np.rint(steps).astype(int).T)] = 1
        kept |= cv2.morphologyEx(mask, cv2.MORPH_OPEN, stroke)
    return kept


def _lines(contrast: Floats, noise: Floats) -> Mask:
    faint = cv2.compare(contrast, cv2.multiply(noise, FAINT_SDS), cv2.CMP_GT)
    # An edge lies at half the root's own contrast, so that blur does not widen bright roots.
    peak = cv2.dilate(contrast, np.ones((5, 5), np.uint8))
    body = cv2.bitwise_and(faint, cv2.compare(contrast, peak // 2, cv2.CMP_GT))
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(_strokes(faint))
    spans = np.hypot(boxes[:, 2], boxes[:, 3])
    shortest = max(2 * STROKE_PX, MIN_SPAN_SHARE * math.sqrt(contrast.size))
    roots = np.zeros_like(faint)
    for label in 1 + np.flatnonzero(spans[1:] >= shortest):
        left, top, width, height, area = boxes[label]
        window = np.s_[top : top + height, left : left + width]
        part = labels[window] == label
        edges, _ = cv2.findContours(part.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        thickness = 2 * area / sum(cv2.arcLength(edge, True) for edge in edges)
        clear = np.median(peak[window][part] / noise[window][part]) >= CLEAR_SDS
        if clear and spans[label] >= MIN_SPAN_WIDTHS * thickness:
            roots[window][part] = 255
    return np.asarray(cv2.bitwise_and(cv2.dilate(roots, np.ones((3, 3), np.uint8)), body))


def find_roots(rgb: Rgb, shade: str) -> Mask:
    """`shade` is bright, dark, or auto for the one whose lines stand out more."""
    grey = cv2.GaussianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (5, 5), 0.8)
    size, around = grey.shape[::-1], _surroundings(grey)
    square = np.ones((3, 3), np.uint8)
    # At an edge in the background, a root must stand out from both sides.
    contrasts = {
        "bright": cv2.subtract(grey, cv2.resize(cv2.dilate(around, square, iterations=2), size)),
        "dark": cv2.subtract(cv2.resize(cv2.erode(around, square, iterations=2), size), grey),
    }
    deviation = _surroundings(cv2.absdiff(grey, cv2.resize(around, size)))
    noise = cv2.resize(cv2.convertScaleAbs(deviation, alpha=1.4826).clip(MIN_NOISE_DN), size)
    found = [
        (_lines(contrast, noise), contrast)
        for name, contrast in contrasts.items()
        if shade in (name, "auto")
    ]
    return max(found, key=lambda pair: cv2.sumElems(pair[0] & pair[1])[0])[0]
