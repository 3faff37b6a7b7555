"""Search another camera's view for the outline of a mask: coarsely everywhere, then finely."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from phytoflow.store.arrays import Floats, Mask

COARSE_PX, FINE_PX = 40, 112
SPANS = np.geomspace(0.15, 2, 30)
"""The sizes that are tried for the outline, as shares of the view's longer side."""
TURNS = (-8, 0, 8)
MAX_TURN = 20
MIN_SPAN_PX = 20
MIN_SHARE_IN_VIEW = 0.5
STARTS_PER_VIEW = 6


@dataclass(frozen=True)
class Fit:
    matrix: Floats
    agreement: float
    """The correlation of the edges in and around the outline."""

    @property
    def mirrored(self) -> bool:
        return bool(np.linalg.det(self.matrix) < 0)


def _similarity(
    scale: float, source: Floats, target: Floats, turn: float = 0, flip: int = 1
) -> Floats:
    """It takes `source` to `target`."""
    linear = cv2.getRotationMatrix2D((0, 0), turn, scale)[:, :2] * [flip, 1]
    return np.vstack([np.column_stack([linear, target - linear @ source]), [0, 0, 1]])


def _scale(matrix: Floats) -> float:
    return math.sqrt(abs(np.linalg.det(matrix)))


def warped(
    image: Floats, matrix: Floats, size: Sequence[int], border: int = cv2.BORDER_CONSTANT
) -> Floats:
    """Halved first, as often as it shrinks, or thin leaves would fall between the samples."""
    while _scale(matrix) < 0.4:
        image, matrix = cv2.pyrDown(image), matrix @ np.diag([2, 2, 1])
    return cv2.warpAffine(image, matrix[:2], size, borderMode=border)


def _edges(image: Floats, width: float) -> Floats:
    """Without what is finer or much coarser than `width`: noise, uneven light and plain areas."""
    image = image.astype(np.float32)
    return cv2.GaussianBlur(image, (0, 0), width) - cv2.GaussianBlur(image, (0, 0), 3 * width)


def _starts(outline: Floats, view: Floats) -> Iterator[tuple[float, Floats]]:
    """The best place for each size and side, as a matrix from the outline's square to the view."""
    origin, middle = np.zeros(2), np.full(2, (COARSE_PX - 1) / 2)
    centre, square = np.full(2, (FINE_PX - 1) / 2), (COARSE_PX, COARSE_PX)
    poses = [
        _similarity(COARSE_PX / FINE_PX, centre, middle, turn, flip)
        for flip, turn in product((1, -1), TURNS)
    ]
    patterns = [_edges(warped(outline, pose, square), 1) for pose in poses]
    for span in SPANS * max(view.shape):
        if span < MIN_SPAN_PX:
            continue
        shrink = _similarity(COARSE_PX / span, origin, middle)
        size = [math.ceil(side * COARSE_PX / span) + COARSE_PX for side in view.shape[::-1]]
        small = _edges(warped(view, shrink, size, cv2.BORDER_REPLICATE), 1)
        # The floor keeps faint ripples in a plain area from scoring well.
        energy = cv2.boxFilter(small**2, -1, square, anchor=(0, 0), normalize=False)
        energy = np.sqrt(energy + 0.02 * energy.max() + 1)[: 1 - COARSE_PX, : 1 - COARSE_PX]
        for pose, pattern in zip(poses, patterns, strict=True):
            scores = np.abs(cv2.matchTemplate(small, pattern, cv2.TM_CCORR)) / energy
            _, score, _, corner = cv2.minMaxLoc(scores)
            shift = _similarity(1, origin, np.array(corner))
            yield score / (cv2.norm(pattern) + 1), np.linalg.inv(shrink) @ shift @ pose


def _distinct(starts: Iterator[tuple[float, Floats]]) -> list[Floats]:
    corners = np.array([[0, FINE_PX, 0, FINE_PX], [0, 0, FINE_PX, FINE_PX], [1, 1, 1, 1]])
    kept: list[Floats] = []
    for _, matrix in sorted(starts, key=lambda start: -start[0]):
        apart = 0.15 * FINE_PX * _scale(matrix)
        if all(np.abs((matrix - other) @ corners).max() > apart for other in kept):
            kept.append(matrix)
        if len(kept) == STARTS_PER_VIEW:
            break
    return kept


def _refined(outline: Floats, view: Floats, matrix: Floats) -> Fit | None:
    """Gauss-Newton steps in scale, turn and shift, with the view's contrast left free."""
    square, centre = (FINE_PX, FINE_PX), (FINE_PX - 1) / 2
    y, x = np.indices(square, np.float32) - centre
    whole = np.full(view.shape, 255, np.uint8)
    for width, steps in ((3, 5), (1.2, 5)):
        # The outline is blurred as much as a coarse camera blurs the plant.
        pattern = _edges(cv2.GaussianBlur(outline, (0, 0), 0.5 / min(_scale(matrix), 2)), width)
        near = cv2.GaussianBlur(outline, (0, 0), 2 * width) > 5
        down, right = np.gradient(pattern)
        changes = np.dstack([pattern, right * x + down * y, down * x - right * y, right, down])
        for _ in range(steps):
            back = np.linalg.inv(matrix)
            in_view = cv2.warpAffine(whole, back[:2], square) > 127
            if outline[in_view].sum() < MIN_SHARE_IN_VIEW * outline.sum():
                return None
            used = near & in_view
            seen = _edges(warped(view, back, square, cv2.BORDER_REPLICATE), width)[used]
            gain, *step = np.linalg.lstsq(changes[used], seen)[0]
            if abs(gain) < 0.005:
                return None
            grow, turn, *shift = np.clip(
                np.divide(step, gain), [-0.1, -0.1, -5, -5], [0.1, 0.1, 5, 5]
            )
            middle = np.full(2, centre)
            matrix = matrix @ _similarity(1 - grow, middle, middle - shift, math.degrees(turn))
    turned = math.degrees(math.atan2(matrix[0, 1], matrix[1, 1]))
    if abs(turned) > MAX_TURN or _scale(matrix) * FINE_PX < MIN_SPAN_PX:
        return None
    agreement = pattern[used] @ seen / np.linalg.norm(pattern[used]) / np.linalg.norm(seen)
    return Fit(matrix, abs(float(agreement)))


def fits(mask: Mask, views: Sequence[Floats]) -> list[Fit]:
    """The likeliest ways to lay the mask on grey views of one size. Dark matches as bright does."""
    # The box leaves out the outermost pixels, since a far speck would shrink the outline.
    sums = (np.count_nonzero(mask, axis=axis).cumsum() for axis in (0, 1))
    box = np.array([np.searchsorted(each, each[-1] * np.array([0.01, 0.99])) for each in sums])
    middle, span = box.mean(axis=1), np.ptp(box, axis=1).max() + 1
    to_square = _similarity(0.8 * FINE_PX / span, middle, np.full(2, (FINE_PX - 1) / 2))
    outline = warped(mask, to_square, (FINE_PX, FINE_PX))
    # Finer detail than this would only cost time.
    zoom = min(1, 640 / max(views[0].shape))
    shrink = _similarity(zoom, np.zeros(2), np.zeros(2))
    size = [math.ceil(side * zoom) for side in views[0].shape[::-1]]
    small = [warped(view, shrink, size, cv2.BORDER_REPLICATE) for view in views]
    found = (
        _refined(outline, view, start)
        for view in small
        for start in _distinct(_starts(outline, view))
    )
    return [
        Fit(np.linalg.inv(shrink) @ fit.matrix @ to_square, fit.agreement) for fit in found if fit
    ]
