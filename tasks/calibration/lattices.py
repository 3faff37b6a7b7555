"""Equal squares in rows and columns. Places and cells are complex numbers, x + iy."""

from dataclasses import dataclass

import cv2
import numpy as np

from phytoflow.store.arrays import Floats, Rgb
from phytoflow.tasks.calibration.patches import plain_patches

MIN_SQUARES = 4
MAX_SQUARES = 1500
"""The largest are kept, so that a fine mesh takes bounded time."""


@dataclass(frozen=True)
class Lattice:
    cells: Floats
    """Those in which a square was seen."""
    origin: complex
    step: complex
    skew: complex
    """Zero if the lattice faces the camera."""

    def at(self, cells: Floats) -> Floats:
        return np.asarray(self.origin + self.step * cells + self.skew * np.conj(cells))

    def cell_of(self, places: Floats) -> Floats:
        offset = places - self.origin
        undone = np.conj(self.step) * offset - self.skew * np.conj(offset)
        return np.asarray(undone / (abs(self.step) ** 2 - abs(self.skew) ** 2))


def fit_lattice(cells: Floats, places: Floats) -> Lattice:
    """Least squares. A single row cannot show skew, so a last equation holds it weakly at zero."""
    design = np.vstack([np.column_stack([np.ones(len(cells)), cells, cells.conj()]), [0, 0, 0.3]])
    return Lattice(cells, *np.linalg.lstsq(design, np.append(places, 0))[0])


def _squares(rgb: Rgb) -> tuple[Floats, Floats]:
    """Centres, and one side of each as a vector."""
    found = []
    for outline in plain_patches(rgb):
        (x, y), (width, height), degrees = cv2.minAreaRect(outline)
        if 0.7 < width / height < 1 / 0.7 and cv2.contourArea(outline) > 0.84 * width * height:
            side = (np.sqrt(width * height) + 2) * np.exp(1j * np.radians(degrees))
            found.append((complex(x, y) - (0.5 + 0.5j), side))
    found.sort(key=lambda square: -abs(square[1]))
    centres, sides = np.array(found[:MAX_SQUARES], complex).reshape(-1, 2).T
    repeats = (abs(centres - centres[:, None]) < 0.3 * abs(sides)) & (
        abs(sides) > 0.6 * abs(sides[:, None])
    )
    first = ~np.triu(repeats, 1).any(axis=0)
    return centres[first], sides[first]


def _grown(centres: Floats, start: complex, step: complex) -> Lattice:
    lattice = Lattice(np.zeros(1, complex), start, step, 0j)
    for reach in (1.5, 3, 6, 6):
        exact = lattice.cell_of(centres)
        near = (abs(exact - exact.round()) < 0.17) & (abs(exact) < reach)
        lattice = fit_lattice(exact[near].round(), centres[near])
    return lattice


def find_lattices(rgb: Rgb) -> list[Lattice]:
    """The one with most squares comes first."""
    centres, sides = _squares(rgb)
    turn = sides / sides[:, None]
    alike = (abs(np.log(abs(turn))) < 0.25) & (abs(np.angle(turn**4)) < 4 * 0.2)
    apart = (centres - centres[:, None]) / sides[:, None]
    beside = alike & (abs(abs(apart) - 1.35) < 0.4) & (abs(np.angle(apart**4)) < 4 * 0.2)
    free, lattices = np.ones(len(centres), bool), []
    for seed in np.argsort(-beside.sum(axis=1), kind="stable"):
        if free[seed] and beside[seed].any():
            step = min(centres[beside[seed]] - centres[seed], key=abs)
            lattice = _grown(centres[alike[seed]], centres[seed], step)
            if len(lattice.cells) >= MIN_SQUARES:
                free &= ~(alike[seed] & np.isin(lattice.cell_of(centres).round(), lattice.cells))
                lattices.append(lattice)
    return sorted(lattices, key=lambda lattice: -len(lattice.cells))
