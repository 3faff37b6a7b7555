"""Read the x, y and z of a PLY file or of XYZ text."""

import io
import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from phytoflow.store.arrays import Floats
from phytoflow.store.errors import UnreadableImageError

MAX_POINTS = 10_000_000
HEADER_BYTES = 2**16
NUMBER = r"""["']?[-+]?(?:[.,]?\d[\d.,]*(?:e[-+]?\d+)?|nan)["']?"""


def _require_count(path: Path, points: int) -> None:
    if points > MAX_POINTS:
        raise UnreadableImageError(path, f"it has over {MAX_POINTS:,} points", "Crop or thin it")


def _ply(path: Path) -> Floats:
    with path.open("rb") as file:
        stated = re.search(rb"element\s+vertex\s+0*([1-9]\d*)", file.read(HEADER_BYTES))
        if not stated:
            raise UnreadableImageError(path, "it has no PLY header that lists vertices")
        _require_count(path, count := int(stated[1]))
        from trimesh.exchange.ply import load_ply

        file.seek(0)
        points = np.asarray(load_ply(file, fix_texture=False, skip_materials=True)["vertices"])
    if len(points) != count:
        cause = f"its header lists {count:,} points, but it holds {len(points):,}"
        raise UnreadableImageError(path, cause)
    return points.astype(float)


def _layout(path: Path, lines: list[str]) -> tuple[int, str, list[int]]:
    """The first line of numbers, its separator, and the columns of x, y and z."""
    for number, line in enumerate(lines):
        for separator in (";", r"\s+", ","):
            cells = [cell.strip() for cell in re.split(separator, line.strip())]
            above = next((each for each in reversed(lines[:number]) if each.strip()), "")
            plain = re.sub(r"""[/#"']|\s*[(\[].*?[)\]]""", "", above).strip().lower()
            names = [name.strip() for name in re.split(separator, plain)]
            named = set("xyz") <= set(names) and len(names) == len(cells)
            columns = [names.index(axis) for axis in "xyz"] if named else [0, 1, 2]
            if len(cells) >= 3 and all(
                re.fullmatch(NUMBER, cells[column], re.I) and cells[column][-1] != ","
                for column in columns
            ):
                return number, separator, columns
    raise UnreadableImageError(path, "no line starts with x, y and z", "Export it as XYZ or PLY")


def _xyz(path: Path) -> Floats:
    with path.open("rb") as file:
        lines = 0
        for block in iter(partial(file.read, 2**24), b""):
            _require_count(path, lines := lines + block.count(b"\n"))
    with path.open(encoding="utf-8-sig") as file:
        first, separator, columns = _layout(path, file.read(HEADER_BYTES).splitlines()[:100])
    text = path.read_bytes()
    table = pd.read_csv(
        io.BytesIO(text if separator == "," else text.replace(b",", b".")),
        sep=separator,
        header=None,
        skiprows=first,
        usecols=columns,
        comment="#",
        dtype=float,
    )[columns]
    # Scanners write nan three times for a beam that did not return.
    if len(partial_points := np.flatnonzero(table.isna().sum(axis=1).isin([1, 2]))):
        cause = f"point {partial_points[0] + 1:,} lacks a coordinate"
        raise UnreadableImageError(path, cause, "Export it again")
    return table.to_numpy()


READERS = {".ply": _ply, ".xyz": _xyz}


def read_points(path: Path) -> Floats:
    """A row for each point that has a position."""
    try:
        points = READERS[path.suffix.lower()](path)
    except OSError as error:
        raise UnreadableImageError(path, str(error.strerror)) from error
    except UnicodeDecodeError as error:
        raise UnreadableImageError(path, "its text is not UTF-8", "Save it as UTF-8") from error
    except (ValueError, LookupError, TypeError) as error:
        raise UnreadableImageError(path, f"it is damaged ({error})") from error
    return np.asarray(points[np.isfinite(points).all(axis=1)])
