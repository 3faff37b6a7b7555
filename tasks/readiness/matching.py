"""Find each photo's row in a metadata table. Each function gives line numbers by photo name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import Any

import pandas as pd

from phytoflow.store.errors import InputError, some
from phytoflow.tasks.readiness.dates import DATE_IN_NAME
from phytoflow.tasks.readiness.files import Photo
from phytoflow.tasks.readiness.names import without_suffix
from phytoflow.tasks.readiness.rounds import round_number


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _backwards(path: str) -> list[str]:
    """The stem, then its folders outwards."""
    parts = without_suffix(_folded(path)).replace("\\", "/").split("/")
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
        return shared, _folded(entry).endswith(_folded(photo.path.suffix)), photo.path.stem in entry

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


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", _folded(text)))


def plants_in_names(names: Iterable[str], plants: Iterable[str], source: Path) -> dict[str, str]:
    """The plant whose id stands, as whole words, in each name that has one."""
    by_words = defaultdict(list)
    for plant in set(plants):
        by_words[_words(plant)].append(plant)
    dated = {word for words in by_words for word in words if len(word) >= 8}
    found = {}
    for name in names:
        # The 12 of a date is not plant 12, but a plant's id may hold a date.
        undated = re.sub(
            DATE_IN_NAME, lambda date: date[0] if _words(date[0])[0] in dated else "/", name
        )
        words = _words(without_suffix(undated))
        spans = [
            (start, end)
            for start in range(len(words))
            for end in range(start + 1, len(words) + 1)
            if words[start:end] in by_words
        ]
        longest = [
            span
            for span in spans
            if not any(
                other != span and other[0] <= span[0] and span[1] <= other[1] for other in spans
            )
        ]
        fitting = sorted({plant for start, end in longest for plant in by_words[words[start:end]]})
        if len(fitting) > 1:
            fix = "Say where the id stands in a name, as in --pattern '{plant}_*'"
            raise InputError(source, f"{name} could show plant {' or '.join(fitting)}", fix)
        if fitting:
            found[name] = fitting[0]
    return found


def _unpadded(plant: str) -> str:
    """Spreadsheets turn 007 into 7."""
    return _folded(plant).lstrip("0") if plant.isdigit() else _folded(plant)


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
        alike[_unpadded(plant)].add(plant)

    def occasions(fields: pd.DataFrame) -> Any:
        if listed["round"].notna().any() and named["round"].notna().any():
            return fields["round"].map(round_number, na_action="ignore")
        return fields["time"].dt.date

    wanted, offered = occasions(named).to_dict(), occasions(listed).dropna().to_dict()
    matches = {}
    for name, plant in named["plant_id"].dropna().to_dict().items():
        spellings = {plant} if plant in lines else alike.get(_unpadded(plant), set())
        rows = sorted(line for spelling in spellings for line in lines[spelling])
        if offered:
            rows = [line for line in rows if offered.get(line) == wanted[name]]
        if rows:
            fix = "Give each plant one row, or add a column with the image's file name"
            matches[str(name)] = _only_row(table, rows, f"plant {plant}", source, fix)
    return matches
