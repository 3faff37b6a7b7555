"""Share a folder's files out among the cameras and the modalities."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import translate
from pathlib import Path

from phytoflow.store.requests import RunRequest
from phytoflow.tasks.readiness.cameras import Camera, cameras_of
from phytoflow.tasks.sensors.contract import Capture
from phytoflow.tasks.sensors.registry import SENSORS

Found = list[tuple[Capture, Camera]]


def files_of(capture: Capture) -> list[Path]:
    return [capture.path, *capture.companions.values()]


def _of_camera(camera: Camera, paths: Sequence[Path]) -> Found:
    found: Found = []
    for modality in [camera.modality] if camera.modality else reversed(SENSORS):
        own = camera.model_copy(update={"modality": modality})
        captures = SENSORS[modality].find(paths, own.sensor_options, bool(camera.modality))
        found += [(capture, own) for capture in captures]
        if taken := {path for capture in captures for path in files_of(capture)}:
            paths = [path for path in paths if path not in taken]
    return found


def find_captures(names: Mapping[Path, str], request: RunRequest) -> Found:
    """`names` has each file's path below the folder. The first camera that fits a file gets it."""
    found: Found = []
    left = dict(names)
    for camera in cameras_of(request):
        fits = re.compile(f"(?:.*/)?{translate(camera.files)}", re.IGNORECASE).match
        own = [path for path, name in left.items() if fits(name)]
        found += _of_camera(camera, own)
        for path in own:
            del left[path]
    cameras = {id(camera): camera for _, camera in found}
    is_single = len({camera.modality for camera in cameras.values()}) == 1
    filled = {
        key: camera.with_defaults(request, is_single or camera.modality == "rgb")
        for key, camera in cameras.items()
    }
    return sorted(((each, filled[id(camera)]) for each, camera in found), key=lambda f: f[0].path)
