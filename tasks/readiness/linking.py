"""Link each photo to its experiment, plant, round, time, modality and view."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from phytoflow.store.errors import InputError, some
from phytoflow.store.requests import RunRequest
from phytoflow.tasks.readiness.dates import DAY_FIRST_IN_NAME, date_in_name, parse_dates
from phytoflow.tasks.readiness.fields import common_fields, other_columns, settle_time_roles
from phytoflow.tasks.readiness.files import Folder, Photo
from phytoflow.tasks.readiness.labels import name_view, near_twins, unify_spellings
from phytoflow.tasks.readiness.metadata import join_table
from phytoflow.tasks.readiness.names import (
    CONVENTION,
    fields_by_convention,
    fields_by_pattern,
    without_suffix,
)
from phytoflow.tasks.readiness.roles import assign_roles
from phytoflow.tasks.readiness.rounds import number_rounds

PLANT = ["experiment", "plant_id"]
COLUMNS = [*PLANT, "genotype", "treatment", "tray", "round", "time", "modality", "view"]


@dataclass(frozen=True)
class Links:
    """What was understood. Both frames have a row for each photo, under its name."""

    folder: Folder
    fields: pd.DataFrame
    own_columns: pd.DataFrame
    pattern: str | None
    """The pattern that the names follow, if any does."""
    roles: dict[str, str]
    unmatched: list[str]
    unused_lines: list[int]
    notes: list[str]

    @property
    def title(self) -> str:
        return some(sorted(self.fields["experiment"].unique()), 2)

    @property
    def photos(self) -> list[Photo]:
        names = set(self.fields.index)
        return [photo for photo in self.folder.photos if photo.name in names]

    def of_rows(self, names: "pd.Index[str]") -> "Links":
        return replace(self, fields=self.fields.loc[names], own_columns=self.own_columns.loc[names])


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


def _from_names(
    folder: Folder, request: RunRequest
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The common fields, the pattern's other fields, and the names that fit."""
    names = [photo.name for photo in folder.photos]
    parsed = (
        fields_by_pattern(names, request.pattern)
        if request.pattern
        else fields_by_convention(names)
    )
    fitting, parsed = list(parsed.index), parsed.reindex(names)
    roles = settle_time_roles(parsed, assign_roles(parsed.columns, {}, "--pattern"))
    roles.pop("image", None)
    fields = common_fields(parsed, roles, request.date_order, request.images)
    own = other_columns(parsed, roles, fields) if request.pattern else parsed[[]]
    fields["time"] = fields["time"].fillna(_times_of(folder.photos, request))
    return fields, own, fitting


def _experiments(found: "pd.Series[str]", chosen: str | None, fallback: str) -> "pd.Series[str]":
    names = list(found.dropna().unique())
    if len(names) <= 1:
        return pd.Series(chosen or next(iter(names), fallback), found.index, dtype="str")
    if chosen and chosen not in names:
        cause = f"the images belong to several experiments ({some(names)}), and not to '{chosen}'"
        raise InputError("--experiment", cause, "Name one of them, or leave the option out")
    return found[found == chosen] if chosen else found.fillna(fallback)


def _own_ids(names: list[str]) -> "pd.Series[str]":
    """With nothing else to go by, each photo shows a plant of its own."""
    stems = Counter(map(without_suffix, names))
    ids = [name if stems[without_suffix(name)] > 1 else without_suffix(name) for name in names]
    return pd.Series(ids, names, dtype="str")


def _one_per_plant(fields: pd.DataFrame, column: str, source: Path) -> "pd.Series[str]":
    """Fills in the rows of a plant that leave it blank, and refuses two values."""
    by_plant = fields.groupby(PLANT)[column]
    if len(torn := fields[by_plant.transform("nunique") > 1].sort_values(PLANT)):
        plant = torn["plant_id"].iloc[0]
        values = torn.loc[torn["plant_id"] == plant, column].dropna().unique()
        fix = f"Give each plant an id of its own and one {column}, or pass --column plant=NAME"
        raise InputError(source, f"plant '{plant}' has several {column}s ({some(values)})", fix)
    return by_plant.transform("first")


def _trays(fields: pd.DataFrame, source: Path) -> "pd.Series[str]":
    """A plant may be moved between rounds, but cannot be in two trays in one."""
    torn = fields[fields.groupby([*PLANT, "round"], dropna=False)["tray"].transform("nunique") > 1]
    if len(torn):
        cause = f"plant '{torn['plant_id'].iloc[0]}' is in several trays at once"
        raise InputError(source, cause, "Give each plant an id that no other tray uses")
    return fields["tray"].fillna(fields.groupby(PLANT)["tray"].transform("first"))


def link(folder: Folder, request: RunRequest, default_experiment: str) -> Links:
    """The table outranks the name, and the name outranks EXIF."""
    fields, own, matched = _from_names(folder, request)
    pattern = request.pattern or (CONVENTION if matched else None)
    source, roles, unused_lines = request.metadata or request.images, {}, []
    if request.metadata:
        joined = join_table(folder.photos, fields, request, request.metadata)
        fields["plant_id"] = joined.plants
        # A stray photo must not add a round of its own.
        fields.loc[fields.index[joined.plants.isna()].difference(joined.fields.index), "time"] = (
            pd.NaT
        )
        fields = joined.fields.reindex(fields.index).fillna(fields)
        own = own.drop(columns=joined.own_columns.columns, errors="ignore").join(joined.own_columns)
        roles, unused_lines, matched = joined.roles, joined.unused_lines, list(joined.fields.index)
    elif request.columns:
        raise InputError("--column", "there is no table to take columns from", "Pass --metadata")

    experiments = _experiments(fields["experiment"], request.experiment, default_experiment)
    notes = []
    if others := len(fields) - len(experiments):
        notes.append(f"Left out, as they belong to other experiments: {others} of the images")
    fields = fields.loc[experiments.index].assign(experiment=experiments, modality=request.modality)
    notes += near_twins(fields["plant_id"])
    fields["plant_id"] = fields["plant_id"].fillna(_own_ids(list(fields.index)))
    for column in ("genotype", "treatment"):
        fields[column], spelling_notes = unify_spellings(fields[column])
        fields[column] = _one_per_plant(fields, column, source)
        notes += spelling_notes
    given = zip(fields["view"].fillna(""), fields["angle"].fillna(""), fields.index, strict=True)
    views = [name_view(view, angle, name, request.view) for view, angle, name in given]
    fields["view"] = pd.Series(views, fields.index, dtype="str")
    fields["round"] = number_rounds(fields, source)
    fields["tray"] = _trays(fields, source)
    unmatched = list(fields.index.difference(matched)) if matched else []
    return Links(
        folder,
        fields[COLUMNS],
        own.loc[fields.index],
        pattern,
        roles,
        unmatched,
        unused_lines,
        notes,
    )
