"""Fit a grid of so many rows and columns to the plants in one image.

Along each axis every pitch and offset is tried. Matter scores 1.5 in the middle of a cell, -0.5
between cells and 0 outside the grid, and a plant weighs about 1. No plant is counted off from
its neighbour, so an empty cell shifts nobody, and plants may touch or be in pieces.
"""

from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from phytoflow.store.arrays import Floats, Mask
from phytoflow.tasks.trays.layout import Cell, Layout, turn
from phytoflow.tasks.trays.pieces import MIN_AREA, Pieces, points_of, shrunk, typical_area
from phytoflow.tasks.trays.splitting import noting_plants

BINS = 480
"""Along the image's longer side."""
ANGLES = np.radians(np.arange(-10, 10.5))
MIN_FILL = 0.12
"""A grid spans at least this share of the frame."""
CLEAR_LEAD = 0.35
"""A fit that scores less than this above one with other names on the plants is doubtful."""
WHOLE_CELL_COST = 2.0
"""Of lying a cell away from the round before: more than one stray blob can gain."""
MIN_REGULARITY, MIN_INSIDE = 0.08, 0.8
"""The least mean cosine of the matter in the grid, and the least share of all matter in it."""


@dataclass(frozen=True)
class _Axis:
    """In bins, from the middle of the image."""

    count: int
    length: float
    before: tuple[float, float] | None = None
    """The middle and the pitch in the round before."""
    trust: float = 1


@dataclass(frozen=True)
class _Fit:
    middle: float
    pitch: float
    score: float
    doubtful: bool


def _matter(mask: Mask, cells: int, step: int) -> tuple[Floats, Floats]:
    """Places and weights. A seedling counts nearly as much as a large plant, and a speck not."""
    pieces = Pieces.of(mask)
    sizes = pieces.areas / max(typical_area(pieces.areas), 1)
    plants = np.maximum(1, pieces.boxes[:, 2:].prod(axis=1) / (mask.size / cells))
    counts = (sizes > 0.02) & (pieces.areas >= MIN_AREA)
    per_pixel = counts * plants * np.sqrt(np.minimum(sizes, 1)) / np.maximum(pieces.areas, 1)
    weights = shrunk(per_pixel.astype(np.float32)[pieces.labels], step) * step**2
    places = points_of(weights) + 0.5 - np.array(mask.shape[::-1]) / step / 2
    return places, weights[weights > 0]


def _expectation(
    axis: _Axis, middles: Floats, pitches: Floats, pitch: float, total: float
) -> Floats:
    """What a placement costs for being unlike the round before or, failing that, off centre."""
    middle, pitch = axis.before or (0, pitch)
    ends = (middles - middle) ** 2 + ((pitches - pitch) * (axis.count - 1) / 2) ** 2
    stretch = total * np.abs(np.log(pitches / pitch))
    if axis.before is None:
        return np.asarray(0.1 * np.abs(middles) / axis.length + 0.25 * stretch)
    moved = WHOLE_CELL_COST * np.minimum(ends / pitch**2, 1.2)
    return np.asarray(axis.trust * moved + np.sqrt(axis.trust) * stretch)


def _fit_axis(axis: _Axis, places: Floats, weights: Floats, pitch: float, steps: int) -> _Fit:
    """`pitch` is the one to prefer where the plants do not tell."""
    bins = np.arange(-BINS, BINS)
    profile = np.bincount(np.round(places).astype(int) + BINS, weights, len(bins))
    widest = axis.length / max(axis.count - 1, 1)
    narrowest = min(max(MIN_FILL * axis.length / axis.count, 3), widest / 2)
    pitches = np.geomspace(narrowest if axis.count > 1 else widest, widest, steps)[:, None]
    middles = np.arange(-int(axis.length / 2), axis.length / 2)
    first = middles - pitches * (axis.count - 1) / 2
    start, end = (
        np.clip(np.round(edge).astype(int) + BINS, 0, len(bins) - 1)
        for edge in (first - pitches / 2, 2 * middles - first + pitches / 2)
    )
    waves = np.cumsum(profile * np.exp(2j * np.pi * bins / pitches), axis=1)
    wave = np.take_along_axis(waves, end, 1) - np.take_along_axis(waves, start, 1)
    regular = (wave * np.exp(-2j * np.pi * first / pitches)).real
    inside = profile.cumsum()[end] - profile.cumsum()[start]
    in_frame = np.abs(middles) + (middles - first) <= axis.length / 2
    evidence = np.where(in_frame, regular + inside / 2, -np.inf)
    scores = evidence - _expectation(axis, middles, pitches, pitch, weights.sum())
    best = np.unravel_index(scores.argmax(), scores.shape)
    middle, pitch = middles[best[1]], pitches[best[0], 0]
    rivals = np.abs(middles - middle) + np.abs(pitches - pitch) * (axis.count - 1) / 2 > 0.6 * pitch
    doubtful = axis.count > 1 and (
        scores.max(where=rivals, initial=-np.inf) > scores[best] - CLEAR_LEAD
        or evidence.max(where=rivals, initial=-np.inf) > evidence[best] + 2 * CLEAR_LEAD
        or regular[best] < MIN_REGULARITY * inside[best]
    )
    return _Fit(middle, pitch, scores[best], bool(doubtful))


def _axes(shape: Floats, counts: Floats, previous: Floats | None, trust: float) -> list[_Axis]:
    """`previous` holds the corners of each cell, clockwise from its top left."""
    if previous is None:
        return [_Axis(count, length) for count, length in zip(counts, shape, strict=True)]
    sides = previous[0, [1, 3]] - previous[0, 0]
    pitches = np.linalg.norm(sides, axis=1)
    middles = sides @ (previous.mean(axis=(0, 1)) - shape / 2) / pitches
    return [_Axis(counts[at], shape[at], (middles[at], pitches[at]), trust) for at in (0, 1)]


def row_name(row: int) -> str:
    """A to Z, then AA."""
    return (row_name(row // 26 - 1) if row >= 26 else "") + ascii_uppercase[row % 26]


def cell_names(rows: int, columns: int) -> list[str]:
    """A1, A2... by row from the top and column from the left."""
    return [f"{row_name(row)}{at + 1}" for row, at in np.ndindex(rows, columns)]


def fit_grid(mask: Mask, rows: int, columns: int, previous: Layout | None) -> Layout:
    spots = ((at, row) for row, at in np.ndindex(rows, columns))
    names = dict(zip(cell_names(rows, columns), spots, strict=True))
    fitting = previous and list(previous.cells) == list(names)
    previous = previous.resized(mask.shape) if previous and fitting else None
    step = -(-max(mask.shape) // BINS)
    places, weights = _matter(mask, rows * columns, step)
    if previous and not len(places):
        return previous
    shape, counts = np.array(mask.shape[::-1]) / step, np.array([columns, rows])
    corners = np.array([c.outline for c in previous.cells.values()]) / step if previous else None
    axes = _axes(shape, counts, corners, 0.05 if previous and previous.guessed else 1)

    def fitted(angle: float, kept: Floats, pitches: Floats, steps: int) -> list[_Fit]:
        along = turn(angle) @ places.T
        return [_fit_axis(axes[at], along[at], kept[at], pitches[at], steps) for at in (0, 1)]

    kept, pitches = np.array([weights, weights]), np.full(2, (shape / counts).min())
    angle = max(
        ANGLES,
        key=lambda angle: sum(fit.score for fit in fitted(angle, kept, pitches, 60)) - abs(angle),
    )
    for _ in range(2):
        fits = fitted(angle, kept, pitches[::-1] if counts.min() > 1 else pitches, 300)
        middles, pitches = np.transpose([(fit.middle, fit.pitch) for fit in fits])
        # What lies beside the tray has no say in where its rows are, and the other way round.
        inside = np.abs(places @ turn(angle).T - middles) < pitches * counts / 2
        kept = inside.T[::-1] * weights
    left_out = bool(weights @ inside.all(axis=1) <= MIN_INSIDE * weights.sum())
    doubtful = left_out or any(fit.doubtful for fit in fits)

    def in_pixels(grid_places: Floats) -> Floats:
        turned = (middles + (grid_places - (counts - 1) / 2) * pitches) @ turn(angle)
        return np.asarray((turned + shape / 2) * step)

    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
    layout = Layout(
        cells={
            name: Cell.of(in_pixels(np.array(place)), in_pixels(place + square))
            for name, place in names.items()
        },
        shape=mask.shape,
        doubtful=doubtful,
        guessed=doubtful and (previous is None or previous.guessed),
    )
    return noting_plants(layout, mask, previous)
