"""What the file names and index files of PSI PlantScreen and LemnaTec systems say."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from phytoflow.store.errors import InputError
from phytoflow.tasks.readiness.roles import header_weight, plain
from phytoflow.tasks.readiness.tables import read_table

SNAPSHOTS = "snapshotinfo.csv"
RENDERINGS = ("FishEyeCorrected", "FishEyeMasked", "Original", "ColorSegmented", "PlantMask")
"""PlantScreen saves one photo in these forms. The first that is there is measured."""
_RENDERING = re.compile(rf"(.*[-_]RGB\d)([-_].*?)({'|'.join(RENDERINGS)})(.*)")
_ANGLE = re.compile(r".*[-_]RGB1[-_](\d{1,3})[-_]")
_DEVICE = r"(?P<view>RGB\d|FC\d|IR\d|MSC\d?|VNIR\d?|SWIR\d?|(?i:scan)?3D\d?)"
PLANTSCREEN = [
    re.compile(
        r"(?P<experiment>\d+)_(?P<round>\d+)_(?P<date>\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d)_"
        rf"(?P<plant>.+?)_{_DEVICE}(?:[-_].*)?"
    ),
    re.compile(rf"(?P<experiment>\d+)-(?P<round>\d+)-(?P<plant>.+?)-{_DEVICE}(?:-.*)?"),
]
TILE = re.compile(
    r"(?i)[a-z]+[_ ](?P<view>[st]v)(?:(?<=sv)[_ ](?P<angle>\d+))?(?:.*?_z(?P<zoom>\d+))?"
)
SNAPSHOT_COLUMNS = {
    "experiment": "experiment",
    "plantbarcode": "plant",
    "timestamp": "date",
    "weightbefore": "weight_before",
    "weightafter": "weight_after",
    "wateramount": "water_amount",
}


def best_renderings(photos: Sequence[Path]) -> list[Path]:
    best: dict[object, tuple[int, Path]] = {}
    for path in photos:
        photo: object = path
        rank = 0
        if form := _RENDERING.match(path.stem):
            # A number, such as an angle, makes it another photo.
            photo = path.parent, form[1], *re.findall(r"\d+", form[2] + form[4])
            rank = RENDERINGS.index(form[3])
        best[photo] = min(best.get(photo, (rank, path)), (rank, path))
    return [path for rank, path in best.values() if rank <= RENDERINGS.index("Original")]


def plantscreen_fields(names: Sequence[str]) -> pd.DataFrame:
    """A row for each name that fits. An RGB camera's number tells the view."""
    found = {}
    for name in names:
        stem = PurePosixPath(name).stem
        if fit := PLANTSCREEN[0].fullmatch(stem) or PLANTSCREEN[1].fullmatch(stem):
            is_view = fit["view"].startswith("RGB")
            found[name] = fit.groupdict() | {"view": fit["view"] if is_view else None}
            if angle := _ANGLE.match(stem):
                found[name]["angle"] = angle[1]
    return pd.DataFrame.from_dict(found, orient="index", dtype="str")


def _snapshots(index: Path) -> dict[str, dict[Any, Any]]:
    table = read_table(index, header_weight).rename(columns=plain)
    if missing := {"id", "plantbarcode", "timestamp"} - set(table.columns):
        cause = f"it lacks the column '{min(missing)}'"
        raise InputError(index, cause, "Export it from LemnaTec again, or rename it")
    # A weight or an amount of -1 was not taken.
    table = table.replace(r"^-1(\.0*)?$", None, regex=True).dropna(subset="id")
    known = table.reindex(columns=list(SNAPSHOT_COLUMNS)).rename(columns=SNAPSHOT_COLUMNS)
    rows = known.astype(object).where(known.notna(), None).to_dict("records")
    snapshots: dict[str, dict[Any, Any]] = {}
    for line, snapshot, row in zip(table.index, table["id"], rows, strict=True):
        if snapshots.setdefault(snapshot, row)["plant"] != row["plant"]:
            raise InputError(index, f"snapshot {snapshot} has two plants", f"Correct line {line}")
    # A folder may have been renamed or flattened; its tiles still say whose they are.
    owners = table.get("tiles", table["id"]).fillna("").str.split(";").set_axis(table["id"])
    tiles = owners.explode().reset_index().drop_duplicates().set_axis(["id", "tile"], axis=1)
    alone = tiles.drop_duplicates("tile", keep=False)
    by_tile = {tile: snapshots[key] for key, tile in alone.to_numpy()}
    return by_tile | {f"snapshot{key}": row for key, row in snapshots.items()}


def lemnatec_fields(names: Sequence[str], root: Path, indexes: Sequence[str]) -> pd.DataFrame:
    """A row for each image that a SnapshotInfo.csv lists."""
    found = {}
    for index in map(PurePosixPath, indexes):
        snapshots = _snapshots(root / index)
        for path in (each for each in map(PurePosixPath, names) if index.parent in each.parents):
            if row := snapshots.get(path.parent.name) or snapshots.get(path.stem):
                tile = TILE.match(path.stem)
                found[str(path)] = row | (tile.groupdict() if tile else {})
    return pd.DataFrame.from_dict(found, orient="index", dtype="str").dropna(axis=1, how="all")
