"""Settings that are taken for granted, reach too far or reach nothing."""

from collections.abc import Iterator

import pandas as pd

from phytoflow.store.errors import some
from phytoflow.store.requests import RunRequest
from phytoflow.tasks.readiness.cameras import Camera, cameras_of
from phytoflow.tasks.readiness.files import Photo


def _of_one(camera: Camera, rows: pd.DataFrame, request: RunRequest) -> Iterator[str]:
    """`rows` has the direction and the zoom of each of its images."""
    called = f"camera {camera.name}" if camera.name else f"the {camera.modality} images"
    if camera.modality == "pointcloud" and not camera.options.get("unit"):
        yield "Point clouds are taken as millimetres. If they are not, set unit in a project file"
    if camera.base_row and not request.base_row and not rows["direction"].eq("side").any():
        yield f'base_row is not used for {called}, which has no side view. Set view = "side"'
    for setting in ("mm_per_px", "grid", "rois"):
        if getattr(camera, setting) and rows["direction"].nunique() > 1:
            yield (
                f"The same {setting} is used from the side and from above. "
                "A project file gives each camera its own"
            )
    zooms = rows.groupby("direction", dropna=False)["zoom"].transform("nunique")
    if (zooms > 1).any() and not (camera.chip_mm or camera.marker_mm):
        found = some(sorted(rows.loc[zooms > 1, "zoom"].dropna().unique()))
        yield (
            f"The zoom of {called} changes ({found}), so sizes cannot be compared across it. "
            "Give each zoom a camera with its own mm_per_px in a project file"
        )


def camera_notes(
    fields: pd.DataFrame, own: pd.DataFrame, photos: dict[str, Photo], request: RunRequest
) -> list[str]:
    used = {photo.camera.name for photo in photos.values()}
    notes = [
        f'Camera {each.name} has no image: files = "{each.files}" fits no '
        f"{each.modality or 'known'} file that an earlier camera leaves"
        for each in cameras_of(request)[:-1]
        if each.name not in used
    ]
    rows = own.reindex(columns=["zoom"]).assign(
        direction=fields["view"].str.extract("^(side|top)", expand=False),
        camera=[photos[name].camera.name for name in fields.index],
    )
    for _, seen in rows.groupby(["camera", fields["modality"]]):
        notes += _of_one(photos[seen.index[0]].camera, seen, request)
    return list(dict.fromkeys(notes))
