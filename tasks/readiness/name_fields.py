"""What the paths of a folder's images say of them, with no table."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

import pandas as pd

from phytoflow.store.errors import InputError
from phytoflow.store.requests import RunRequest
from phytoflow.tasks.readiness.dates import (
    DATE_IN_NAME,
    DAY_FIRST_IN_NAME,
    date_in_name,
    parse_dates,
)
from phytoflow.tasks.readiness.facilities import lemnatec_fields, plantscreen_fields
from phytoflow.tasks.readiness.fields import common_fields, other_columns, settle_time_roles
from phytoflow.tasks.readiness.files import Folder, Photo
from phytoflow.tasks.readiness.names import (
    CONVENTION,
    FRAME,
    fields_by_convention,
    fields_by_pattern,
    without_suffix,
)
from phytoflow.tasks.readiness.roles import assign_roles
from phytoflow.tasks.readiness.rounds import ROUND_IN_NAME
from phytoflow.tasks.sensors.registry import ALIASES


def _times_of(photos: list[Photo], request: RunRequest) -> "pd.Series[pd.Timestamp]":
    """From the path, and else from EXIF. A date that every path has is the experiment's own."""
    names = pd.Series({photo.name: photo.name for photo in photos}, dtype="str")
    in_path = pd.to_datetime(names.map(date_in_name))
    day_first = names[in_path.isna()].str.extract(f"({DAY_FIRST_IN_NAME})", expand=False)
    taken = pd.to_datetime(pd.Series([photo.taken for photo in photos], names.index))
    # Such a name is only a hint, so one that is ambiguous leaves the time unknown.
    with suppress(InputError):
        in_path = in_path.fillna(parse_dates(day_first, request.date_order, request.images))
    if in_path.nunique() == 1 and taken.dt.date.nunique() > 1:
        return taken
    return in_path.fillna(taken)


def _by_known_layout(folder: Folder, names: list[str]) -> tuple[pd.DataFrame, str | None]:
    indexes = [file.name for file in folder.indexes]
    layouts: dict[str, Callable[[], pd.DataFrame]] = {
        "LemnaTec": lambda: lemnatec_fields(names, folder.path, indexes),
        "PSI PlantScreen": lambda: plantscreen_fields(names),
        CONVENTION: lambda: fields_by_convention(names),
    }
    found = ((parse(), layout) for layout, parse in layouts.items())
    return next((each for each in found if len(each[0])), (pd.DataFrame(), None))


def from_names(
    folder: Folder, request: RunRequest
) -> tuple[pd.DataFrame, pd.DataFrame, list[str], str | None]:
    """The common fields, the names' other fields, the names that fit, and what they fit."""
    names, pattern = [photo.name for photo in folder.photos], request.pattern
    if pattern:
        parsed = fields_by_pattern(names, pattern)
    else:
        parsed, pattern = _by_known_layout(folder, names)
    fitting, parsed = list(parsed.index), parsed.reindex(names)
    roles = settle_time_roles(parsed, assign_roles(parsed.columns, {}, "--pattern"))
    roles.pop("image", None)
    fields = common_fields(parsed, roles, request.date_order, request.images)
    own = other_columns(parsed, roles, fields)
    fields["time"] = fields["time"].fillna(_times_of(folder.photos, request))
    return fields, own, fitting, pattern


def own_ids(names: list[str]) -> "pd.Series[str]":
    """With nothing else to go by, each photo shows a plant of its own."""
    stems = Counter(map(without_suffix, names))
    ids = [name if stems[without_suffix(name)] > 1 else without_suffix(name) for name in names]
    return pd.Series(ids, names, dtype="str")


def own_tray_ids(modalities: "pd.Series[str]") -> "pd.Series[str]":
    """Images whose names differ only in a date, a round or their modality show the same tray."""
    varying = [DATE_IN_NAME, DAY_FIRST_IN_NAME, ROUND_IN_NAME.removeprefix("(?i)")]
    if modalities.nunique() > 1:
        varying += [
            rf"(?<![^\W_])(?:{'|'.join(ALIASES)})(?![^\W_])",
            FRAME.pattern.removeprefix("(?i)"),
        ]
    drop = re.compile("|".join(varying), re.IGNORECASE)
    rest = (drop.sub("", without_suffix(name)) for name in modalities.index)
    tidied = [re.sub(r"([-_ /])[-_ /]+", r"\1", each).strip("-_ /") or "tray" for each in rest]
    return pd.Series(tidied, modalities.index, dtype="str")
