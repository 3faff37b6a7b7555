"""Link each photo to its experiment, plant, round, time, modality and view."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from phytoflow.store.errors import InputError, some
from phytoflow.store.requests import RunRequest
from phytoflow.tasks.readiness.cell_table import ListedCells
from phytoflow.tasks.readiness.dates import (
    DATE_IN_NAME,
    DAY_FIRST_IN_NAME,
    date_in_name,
    parse_dates,
)
from phytoflow.tasks.readiness.facilities import lemnatec_fields, plantscreen_fields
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
from phytoflow.tasks.readiness.rounds import ROUND_IN_NAME, number_rounds

PLANT = ["experiment", "plant_id"]
COLUMNS = [*PLANT, "genotype", "treatment", "tray", "cell", "round", "time", "modality", "view"]


@dataclass(frozen=True)
class Links:
    """What was understood. Both frames have a row for each image, under its name.

    `cells.by_plant` then gives each cell of a tray a row of its own, named IMAGE#CELL.
    """

    folder: Folder
    fields: pd.DataFrame
    own_columns: pd.DataFrame
    photo_of: dict[str, Photo]
    """By the row's name."""
    pattern: str | None
    """The pattern that the names follow, if any does."""
    roles: dict[str, str]
    unmatched: list[str]
    unused_lines: list[int]
    notes: list[str]
    listed_cells: ListedCells | None
    mask_sources: dict[str, Photo]
    """The photo whose mask is carried over, by the name of the image that takes it."""

    @property
    def title(self) -> str:
        return some(sorted(self.fields["experiment"].unique()), 2)

    @property
    def photos(self) -> list[Photo]:
        return list({photo.name: photo for photo in self.photo_of.values()}.values())

    @property
    def unplanned(self) -> list[str]:
        """The rows whose plants are known only once the image is segmented."""
        return [name for name, photo in self.photo_of.items() if photo.camera.grid == "auto"]

    def of_rows(self, names: Iterable[str]) -> "Links":
        names = list(names)
        return replace(
            self,
            fields=self.fields.loc[names],
            own_columns=self.own_columns.loc[names],
            photo_of={name: self.photo_of[name] for name in names},
        )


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


def _from_names(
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


def _own_tray_ids(names: list[str]) -> "pd.Series[str]":
    """Photos of trays whose names differ only in a date or a round show the same tray."""
    timed = f"{DATE_IN_NAME}|{DAY_FIRST_IN_NAME}|{ROUND_IN_NAME.removeprefix('(?i)')}"
    rest = (re.sub(timed, "", without_suffix(name), flags=re.IGNORECASE) for name in names)
    tidied = [re.sub(r"([-_ /])[-_ /]+", r"\1", each).strip("-_ /") or "tray" for each in rest]
    return pd.Series(tidied, names, dtype="str")


def _mask_sources(fields: pd.DataFrame, photos: dict[str, Photo]) -> dict[str, Photo]:
    """Of the same plant and round: the one in the same view, the only one, or the top view."""
    if not any(photo.camera.mask_from for photo in photos.values()):
        return {}
    sources = {}
    for _, views in fields["view"].fillna("").groupby([fields[key] for key in (*PLANT, "round")]):
        cameras = {name: photos[name].camera for name in views.index}
        for name, wanted in ((name, each.mask_from) for name, each in cameras.items()):
            offered = views[
                [
                    not each.mask_from and wanted in (each.name, each.modality)
                    for each in cameras.values()
                ]
            ]
            is_open = not views[name].startswith("side")
            fitting = [offered[offered == views[name]]]
            fitting += [offered, offered[offered.str.startswith("top")]] * is_open
            if only := next((each.index[0] for each in fitting if len(each) == 1), None):
                sources[name] = photos[only]
    return sources


def one_per_plant(fields: pd.DataFrame, column: str, source: Path) -> "pd.Series[str]":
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
    """The table outranks the name, and the name outranks EXIF. A tray stands for its plants."""
    fields, own, matched, pattern = _from_names(folder, request)
    photos = {photo.name: photo for photo in folder.photos}
    is_tray = pd.Series([photo.camera.has_cells for photo in folder.photos], fields.index)
    fields["plant_id"] = fields["plant_id"].mask(is_tray & fields["tray"].notna(), fields["tray"])
    source, roles, unused_lines, cells = request.metadata or request.images, {}, [], None
    if request.metadata:
        joined = join_table(folder.photos, fields, request, request.metadata)
        fields["plant_id"] = joined.plants
        # A stray photo must not add a round of its own.
        strays = fields.index[fields["plant_id"].isna()].difference(joined.fields.index)
        fields.loc[strays, "time"] = pd.NaT
        fields = joined.fields.reindex(fields.index).fillna(fields)
        own = own.drop(columns=joined.own_columns.columns, errors="ignore").join(joined.own_columns)
        roles, unused_lines, matched = joined.roles, joined.unused_lines, list(joined.fields.index)
        cells = joined.cells
    elif request.columns:
        raise InputError("--column", "there is no table to take columns from", "Pass --metadata")

    experiments = _experiments(fields["experiment"], request.experiment, default_experiment)
    notes = []
    if others := len(fields) - len(experiments):
        notes.append(f"Left out, as they belong to other experiments: {others} of the images")
    fields = fields.loc[experiments.index].assign(experiment=experiments, cell=None)
    cameras = [photos[name].camera for name in fields.index]
    fields["modality"] = pd.Series(
        [camera.modality for camera in cameras], fields.index, dtype="str"
    )
    notes += near_twins(fields["plant_id"])
    own_ids = _own_ids(list(fields.index)).mask(
        is_tray, _own_tray_ids(list(is_tray.index[is_tray]))
    )
    fields["plant_id"] = fields["plant_id"].fillna(own_ids)
    fields["tray"] = fields["tray"].mask(is_tray, fields["plant_id"])
    for column in ("genotype", "treatment"):
        fields[column], spelling_notes = unify_spellings(fields[column])
        fields[column] = one_per_plant(fields, column, source)
        notes += spelling_notes
    bands = fields.index.to_series().str.extract(
        r"(?i)(?<![a-z])(vnir|swir)(?![a-z])", expand=False
    )
    fields["view"] = fields["view"].fillna(
        bands.str.upper().where(fields["modality"] == "hyperspectral")
    )
    given = zip(
        fields["view"].fillna(""), fields["angle"].fillna(""), fields.index, cameras, strict=True
    )
    views = [name_view(view, angle, name, camera.view) for view, angle, name, camera in given]
    fields["view"] = pd.Series(views, fields.index, dtype="str")
    fields["round"] = number_rounds(fields, source)
    fields["tray"] = _trays(fields, source)
    return Links(
        folder,
        fields[COLUMNS].astype({"cell": "str"}),
        own.loc[fields.index],
        {name: photos[name] for name in fields.index},
        pattern,
        roles,
        list(fields.index.difference(matched)) if matched else [],
        unused_lines,
        notes,
        cells,
        _mask_sources(fields, photos),
    )
