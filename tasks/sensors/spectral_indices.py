"""Vegetation indices, from a reflectance spectrum."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phytoflow.store.arrays import Floats, Integers
from phytoflow.tasks.traits.definitions import Trait


class Band(NamedTuple):
    """A wavelength in nm, and the range of bands that may stand in for it."""

    centre: float
    low: float
    high: float

    def among(self, nanometres: Floats) -> Integers:
        """The numbers of those bands, from short to long."""
        inside = np.flatnonzero((nanometres >= self.low) & (nanometres <= self.high))
        return inside[np.argsort(nanometres[inside])]


def near(centre: float, reach: float = 10) -> Band:
    return Band(centre, centre - reach, centre + reach)


# A leaf's spectrum is flat enough here for the broad bands of multispectral cameras to serve.
BLUE, GREEN, RED = Band(480, 445, 495), Band(550, 535, 565), Band(670, 645, 685)
NIR = Band(800, 770, 880)


@dataclass(frozen=True)
class Index:
    name: str
    meaning: str
    formula: str
    """With {0}, {1}... for the reflectance in its bands."""
    bands: tuple[Band, ...]
    compute: Callable[..., float]

    @property
    def trait(self) -> Trait:
        formula = self.formula.format(*(f"R{band.centre:g}" for band in self.bands))
        return Trait(self.name, self.name.rpartition("_")[2], f"{self.meaning}: {formula}.")


def _contrast(name: str, meaning: str, first: Band, second: Band) -> Index:
    formula = "({0} − {1}) / ({0} + {1})"
    return Index(name, meaning, formula, (first, second), lambda a, b: (a - b) / (a + b))


def _quotient(name: str, meaning: str, first: Band, second: Band) -> Index:
    return Index(name, meaning, "{0} / {1}", (first, second), lambda a, b: a / b)


def _red_edge(trough: float, foot: float, top: float, plateau: float) -> float:
    position = 700 + 40 * ((trough + plateau) / 2 - foot) / (top - foot)
    return position if top > foot and 670 < position < 780 else math.nan


INDICES = (
    _contrast("ndvi_ratio", "Normalised difference vegetation index", NIR, RED),
    Index(
        "evi_ratio",
        "Enhanced vegetation index",
        "2.5 × ({0} − {1}) / ({0} + 6 × {1} − 7.5 × {2} + 1)",
        (NIR, RED, BLUE),
        lambda nir, red, blue: 2.5 * (nir - red) / (nir + 6 * red - 7.5 * blue + 1),
    ),
    _contrast("gndvi_ratio", "Green NDVI, for chlorophyll", NIR, GREEN),
    _contrast("pri_ratio", "Photochemical reflectance index", near(531, 6), near(570, 6)),
    _contrast(
        "ndre_ratio", "Normalised difference red edge", NIR._replace(centre=790), near(720, 15)
    ),
    Index(
        "red_edge_position_nm",
        "The middle of the red edge",
        "700 + 40 × (({0} + {3}) / 2 − {1}) / ({2} − {1})",
        (near(670), near(700, 6), near(740, 6), near(780)),
        _red_edge,
    ),
    Index(
        "psri_ratio",
        "Plant senescence reflectance index",
        "({0} − {1}) / {2}",
        (near(678), near(500), near(750)),
        lambda red, blue, nir: (red - blue) / nir,
    ),
    Index(
        "ari_ratio",
        "Anthocyanin reflectance index",
        "1 / {0} − 1 / {1}",
        (GREEN, near(700, 6)),
        lambda green, edge: 1 / green - 1 / edge,
    ),
    _quotient("wi_ratio", "Water index", near(900), near(970)),
    _contrast("ndwi_ratio", "Normalised difference water index", near(860, 20), near(1240, 20)),
    _contrast(
        "ndii_ratio", "Normalised difference infrared index", Band(820, 800, 880), near(1650, 40)
    ),
    _quotient("msi_ratio", "Moisture stress index", near(1600, 20), Band(820, 800, 880)),
    _quotient("lwi_ratio", "Leaf water index, which needs only SWIR", near(1300), near(1450)),
)


def _at(band: Band, nanometres: Floats, spectrum: Floats) -> float:
    """Interpolated between the bands in its range; the nearest, if all lie on one side."""
    usable = [each for each in band.among(nanometres) if spectrum[each] > 0]
    return np.interp(band.centre, nanometres[usable], spectrum[usable]) if usable else math.nan


def spectral_indices(nanometres: Floats, spectrum: Floats) -> dict[str, float]:
    """An index is left out if one of its bands is missing or has no reflectance above 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        values = {
            index.name: index.compute(*(_at(band, nanometres, spectrum) for band in index.bands))
            for index in INDICES
        }
    return {name: float(value) for name, value in values.items() if math.isfinite(value)}
