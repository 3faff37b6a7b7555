"""The 24-chip ColorChecker layout, and which chip is which in a photo of it."""

from dataclasses import dataclass

import numpy as np

from phytoflow.store.arrays import Flags, Floats, Rgb
from phytoflow.tasks.calibration.lattices import Lattice
from phytoflow.tasks.calibration.patches import sampled

PUBLISHED_SRGB = np.frombuffer(
    bytes.fromhex(
        "735244 c29682 627a9d 576c43 8580b1 67bdaa "
        "d67e2c 505ba6 c15a63 5e3c6c 9dbc40 e0a32e "
        "383d96 469449 af363c e7c71f bb5695 0885a1 "
        "f3f3f2 c8c8c8 a0a0a0 7a7a79 555555 343434"
    ),
    np.uint8,
).reshape(24, 3)
"""X-Rite's values for the Classic, row by row from dark skin to black."""
LAYOUT = np.array([complex(column, row) for row, column in np.ndindex(4, 6)])
POSES = np.array([side * 1j**turn for side in (LAYOUT, LAYOUT.conj()) for turn in range(4)])
"""Four turns, then the same in a mirror, since some cameras flip their pictures."""
TOLERANCE = 0.22
"""How far a chip may be from the colour expected of it, as a difference of logarithms."""
MIN_CHIPS = 5
WHITE, BLACK = 18, 23


@dataclass(frozen=True)
class Reading:
    cells: Floats
    """The lattice's cell for each chip, in the order of PUBLISHED_SRGB unless a look-alike."""
    colours: Floats
    matched: Flags
    certain: bool
    """False if the card could lie another way, with other chips in those cells."""


def cell_colours(rgb: Rgb, lattice: Lattice, cells: Floats) -> Floats:
    """The colour in the middle of each cell; NaN where that is out of the frame or not plain."""
    across = np.linspace(-0.22, 0.22, 7)
    spots = sampled(rgb, lattice.at(cells[:, None] + (across + 1j * across[:, None]).ravel()))
    low, middle, high = np.percentile(spots, [20, 50, 80], axis=1)
    plain = (high - low).mean(axis=1) < 8 + 0.12 * middle.max(axis=1)
    return np.where(plain[:, None], middle, np.nan)


def _misfits(seen: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each chip's error in each placement, once cast, contrast and saturation are fitted, and the
    share of the placement's variance that is left."""
    weights = weights[..., None] + 1e-6

    def total(values: Floats) -> Floats:
        return np.asarray((weights * values).sum(axis=(1, 2), keepdims=True))

    expected, seen = (
        logs - (weights * logs).sum(axis=1, keepdims=True) / total(np.ones(1))
        for logs in (np.log(PUBLISHED_SRGB.clip(25) + 50.0), seen)
    )
    grey = expected.mean(axis=2, keepdims=True).repeat(3, axis=2)
    left = seen
    for part in (grey, expected - grey):
        left = left - part * np.clip(total(part * seen) / total(part**2), 0.5, 2)
    return np.sqrt((left**2).mean(axis=2)), (total(left**2) / (total(seen**2) + 1e-9)).ravel()


def read_chart(rgb: Rgb, lattice: Lattice) -> Reading | None:
    """Tries the layout in every pose and place that covers most of the lattice's squares."""
    hub = lattice.cells[np.argmin(abs(lattice.cells - lattice.cells.mean()))]
    placements = (hub + POSES[:, None] - POSES[..., None]).reshape(-1, 24)
    cells, which = np.unique(placements, return_inverse=True)
    colours, squares = (
        cell_colours(rgb, lattice, cells)[which],
        np.isin(cells, lattice.cells)[which],
    )
    plain = np.isfinite(colours[..., 0])
    if not (plain & squares).any():
        return None
    seen = np.log(np.nan_to_num(colours) + 0.2 * colours[plain & squares].max() + 1)
    errors, _ = _misfits(seen, plain & squares)
    for slack in (1.5, 1):
        errors, unexplained = _misfits(seen, plain & squares & (errors < slack * TOLERANCE))
    # The black chip is so like the backing that it seldom shows as a square.
    matched = plain & (errors < TOLERANCE) & (squares | (np.arange(24) == BLACK))
    credit = np.where(matched, 1 - (errors / TOLERANCE) ** 2, -0.2 * plain)
    scores = (credit * np.where(squares, 1, 0.5)).sum(axis=1)
    scores[len(scores) // 2 :] -= 0.1  # A mirror is the less likely.
    counts = matched.sum(axis=1)
    enough = counts >= max(MIN_CHIPS, 0.6 * squares.sum(axis=1).max())
    possible = enough & (unexplained < np.minimum(0.3, 0.02 * counts))
    # Other things have a row of greys, such as a Passport's second panel, at another pitch.
    lone_greys = (matched == plain).all(axis=1) & (counts >= max(6, len(lattice.cells)))
    possible &= matched[:, :WHITE].any(axis=1) | (lone_greys & (unexplained < 0.04))
    if not possible.any():
        return None
    best = np.argmax(np.where(possible, scores, -np.inf))
    rivals = possible & (placements != placements[best])[:, matched[best]].any(axis=1)
    certain = (scores[rivals] < scores[best] - 1).all()
    return Reading(placements[best], colours[best], matched[best], bool(certain))


def read_look_alike(rgb: Rgb, lattice: Lattice) -> Reading | None:
    """A card with colours of its own: at most 4 × 6 squares, most coloured, in hues all round."""
    columns, rows = (
        np.arange(side.min(), side.max() + 1) for side in (lattice.cells.real, lattice.cells.imag)
    )
    shorter, longer = sorted((len(columns), len(rows)))
    if len(lattice.cells) < 10 or shorter > 4 or longer > 6:
        return None
    cells = (columns + 1j * rows[:, None]).ravel()
    colours = cell_colours(rgb, lattice, cells)
    matched = np.isin(cells, lattice.cells) & np.isfinite(colours[:, 0])
    tints = np.log(colours[matched] + 20) @ np.exp(2j * np.pi / 3 * np.arange(3))
    vivid = tints[abs(tints) > 0.25]
    sixths = set(np.floor(np.angle(vivid) / (np.pi / 3)))
    if len(vivid) < 0.5 * len(lattice.cells) or len(sixths) < 4:
        return None
    return Reading(cells, colours, matched, certain=False)
