"""Find each photo's row in a metadata table. Each function gives line numbers by photo name."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import Any

import pandas as pd

from phytoflow.store.errors import InputError, some
from phytoflow.tasks.readiness.files import Photo
from phytoflow.tasks.readiness.names import without_suffix
from phytoflow.tasks.readiness.plant_ids import folded, unpadded
from phytoflow.tasks.readiness.rounds import round_number


def _backwards(path: str) -> list[str]:
    """The stem, then its folders outwards."""
    parts = without_suffix(folded(path)).replace("\\", "/").split("/")
    return [part for part in reversed(parts) if part not in ("", ".", "..")] or [""]


def _shared(first: list[str], second: list[str]) -> int:
    return len(list(takewhile(bool, map(eq, first, second))))


def _only_row(table: pd.DataFrame, lines: Sequence[int], what: str, source: Path, fix: str) -> int:
    if len(lines) > 1 and len(table.loc[list(lines)].drop_duplicates()) > 1:
        raise InputError(source, f"lines {some(lines)} say different things about {what}", fix)
    return lines[0]


def match_by_image(
    photos: Sequence[Photo], table: pd.DataFrame, column: str, source: Path
) -> dict[str, int]:
    """Paths may start anywhere, use backslashes or another case, or lack the extension."""
    # A row fits a photo when the shorter of their two paths is the end of the longer.
    ending_in: dict[tuple[str, ...], list[int]] = defaultdict(list)
    exactly: dict[tuple[str, ...], list[int]] = defaultdict(list)
    entries: dict[int, str] = dict(zip(table.index, table[column].fillna(""), strict=True))
    for line, entry in entries.items():
        parts = tuple(_backwards(entry))
        exactly[parts].append(line)
        for length in range(1, len(parts) + 1):
            ending_in[parts[:length]].append(line)

    def closeness(photo: Photo, line: int) -> tuple[int, bool, bool] | None:
        entry = entries[line].replace("\\", "/")
        shared = _shared(_backwards(entry), _backwards(photo.path.as_posix()))
        if (
            shared < len(_backwards(entry))
            and (other := source.parent / entry).is_file()
            and not other.samefile(photo.path)
        ):
            return None
        return shared, folded(entry).endswith(folded(photo.path.suffix)), photo.path.stem in entry

    claims: dict[int, dict[str, tuple[int, bool, bool]]] = defaultdict(dict)
    for photo in photos:
        parts = tuple(_backwards(photo.name))
        shorter = (line for n in range(1, len(parts)) for line in exactly.get(parts[:n], []))
        fitting = sorted([*ending_in.get(parts, []), *shorter])
        scores = {line: score for line in fitting if (score := closeness(photo, line))}
        if best := [line for line in scores if scores[line] == max(scores.values())]:
            line = _only_row(table, best, photo.name, source, "Give each image one row")
            claims[line][photo.name] = scores[line]

    matches = {}
    for line, rivals in claims.items():
        closest = [name for name in rivals if rivals[name] == max(rivals.values())]
        if len(closest) > 1:
            cause = f"'{entries[line]}' (line {line}) could be {some(closest)}"
            raise InputError(source, cause, "Write each image's folder and extension too")
        matches[closest[0]] = line
    return matches


def match_by_plant(
    named: pd.DataFrame, listed: pd.DataFrame, table: pd.DataFrame, source: Path
) -> dict[str, int]:
    """`named` and `listed` are the common fields of the photos and of the table.

    A plant with several rows is told apart by round, or else by date.
    """
    lines: dict[str, list[int]] = defaultdict(list)
    alike: dict[str, set[str]] = defaultdict(set)
    plants = listed["plant_id"].dropna()
    for line, plant in zip(plants.index, plants, strict=True):
        lines[plant].append(line)
        alike[unpadded(plant)].add(plant)

    def occasions(fields: pd.DataFrame) -> Any:
        if listed["round"].notna().any() and named["round"].notna().any():
            return fields["round"].map(round_number, na_action="ignore")
        return fields["time"].dt.date

    wanted, offered = occasions(named).to_dict(), occasions(listed).dropna().to_dict()
    experiments, owners = (each["experiment"].dropna().to_dict() for each in (named, listed))
    # One experiment on each side is the same one, however it is spelt.
    choosy = any(len(set(each.values())) > 1 for each in (experiments, owners))
    matches = {}
    for name, plant in named["plant_id"].dropna().to_dict().items():
        spellings = {plant} if plant in lines else alike.get(unpadded(plant), set())
        rows = sorted(line for spelling in spellings for line in lines[spelling])
        if (experiment := experiments.get(name)) and choosy:
            rows = [line for line in rows if owners.get(line, experiment) == experiment]
        if offered:
            rows = [line for line in rows if offered.get(line) == wanted[name]]
        if rows:
            fix = "Give each plant one row, or add a column with the image's file name"
            matches[str(name)] = _only_row(table, rows, f"plant {plant}", source, fix)
    return matches
