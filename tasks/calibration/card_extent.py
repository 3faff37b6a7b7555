"""Which pixels are the card: its chips, its border and a Passport's second panel, less leaves."""

from collections.abc import Sequence

import cv2
import numpy as np

from phytoflow.store.arrays import Flags, Floats, Mask, Rgb
from phytoflow.tasks.calibration.chart import Reading
from phytoflow.tasks.calibration.lattices import Lattice
from phytoflow.tasks.calibration.patches import sampled

BORDER = 1.7 + 1.1j
"""From the outer chips' centres to a Passport's edge, in pitches: at the ends, and at the sides."""
SECOND_PANEL = 4.4
"""From the chips at the hinge to the middle of a Passport's other panel, in pitches."""
OTHER_TINT = 0.15


def _tint(colours: Floats) -> Floats:
    logs = np.log(colours + np.float32(20))
    return np.asarray(logs - logs.mean(axis=-1, keepdims=True))


def _within(cells: Floats, middle: complex, half: complex) -> Flags:
    offset = cells - middle
    return np.asarray((abs(offset.real) <= half.real) & (abs(offset.imag) <= half.imag))


def card_extent(rgb: Rgb, lattice: Lattice, reading: Reading, others: Sequence[Lattice]) -> Mask:
    middle = reading.cells.mean()
    # Turned so that the card's length lies along the real axis.
    turn = 1 if np.ptp(reading.cells.real) >= np.ptp(reading.cells.imag) else 1j
    chips = (reading.cells - middle) * turn
    half = complex(chips.real.max(), chips.imag.max())

    def on_card(places: Floats) -> Floats:
        return np.asarray((lattice.cell_of(places) - middle) * turn)

    panels = [(0j, half + (0.8 + 0.8j), half + BORDER)]
    alike = [each for each in others if 0.7 < abs(each.step / lattice.step) < 1.3]
    for side in (1j, -1j):
        centre, inner = side * (half.imag + SECOND_PANEL), complex(half.real + 1.2, 2.2)
        if sum(_within(on_card(each.at(each.cells)), centre, inner).sum() for each in alike) >= 6:
            panels.append((centre, inner, complex((half + BORDER).real, 3.4)))

    def drawn(centre: complex, reach: complex) -> Mask:
        corners = centre + np.array([reach, reach.conjugate(), -reach, -reach.conjugate()])
        places = lattice.at(corners / turn + middle)
        outline = np.column_stack([places.real, places.imag]).round().astype(np.int32)
        return cv2.fillConvexPoly(np.zeros(rgb.shape[:2], np.uint8), outline, (255,))

    chip_area = np.max([drawn(centre, inner) for centre, inner, _ in panels], axis=0)
    whole = np.max([drawn(centre, outer) for centre, _, outer in panels], axis=0)
    left, top, width, height = cv2.boundingRect(whole)
    window = np.s_[top : top + height, left : left + width]
    coloured = _unlike_card(rgb, window, lattice, reading)
    _, parts = cv2.connectedComponents(coloured)
    reaching_in = np.isin(parts, parts[(coloured > 0) & (chip_area[window] == 0)])
    whole[window][reaching_in] = 0
    return np.asarray(whole)


def _unlike_card(rgb: Rgb, window: tuple[slice, slice], lattice: Lattice, reading: Reading) -> Mask:
    """Pixels that have neither the backing's tint nor that of the chip that they lie on."""
    gaps = lattice.cells[:, None] + [0.5, -0.5, 0.5j, -0.5j]
    backing = np.nanmedian(sampled(rgb, lattice.at(gaps)), axis=(0, 1))
    tints = _tint(rgb[window]) - _tint(backing)
    unlike = np.linalg.norm(tints, axis=2) > OTHER_TINT
    rows, columns = np.nonzero(unlike)
    cells = lattice.cell_of(columns + window[1].start + 1j * (rows + window[0].start)).round()
    seen = np.isin(reading.cells, lattice.cells) & np.isfinite(reading.colours[:, 0])
    for cell, colour in zip(reading.cells[seen], reading.colours[seen], strict=True):
        chip = rows[cells == cell], columns[cells == cell]
        own = _tint(colour) - _tint(backing)
        # A blurred edge is part chip and part backing.
        share = np.clip(tints[chip] @ own / (own @ own + 1e-9), 0, 1)
        unlike[chip] = np.linalg.norm(tints[chip] - share[:, None] * own, axis=1) > OTHER_TINT
    return cv2.morphologyEx(unlike.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
