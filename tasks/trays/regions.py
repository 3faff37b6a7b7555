"""Regions that a user drew on one image, and their places in the others."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from pydantic import BaseModel, FiniteFloat, PositiveInt, ValidationError

from phytoflow.store.arrays import Floats, Mask
from phytoflow.store.errors import InputError, some
from phytoflow.tasks.readiness.tables import read_table
from phytoflow.tasks.trays.drift import drifted
from phytoflow.tasks.trays.layout import Cell, Layout, circle
from phytoflow.tasks.trays.splitting import noting_plants

HEADINGS = {
    "name": "name|cell|label|roi|region|well|position|id|plant|plantid",
    "x": "x",
    "y": "y",
    "centre_x": "cx|cent(re|er)x|xcent(re|er)",
    "centre_y": "cy|cent(re|er)y|ycent(re|er)",
    "left": "left|bx",
    "top": "top|by",
    "radius": "radius|r",
    "width": "width|w",
    "height": "height|h",
}
COLUMNS = "Give the columns name, x, y and either radius or width and height, in pixels"
MAX_PX = 10**6
SUMMARY = r"(?i)(grand )?(totals?|sum|mean|average|sd|min|max):?"
"""The names of the rows that a spreadsheet or ImageJ adds below a table."""


@dataclass(frozen=True)
class Regions:
    path: Path
    cells: dict[str, Cell]
    shape: tuple[int, int] | None = None
    """The height and width of the image that they were drawn on, if the file says."""


class _Shape(BaseModel):
    label: str
    points: list[tuple[FiniteFloat, FiniteFloat]]
    shape_type: str = "polygon"


class _LabelMe(BaseModel):
    shapes: list[_Shape]
    imageHeight: PositiveInt
    imageWidth: PositiveInt


def _rectangle(corner: Floats, opposite: Floats) -> Floats:
    return np.array([corner, [opposite[0], corner[1]], opposite, [corner[0], opposite[1]]])


def _meaning(heading: str) -> str | None:
    word = re.sub(r"(px|pixels?)$", "", re.sub(r"[\W_]", "", heading.lower()))
    return next((role for role, words in HEADINGS.items() if re.fullmatch(words, word)), None)


def _row_outline(path: Path, line: object, row: dict[str, float]) -> Floats:
    """x and y are a circle's centre and a rectangle's top left, as in ImageJ and PlantCV."""
    corner, centre, plain, size = (
        np.array([row[across], row[down]]) if {across, down} <= row.keys() else None
        for across, down in [
            ("left", "top"),
            ("centre_x", "centre_y"),
            ("x", "y"),
            ("width", "height"),
        ]
    )
    if "radius" in row and size is None:
        if (middle := plain if centre is None else centre) is not None:
            return circle(middle, row["radius"])
    elif "radius" not in row and size is not None:
        if centre is not None:
            corner = centre - size / 2
        if (corner := plain if corner is None else corner) is not None:
            return _rectangle(corner, corner + size)
    raise InputError(path, f"line {line} is not one circle or one rectangle", COLUMNS)


def _table_outlines(path: Path) -> list[tuple[str, Floats]]:
    table = read_table(path, lambda heading: _meaning(heading) is not None)
    columns: dict[str, str] = {}
    for heading in table:
        if (role := _meaning(str(heading))) and columns.setdefault(role, str(heading)) != heading:
            cause = f"both '{columns[role]}' and '{heading}' could be the {role}"
            raise InputError(path, cause, "Remove or rename one")
    if "name" not in columns:
        raise InputError(path, "no column names the regions", COLUMNS)
    outlines = []
    names = table[columns.pop("name")].fillna("")
    names = names[~names.str.fullmatch(SUMMARY)]
    for line, name in zip(names.index, names, strict=True):
        row = {}
        for role, heading in columns.items():
            if isinstance(text := table[heading].loc[line], str):
                row[role] = float(pd.to_numeric(text, errors="coerce"))
                if (
                    not (0 if role in ("radius", "width", "height") else -MAX_PX)
                    < row[role]
                    < MAX_PX
                ):
                    cause = f"line {line} has '{text}' for its {heading}"
                    raise InputError(
                        path, cause, "Give a plain number of pixels; sizes are above 0"
                    )
        outlines.append((name, _row_outline(path, line, row)))
    return outlines


def _shape_outline(path: Path, shape: _Shape) -> Floats:
    points = np.clip(shape.points, -MAX_PX, MAX_PX)
    if shape.shape_type == "circle" and len(points) == 2:
        return circle(points[0], float(np.linalg.norm(points[1] - points[0])))
    if shape.shape_type == "rectangle" and len(points) >= 2:
        return _rectangle(points.min(axis=0), points.max(axis=0))
    if shape.shape_type == "polygon" and len(points) >= 3:
        return points
    cause = f"'{shape.label}' is a {shape.shape_type} that encloses nothing"
    raise InputError(path, cause, "Draw it as a circle, a rectangle or a polygon")


def _labelme(path: Path) -> _LabelMe:
    try:
        return _LabelMe.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(path, str(error.strerror), "Check the path") from error
    except UnicodeDecodeError as error:
        raise InputError(path, "it is not UTF-8 text", "Save it again from LabelMe") from error
    except ValidationError as error:
        problem = error.errors()[0]
        detail = f"{'.'.join(map(str, problem['loc']))} {problem['msg']}".strip()
        raise InputError(path, f"it is not LabelMe's JSON ({detail})", "Save it again") from error


def _cells(path: Path, outlines: list[tuple[str, Floats]]) -> dict[str, Cell]:
    if not outlines:
        raise InputError(path, "it holds no region", "Draw one around each plant")
    if repeated := [name for name, count in Counter(n for n, _ in outlines).items() if count > 1]:
        cause = f"several regions are called '{repeated[0]}'"
        raise InputError(path, cause, "Give each a name of its own")
    cells = {}
    for number, (name, outline) in enumerate(outlines, start=1):
        moments = cv2.moments(outline.astype(np.float32))
        if not name:
            raise InputError(path, f"region {number} has no name", "Name it")
        if moments["m00"] < 4:
            raise InputError(path, f"'{name}' covers under 4 pixels", "Give its size in pixels")
        cells[name] = Cell.of(np.array([moments["m10"], moments["m01"]]) / moments["m00"], outline)
    return cells


def read_regions(path: Path) -> Regions:
    """From LabelMe's JSON, or a table with a row for each circle or rectangle."""
    if path.suffix.lower() != ".json":
        return Regions(path, _cells(path, _table_outlines(path)))
    drawn = _labelme(path)
    outlines = [(shape.label.strip(), _shape_outline(path, shape)) for shape in drawn.shapes]
    return Regions(path, _cells(path, outlines), (drawn.imageHeight, drawn.imageWidth))


def place_regions(regions: Regions, mask: Mask, previous: Layout | None) -> Layout:
    """The regions move together, from where they were last, to follow the tray."""
    height, width = shape = mask.shape
    layout = Layout(cells=regions.cells, shape=regions.shape or shape)
    if abs(layout.shape[0] / layout.shape[1] * width / height - 1) > 0.01:
        cause = f"it was drawn on {layout.shape[1]} × {layout.shape[0]} px, not {width} × {height}"
        raise InputError(regions.path, cause, "Draw it on an image from the same camera")
    layout = layout.resized(shape)
    beyond = ((layout.centres() < 0) | (layout.centres() >= [width, height])).any(axis=1)
    if beyond.any():
        names = some(np.array(list(layout.cells))[beyond])
        cause = f"an image of {width} × {height} px does not reach to {names}"
        raise InputError(
            regions.path, cause, "Give places in pixels of the images, from the top left"
        )
    if previous and list(previous.cells) == list(layout.cells):
        shift = (previous.resized(shape).centres() - layout.centres()).mean(axis=0)
        layout = layout.moved(shift, np.eye(2))
    return noting_plants(drifted(layout, mask), mask, previous)
