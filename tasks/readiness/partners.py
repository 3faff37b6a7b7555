"""The other images that one depends on: the photo for its mask, and its tray's earlier rounds."""

from collections import defaultdict

import pandas as pd

from phytoflow.store.errors import InputError
from phytoflow.tasks.readiness.files import Photo


def mask_sources(fields: pd.DataFrame, photos: dict[str, Photo]) -> dict[str, Photo]:
    """Of the same plant and round: the one in the same view, the only one, or the top view."""
    if not any(photo.camera.mask_from for photo in photos.values()):
        return {}
    sources = {}
    visits = [fields[key] for key in ("experiment", "plant_id", "round")]
    for _, views in fields["view"].fillna("").groupby(visits):
        cameras = {name: photos[name].camera for name in views.index}
        for name, camera in cameras.items():
            offered = views[[camera.takes_from(each) for each in cameras.values()]]
            is_open = not views[name].startswith("side")
            fitting = [offered[offered == views[name]]]
            fitting += [offered, offered[offered.str.startswith("top")]] * is_open
            if only := next((each.index[0] for each in fitting if len(each) == 1), None):
                sources[name] = photos[only]
    return sources


def tray_series(
    fields: pd.DataFrame, photos: dict[str, Photo], sources: dict[str, Photo]
) -> list[list[Photo]]:
    """An image that takes its cells with its mask is in none."""
    rows = fields.dropna(subset="tray").sort_values(["round", "time"], kind="stable")
    series: dict[tuple[str, ...], list[Photo]] = defaultdict(list)
    labels = rows[["experiment", "tray", "modality", "view"]].fillna("").to_numpy().tolist()
    for name, key in zip(rows.index, labels, strict=True):
        camera = photos[name].camera
        is_given = camera.mask_from and (
            name not in sources or sources[name].camera.cells == camera.cells
        )
        if camera.has_cells and not is_given:
            series[(*key, camera.name)].append(photos[name])
    followed = [key[:2] for key, each in series.items() if each[0].camera.grid == "auto"]
    if len(set(followed)) < len(followed):
        cause = "several cameras see one tray, and would not number its plants alike"
        fix = "Give the grid's rows and columns, or set mask_from for all cameras but one"
        raise InputError("--grid auto", cause, fix)
    return list(series.values())
