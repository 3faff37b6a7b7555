"""Give each cell of a tray a row, an id and its own metadata."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from phytoflow.store.errors import InputError, some
from phytoflow.store.requests import RunRequest
from phytoflow.tasks.readiness.cameras import Camera
from phytoflow.tasks.readiness.cell_table import ListedCells
from phytoflow.tasks.readiness.labels import unify_spellings
from phytoflow.tasks.readiness.linking import Links, one_per_plant
from phytoflow.tasks.trays.grids import cell_names
from phytoflow.tasks.trays.regions import read_regions

Cells = dict[str, list[str]]
"""By the image's name."""
NUMBERED_AS_FOUND = (
    "--grid auto numbers the plants that it finds, so an empty pot shifts the rest against the "
    "table. Check the numbers in the overlay"
)


def grid_of(camera: Camera) -> tuple[int, int]:
    rows, columns = str(camera.grid).split("x")
    return int(rows), int(columns)


def _planned(camera: Camera) -> list[str]:
    if camera.rois:
        return list(read_regions(camera.rois).cells)
    return cell_names(*grid_of(camera)) if camera.grid not in (None, "auto") else []


def _spelling(cell: str) -> str:
    """a01, A-1 and A1 are one cell."""
    return re.sub(r"(?<!\d)0+(?=\d)|(?<=\D)[-_ ]+", "", cell.upper())


def _lines(listed: ListedCells, cells: Cells, planned: set[str], source: Path) -> dict[str, int]:
    """The table's line for each row. In a grid, a number counts along the rows."""
    places = pd.DataFrame({0: listed.heads, 1: listed.cells})
    is_new = ~places.join(listed.rows).duplicated()
    spelt = listed.cells[is_new].dropna().map(_spelling).groupby(listed.heads)
    by_head: dict[Any, dict[Any, str]] = {head: each.to_dict() for head, each in spelt}
    lines: dict[str, int] = {}
    for image, names in cells.items():
        counts = image in planned and not any(name.isdigit() for name in names)
        known = {str(at): name for at, name in enumerate(names, 1)} if counts else {}
        known |= {_spelling(name): name for name in names}
        for line, cell in by_head.get(listed.head_of.get(image, -1), {}).items():
            if cell not in known and image in planned:
                cause = f"line {line} has the cell '{listed.cells[line]}', which {image} has not"
                raise InputError(source, cause, f"Check the grid; its cells are {some(names)}")
            if cell in known and lines.setdefault(f"{image}#{known[cell]}", line) != line:
                cause = f"line {line} is the second for cell {known[cell]} of {image}"
                raise InputError(source, cause, "Give each cell of a tray one row")
    return lines


def _require_numbers(listed: ListedCells, source: Path) -> None:
    for line, cell in listed.cells.dropna().items():
        if not cell.isdigit():
            cause = f"line {line} has the cell '{cell}', but --grid auto numbers the plants"
            raise InputError(source, cause, "Give the grid's rows and columns, or --rois")


def _with_table(links: Links, listed: ListedCells, lines: dict[str, int], source: Path) -> Links:
    rows = listed.rows.loc[list(lines.values())].set_axis(list(lines)).reindex(links.fields.index)
    fields, notes = links.fields.copy(), list(links.notes)
    for role, column in (("plant", "plant_id"), ("genotype",) * 2, ("treatment",) * 2):
        if role in listed.roles:
            fields[column] = rows[listed.roles[role]].fillna(fields[column])
        if role in listed.roles and role != "plant":
            fields[column], spelling_notes = unify_spellings(fields[column])
            notes += spelling_notes
    in_cells = fields.dropna(subset="cell")
    places = (in_cells["tray"] + " " + in_cells["cell"]).groupby(
        [in_cells[key] for key in ("experiment", "plant_id", "round")]
    )
    if len(torn := in_cells[places.transform("nunique") > 1]):
        cause = f"plant '{torn['plant_id'].iloc[0]}' is in several cells at once"
        raise InputError(source, cause, "Give each an id of its own, or pass --column plant=")
    for column in ("genotype", "treatment"):
        fields[column] = one_per_plant(fields, column, source)
    own = rows.drop(columns=list(listed.roles.values()))
    return replace(
        links,
        fields=fields,
        own_columns=own.combine_first(links.own_columns),
        roles=links.roles | listed.roles,
        unmatched=sorted({*links.unmatched, *in_cells.index.difference(list(lines))}),
        notes=notes,
    )


def by_plant(links: Links, found: Cells, request: RunRequest) -> Links:
    """`found` has the cells that no grid and no regions give. A tray with none keeps one row."""
    trays = {name: photo.camera for name, photo in links.photo_of.items() if photo.camera.has_cells}
    if not trays:
        return links
    plans = {key: _planned(camera) for key, camera in {id(c): c for c in trays.values()}.items()}
    planned = {name: plans[id(camera)] for name, camera in trays.items() if plans[id(camera)]}
    cells = found | planned
    rows = {
        f"{image}#{cell}" if cell else image: (image, cell)
        for image in links.photo_of
        for cell in cells.get(image) or [""]
    }
    images, unmatched = [image for image, _ in rows.values()], set(links.unmatched)
    fields = links.fields.loc[images].set_axis(list(rows))
    fields["cell"] = pd.Series([cell or None for _, cell in rows.values()], fields.index, "str")
    fields["plant_id"] = (fields["tray"] + "_" + fields["cell"]).fillna(fields["plant_id"])
    links = replace(
        links,
        fields=fields,
        own_columns=links.own_columns.loc[images].set_axis(list(rows)),
        photo_of={name: links.photo_of[image] for name, (image, _) in rows.items()},
        unmatched=[name for name, (image, _) in rows.items() if image in unmatched],
    )
    if not (listed := links.listed_cells) or not (source := request.metadata):
        return links
    if not planned:
        _require_numbers(listed, source)
        links = replace(links, notes=[*links.notes, NUMBERED_AS_FOUND])
    return _with_table(links, listed, _lines(listed, cells, set(planned), source), source)
