"""Read a CSV or xlsx table as people save it. Every cell stays text, so `007` stays `007`."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from datetime import datetime, time
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import pandas as pd

from phytoflow.store.errors import InputError

Grid = dict[int, list[str]]
"""Cells by line number."""

MISSING = frozenset({"", ".", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL"})
HEADER_WITHIN = 40
MAX_MEGABYTES = 200
SAVE_AGAIN = "Save it as 'CSV UTF-8' or as .xlsx"


def _text(cell: object) -> str:
    if isinstance(cell, datetime) and cell.time() == time():
        cell = cell.date()
    elif isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = "" if cell is None else unicodedata.normalize("NFC", str(cell))
    return " ".join(re.sub("[\ufeff\u200b\x1a]", "", text).split())


def _csv_grids(path: Path) -> list[Grid]:
    """The file as each usual separator would split it."""
    text, grids = path.read_text(encoding="utf-8-sig"), []
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        grids.append({line: list(map(_text, row)) for line, row in enumerate(reader, start=1)})
    return grids


def _xlsx_grids(path: Path) -> list[Grid]:
    import openpyxl

    grids = []
    for sheet in openpyxl.load_workbook(path, data_only=True).worksheets:
        grid = {line: list(map(_text, row)) for line, row in enumerate(sheet.values, start=1)}
        # A cell merged down a column stands for each of its rows.
        for merged in sheet.merged_cells.ranges:
            for line in range(merged.min_row, merged.max_row + 1):
                grid[line][merged.min_col - 1] = grid[merged.min_row][merged.min_col - 1]
        grids.append(grid)
    return grids


def _grids(path: Path) -> list[Grid]:
    try:
        if path.stat().st_size > MAX_MEGABYTES * 10**6:
            raise InputError(path, f"it is over {MAX_MEGABYTES} MB", "Split it by experiment")
        return _xlsx_grids(path) if path.suffix.lower() in (".xlsx", ".xlsm") else _csv_grids(path)
    except UnicodeDecodeError as error:
        raise InputError(path, "it is not UTF-8 text", SAVE_AGAIN) from error
    except (BadZipFile, KeyError, ParseError, csv.Error) as error:
        raise InputError(path, f"it cannot be read as a table ({error})", SAVE_AGAIN) from error
    except OSError as error:
        raise InputError(path, str(error.strerror or error), "Check the path") from error


def _with_decimal_points(column: "pd.Series[str]") -> "pd.Series[str]":
    """1,5 is a decimal. A column of only the likes of 1,500 could be either, and is left alone."""
    values = column.dropna()
    numeric = values.str.fullmatch(r"[-+]?\d+(,\d+)?").all()
    decimal = values.str.contains(r",(?:\d\d?|\d{4,})$|^-?0,").any()
    return column.str.replace(",", ".") if numeric and decimal else column


def _frame(path: Path, grid: Grid, header_line: int) -> pd.DataFrame:
    header = [cell.strip("'\" ") for cell in grid[header_line]]
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(path, f"two columns are called '{repeated[0]}'", "Rename one")
    rows = {}
    for line, cells in grid.items():
        if line <= header_line or not any(cells) or cells == grid[header_line]:
            continue
        if any(cells[len(header) :]):
            cause = f"line {line} has {len(cells)} cells, but the header has {len(header)}"
            raise InputError(path, cause, "Put quotes around values that hold the separator")
        rows[line] = {
            name: cell for name, cell in zip(header, cells, strict=False) if cell not in MISSING
        }
    names = [name for name in header if name]
    table = pd.DataFrame(list(rows.values()), index=list(rows), columns=names, dtype="str")
    if table.empty:
        raise InputError(path, "there are no rows below the header", "Fill in the table")
    return table.apply(_with_decimal_points)


def read_table(path: Path, weight: Callable[[str], int]) -> pd.DataFrame:
    """The index is the line number in the file.

    The header is the early row with the most `weight`, or else the widest. That one choice
    also settles the separator or the sheet, and passes over titles.
    """
    candidates = [
        (grid, line)
        for grid in _grids(path)
        for line in [line for line, cells in grid.items() if any(cells)][:HEADER_WITHIN]
    ]
    if not candidates:
        raise InputError(path, "it is empty", "Fill in the table")

    def likeness(candidate: tuple[Grid, int]) -> tuple[int, int]:
        cells = [cell for cell in candidate[0][candidate[1]] if cell]
        return sum(map(weight, cells)), len(cells)

    return _frame(path, *max(candidates, key=likeness))
