"""Read any thermal frame as °C. What cannot be calibrated is refused."""

import re
from pathlib import Path

import numpy as np

from phytoflow.store.arrays import Floats, Integers
from phytoflow.store.errors import UnreadableImageError
from phytoflow.tasks.sensors import flir, number_grids
from phytoflow.tasks.sensors.contract import Capture, require_size
from phytoflow.tasks.sensors.planes import read_planes
from phytoflow.tasks.sensors.thermal_files import RAW_SUFFIXES
from phytoflow.tasks.sensors.thermal_options import ThermalOptions, Unit

SCALES: dict[Unit, tuple[float, float]] = {
    "celsius": (0, 1),
    "kelvin": (273.15, 1),
    "fahrenheit": (32, 1.8),
}
"""The reading at 0 °C, and the degrees in one °C."""
USUAL_C, POSSIBLE_C = (-25, 58), (-50, 90)
"""For a scene's median if the unit is a guess (which keeps °F out), and for most of its pixels."""
SAYS_FAHRENHEIT = re.compile(r"(?i:fahrenheit)|(?:[°º\ufffd]|(?i:deg|units?)\W*)F\b|[\[(]F[\])]")
FULL_SCALE = 2**16 - 1
CALIBRATE = "Give the camera's lookup_table, or its degrees_per_count"


def _read_raw(path: Path, options: ThermalOptions) -> Integers:
    if options.shape is None:
        cause = "it has no header to give its size"
        raise UnreadableImageError(path, cause, "Give shape = [rows, columns], and a calibration")
    rows, columns = options.shape
    require_size(path, rows, columns)
    try:
        size, needed = path.stat().st_size - options.header_bytes, 2 * rows * columns
        # A few bytes may follow the pixels, such as a checksum.
        if not 0 <= size - needed < 2 * min(rows, columns):
            cause = f"{rows} × {columns} 16-bit counts take {needed:,} bytes, but it has {size:,}"
            raise UnreadableImageError(path, cause, "Check shape and header_bytes")
        counts = np.fromfile(path, "<u2", rows * columns, offset=options.header_bytes)
    except OSError as error:
        raise UnreadableImageError(path, str(error.strerror)) from error
    rough, swapped = (
        np.abs(np.diff(counts.reshape(-1, width).astype(int), axis=0)).mean()
        for width in (columns, rows)
    )
    if rough > 1.5 * swapped:
        cause = f"its rows line up as {columns} × {rows}, not as {rows} × {columns}"
        raise UnreadableImageError(path, cause, "Give shape as [rows, columns]")
    return counts.reshape(rows, columns)


def _look_up(counts: Floats, path: Path) -> tuple[Floats, str]:
    """Linear between the entries, and no data beyond them. Also gives the table's title."""
    rows, title = number_grids.read_cells(path)
    whole = all(len(cells) == 2 and "".join(cells).lstrip("-").isdecimal() for _, cells in rows)
    if whole and len({cells[0] for _, cells in rows}) < len(rows):
        # One column with decimal commas, since no count would be listed twice.
        rows = [(line, [".".join(cells)]) for line, cells in rows]
    table = number_grids.numbers_in(path, rows)
    if table.shape[1] == 1:
        table = np.column_stack([np.arange(len(table)), table])
    if table.shape[1] != 2 or len(table) < 2 or (table[:, 0] % 1 != 0).any():
        cause = "it is not a list of whole counts, each followed by its temperature"
        raise UnreadableImageError(path, cause, "Keep those two columns, in that order")
    known, degrees = table[np.argsort(table[:, 0])].T
    steps = np.diff(degrees)
    if not ((steps >= 0).all() or (steps <= 0).all()):
        cause = "its temperatures have gaps, or do not change steadily with the counts"
        raise UnreadableImageError(path, cause, "Export the table again")
    return np.interp(counts, known, degrees, left=np.nan, right=np.nan), title


def _in_celsius(values: Floats, unit: Unit | None) -> Floats | None:
    """None if the values cannot be those of a scene with plants."""
    known = values[np.isfinite(values)]
    candidates: list[Unit] = [unit] if unit else ["celsius", "kelvin"]
    for zero, step in (SCALES[each] for each in candidates if known.size):
        low, median, high = (np.percentile(known, [5, 50, 95]) - zero) / step
        if POSSIBLE_C[0] < low <= high < POSSIBLE_C[1] and (
            unit or USUAL_C[0] < median < USUAL_C[1]
        ):
            return (values - zero) / step
    return None


def _unit(options: ThermalOptions, title: str) -> Unit | None:
    return options.unit or ("fahrenheit" if SAYS_FAHRENHEIT.search(title) else None)


def _implausible(path: Path, values: Floats, fix: str) -> UnreadableImageError:
    known = values[np.isfinite(values)]
    if not known.size:
        return UnreadableImageError(path, "none of its pixels has a value")
    low, high = np.percentile(known, [5, 95])
    cause = f"it reads {low:.5g} to {high:.5g}, which is not the temperature of plants"
    return UnreadableImageError(path, cause, fix)


def _calibrated(capture: Capture, counts: Floats, options: ThermalOptions) -> Floats:
    if options.degrees_per_count:
        degrees, title = counts * options.degrees_per_count + options.degrees_at_zero, ""
    else:
        degrees, title = _look_up(counts, capture.companions["lookup_table"])
    degrees[counts == FULL_SCALE] = np.nan
    if np.isfinite(degrees).sum() < np.isfinite(counts).sum() / 2:
        cause = "most of its counts are saturated or beyond the lookup table"
        raise UnreadableImageError(capture.path, cause, "Check the camera's range and the table")
    if (celsius := _in_celsius(degrees, _unit(options, title))) is None:
        raise _implausible(capture.path, degrees, "Check the calibration and its unit")
    return celsius


def read_celsius(capture: Capture, options: ThermalOptions) -> Floats:
    path, suffix, title = capture.path, capture.path.suffix.lower(), ""
    if suffix in flir.SUFFIXES:
        values = flir.read_flir(path, options.emissivity)
        if _in_celsius(values, "celsius") is None:
            raise _implausible(path, values, "Export temperatures with the camera's software")
        return values
    if suffix in number_grids.SUFFIXES:
        stored, title = number_grids.read_grid(path)
    else:
        stored = _read_raw(path, options) if suffix in RAW_SUFFIXES else read_planes(path, 1)[0]
    values, is_counts = stored.astype(float), stored.dtype.kind != "f"
    values[np.isinf(values)] = np.nan
    # Software that cuts out the plant fills the rest with zeros.
    if (blank := values == 0).mean() > 0.1:
        values[blank] = np.nan
    has_calibration = options.degrees_per_count or options.lookup_table
    may_be_degrees = not is_counts or (options.unit and not has_calibration)
    if may_be_degrees and (celsius := _in_celsius(values, _unit(options, title))) is not None:
        return celsius
    if has_calibration:
        return _calibrated(capture, values, options)
    if is_counts:
        raise UnreadableImageError(path, "it holds raw counts, with no calibration", CALIBRATE)
    raise _implausible(path, values, f"Set unit. If these are counts: {CALIBRATE.lower()}")
