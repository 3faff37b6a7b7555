"""A line-scan cube of a plant on soil, with its references, in PSI's format."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from phytoflow.store.arrays import Floats, Mask
from phytoflow.tasks.sensors.spectral_indices import spectral_indices

VNIR_NM, SWIR_NM = (380, 900), (900, 1700)
REFERENCE_LINES = 8
NOISE_COUNTS = 12


def _bell(nanometres: Floats, centre: float, width: float) -> Floats:
    return np.asarray(np.exp(-0.5 * ((nanometres - centre) / width) ** 2))


def _water(nanometres: Floats) -> Floats:
    """Absorbance."""
    peaks = ((970, 30, 0.05), (1200, 45, 0.11), (1450, 55, 1.0), (1900, 300, 0.45))
    return np.asarray(sum(depth * _bell(nanometres, at, width) for at, width, depth in peaks))


def leaf_reflectance(nanometres: Floats, stress: float) -> Floats:
    """Stress takes chlorophyll and water away, and moves the red edge towards the blue."""
    visible = 0.04 + 0.08 * _bell(nanometres, 550, 28) + 0.09 * stress * _bell(nanometres, 610, 60)
    edge = 1 / (1 + np.exp((720 - 14 * stress - nanometres) / 10))
    dry = visible + (0.5 - 0.06 * stress - visible) * edge
    return np.asarray(dry * np.exp(-(1.2 - 0.5 * stress) * _water(nanometres)))


def _soil_reflectance(nanometres: Floats) -> Floats:
    damp = np.exp(-0.4 * _water(nanometres))
    return np.asarray(np.interp(nanometres, (380, 1300, 1700), (0.04, 0.3, 0.32)) * damp)


def _write(stem: str, lines: Iterable[Floats], nanometres: Floats, samples: int) -> None:
    with Path(f"{stem}.bil").open("wb") as file:
        rows = len([file.write(line.round().astype("<u2").tobytes()) for line in lines])
    sizes = [f"NROWS {rows}", f"NCOLS {samples}", f"NBANDS {len(nanometres)}", "NBITS 16"]
    listed = ["WAVELENGTHS", *(f"{each:.2f}" for each in nanometres), "WAVELENGTHS_END", ""]
    text = "\n".join(["BYTEORDER I", "LAYOUT BIL", *sizes, *listed])
    Path(f"{stem}.hdr").write_text(text, newline="\r\n")


def write_hyperspectral(
    stem: Path,
    plant: Mask,
    stress: float,
    rng: np.random.Generator,
    *,
    swir: bool = False,
    bands: int = 105,
) -> dict[str, float]:
    """Writes `stem`_Data.bil and its companions a line at a time, and returns the true indices."""
    low, high = SWIR_NM if swir else VNIR_NM
    nanometres, samples = np.linspace(low, high, bands).round(2), plant.shape[1]
    leaf, soil = leaf_reflectance(nanometres, stress), _soil_reflectance(nanometres)
    # The lamp is weak at the ends of the range and of the slit, and no two elements are alike.
    lamp = 20_000 * _bell(nanometres, 0.4 * low + 0.6 * high, 0.3 * (high - low))
    slit = 1 - 0.3 * np.linspace(-1, 1, samples) ** 2
    white = np.outer(lamp, slit) * rng.normal(1, 0.02, (bands, samples))
    dark = rng.normal(650, 30, white.shape)

    def counts(reflectance: Floats | float) -> Floats:
        return np.asarray(dark + white * reflectance + rng.normal(0, NOISE_COUNTS, white.shape))

    scene = (
        np.where(line > 0, leaf[:, None], soil[:, None]) * rng.uniform(0.85, 1.15, samples)
        for line in plant
    )
    _write(f"{stem}_Data", map(counts, scene), nanometres, samples)
    for name, level in (("White", 1.0), ("Dark", 0.0)):
        lines = map(counts, [level] * REFERENCE_LINES)
        _write(f"{stem}_{name}Calibration", lines, nanometres, samples)
    every_nm = np.arange(low, high + 1.0)
    return spectral_indices(every_nm, leaf_reflectance(every_nm, stress))
