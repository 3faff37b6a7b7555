"""What a file's name says about it."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

import pandas as pd

from phytoflow.store.errors import InputError
from phytoflow.tasks.readiness.dates import DATE_IN_NAME
from phytoflow.tasks.readiness.rgb import SUFFIXES as PHOTO_SUFFIXES

SUFFIXES = PHOTO_SUFFIXES | {
    f".{each}" for each in "fimg dumm npy raw dat bin bil bip bsq img hdr csv txt ply xyz".split()
}
FRAME = re.compile(r"(?i)_(data|fm|f?max|fv_fm)$")
"""What the main file of a capture adds to its name."""
CONVENTION = "{experiment}__{plant}__{round}"
_CONVENTION_FIELDS = ("experiment", "plant", "round", "view")
_PIECE = re.compile(r"(\{[^{}]*\}|\*+)")
_WHOLE_DATE = re.sub(r"\(\?P<\w+>", "(?:", DATE_IN_NAME.replace("(?P=dash)", "[-_.]?"))
MAX_WILDCARDS = 8
"""Matching time grows steeply with each field or * in a pattern."""


def without_suffix(name: str) -> str:
    suffix = PurePosixPath(name).suffix
    return name.removesuffix(suffix) if suffix.lower() in SUFFIXES else name


def _compiled(pattern: str) -> re.Pattern[str]:
    pieces = _PIECE.split(without_suffix(pattern.replace("\\", "/")))
    fields = [piece[1:-1] for piece in pieces[1::2] if piece[0] == "{"]
    stray_brace = any(brace in piece for piece in pieces[::2] for brace in "{}")
    if stray_brace or not fields or not all(field.isidentifier() for field in fields):
        fix = "Name each field in braces, as in '{plant}_{date}_*'"
        raise InputError("--pattern", f"'{pattern}' is not a pattern", fix)
    if len(pieces) // 2 > MAX_WILDCARDS:
        cause = f"it has over {MAX_WILDCARDS} fields and stars"
        raise InputError("--pattern", cause, "Cover the parts that do not matter with one *")
    seen, expression = set(), "(?:^|/)"
    for index, piece in enumerate(pieces):
        field = piece[1:-1]
        if index % 2 == 0:
            expression += re.escape(piece)
        elif piece[0] == "*":
            expression += "[^/]*?"
        elif field in seen:
            expression += f"(?P={field})"
        else:
            # Knowing a date's shape keeps its dashes from being taken for separators.
            dated = field == "date"
            shape = rf"{_WHOLE_DATE}|\d\d?[-_.]\w{{1,9}}[-_.]\d{{2,4}}" if dated else "[^/]+?"
            expression += f"(?P<{field}>{shape})"
            seen.add(field)
    return re.compile(expression + "$", re.IGNORECASE)


def fields_by_pattern(names: Sequence[str], pattern: str) -> pd.DataFrame:
    """A row for each name that fits. A pattern with no slash looks at the file's name alone."""
    expression = _compiled(pattern)
    matches = {name: expression.search(without_suffix(name)) for name in names}
    found = {name: match.groupdict() for name, match in matches.items() if match}
    if not found:
        cause = f"'{pattern}' fits none of the names, such as {names[0]}"
        raise InputError("--pattern", cause, "Use * for the parts that do not matter")
    return pd.DataFrame.from_dict(found, orient="index", dtype="str")


def fields_by_convention(names: Sequence[str]) -> pd.DataFrame:
    """A row for each name like experiment__plant__round, which may go on with __view."""
    parts = {name: FRAME.sub("", PurePosixPath(name).stem).split("__") for name in names}
    found = {
        name: dict(zip(_CONVENTION_FIELDS, fields, strict=False))
        for name, fields in parts.items()
        if len(fields) in (3, 4) and all(fields)
    }
    return pd.DataFrame.from_dict(found, orient="index", dtype="str")
