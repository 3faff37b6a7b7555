"""Place the cells in each image of a tray, round after round, as Prefect tasks."""

from collections import defaultdict
from collections.abc import Mapping

from phytoflow.lineage.recorder import Recorder
from phytoflow.lineage.steps import Stage
from phytoflow.store.artifacts import Artifacts
from phytoflow.store.errors import InputError
from phytoflow.store.lineage_records import Node
from phytoflow.tasks.per_image import Results, Work, compute_missing
from phytoflow.tasks.readiness.cells import grid_of
from phytoflow.tasks.readiness.files import Photo
from phytoflow.tasks.readiness.linking import Links
from phytoflow.tasks.readiness.masks import stored_mask
from phytoflow.tasks.trays.following import follow
from phytoflow.tasks.trays.grids import fit_grid
from phytoflow.tasks.trays.layout import Layout
from phytoflow.tasks.trays.regions import place_regions, read_regions

PLACE = Stage("place-cells", 1)


def stored_layout(artifacts: Artifacts, node: Node) -> Layout:
    return Layout.model_validate_json(artifacts.get(str(node.sha256)))


def _series(links: Links, masks: Mapping[str, Node]) -> list[list[Photo]]:
    """The images of each tray by each camera, the earliest first."""
    rows = links.fields.dropna(subset="tray").sort_values(["round", "time"], kind="stable")
    series: dict[tuple[object, ...], dict[Photo, None]] = defaultdict(dict)
    labels = rows[["experiment", "tray", "modality", "view"]].fillna("").to_numpy().tolist()
    for name, key in zip(rows.index, labels, strict=True):
        if (photo := links.photo_of[name]).camera.has_cells and photo.name in masks:
            series[tuple(key)][photo] = None
    followed = [
        key[:2] for key, photos in series.items() if next(iter(photos)).camera.grid == "auto"
    ]
    if len(set(followed)) < len(followed):
        cause = "several cameras see one tray, and would not number its plants alike"
        raise InputError("--grid auto", cause, "Give the grid's rows and columns, or --rois")
    return [list(photos) for photos in series.values()]


def place_cells(recorder: Recorder, links: Links, masks: Mapping[str, Node]) -> Results:
    """A layout depends on the tray's earlier ones only, so new rounds change no old id."""
    artifacts, before = recorder.workspace.artifacts, dict[str, Node]()
    files = {photo.camera.rois for photo in links.photos}
    drawn = {
        path: (read_regions(path), recorder.snapshot(path, "metadata")) for path in files if path
    }

    def sources(photo: Photo) -> list[Node]:
        regions = drawn[photo.camera.rois][1] if photo.camera.rois else None
        return list(filter(None, [masks[photo.name], before.get(photo.name), regions]))

    def place(key: str, photo: Photo) -> tuple[Node, list[Node]]:
        mask, camera = stored_mask(artifacts, masks[photo.name]), photo.camera
        previous = stored_layout(artifacts, before[photo.name]) if photo.name in before else None
        if camera.rois:
            layout = place_regions(drawn[camera.rois][0], mask, previous)
        elif camera.grid == "auto":
            layout = follow(mask, previous)
        else:
            layout = fit_grid(mask, *grid_of(camera), previous)
        digest = artifacts.put(layout.model_dump_json().encode())
        return Node(key, "layout", photo.name, digest, {"cells": list(layout.cells)}), sources(
            photo
        )

    series, placed = _series(links, masks), Results({}, {})
    work = Work(PLACE, "Placing cells", "images_laid_out", place)
    for turn in range(max(map(len, series), default=0)):
        due = [photos[turn] for photos in series if turn < len(photos)]
        before |= {
            photos[turn].name: placed.nodes[photos[turn - 1].name]
            for photos in series
            if 0 < turn < len(photos)
        }
        keys = {
            each: PLACE.key(each.camera.grid, [node.id for node in sources(each)]) for each in due
        }
        placed |= compute_missing(recorder, work, keys)
    return placed
