"""Pick out the thermal frames in a folder."""

import re
from collections.abc import Sequence
from pathlib import Path

from phytoflow.tasks.sensors import flir, number_grids
from phytoflow.tasks.sensors.contract import Capture
from phytoflow.tasks.sensors.planes import PICTURE_SUFFIXES, count_planes
from phytoflow.tasks.sensors.thermal_options import ThermalOptions

RAW_SUFFIXES = frozenset({".raw", ".dat", ".bin"})
ARRAY_SUFFIXES = PICTURE_SUFFIXES | {".npy"}
SAYS_THERMAL = re.compile(
    r"(?<![a-z])(thermal|thermogram|flir|irimage|irrawframe|ir[12](?!\d))(?![a-z])"
)
"""Not plain IR, which may be near infrared, nor IR64, which is a rice."""
MASK = re.compile(r"[-_ ]mask$", re.IGNORECASE)
LEADING_LETTERS = re.compile(r"\D{0,4}")


def _is_named(path: Path) -> bool:
    folder = path.parent.name.lower()
    return bool(SAYS_THERMAL.search(path.name.lower()) or SAYS_THERMAL.fullmatch(folder))


def _radiometric(jpegs: list[Path], declared: bool) -> list[Path]:
    """Among photos that say nothing, the first of each folder and prefix speaks for the rest."""
    first: dict[tuple[object, ...], bool] = {}
    found = []
    for path in jpegs:
        series = (path.parts[:-1], *LEADING_LETTERS.findall(path.name)[:1])
        if series not in first:
            first[series] = flir.is_radiometric(path)
        # Cameras save an ordinary photo between the thermograms, so each of those is looked at.
        if (declared or first[series] or _is_named(path)) and flir.is_radiometric(path):
            found.append(path)
    return found


def _is_frame(path: Path, declared: bool) -> bool:
    suffix = path.suffix.lower()
    if suffix in RAW_SUFFIXES:
        return True
    if suffix in number_grids.SUFFIXES:
        return number_grids.starts_as_grid(path, 8 if declared else 32)
    return suffix in ARRAY_SUFFIXES and count_planes(path) in (1, None)


def find_thermal(paths: Sequence[Path], options: ThermalOptions, declared: bool) -> list[Capture]:
    masks, jpegs, others, cubes = {}, [], [], set()
    for path in paths:
        suffix = path.suffix.lower()
        if suffix in PICTURE_SUFFIXES and MASK.search(path.stem):
            masks[path.parent, MASK.sub("", path.stem)] = path
        elif suffix in flir.SUFFIXES:
            jpegs.append(path)
        elif suffix == ".hdr":
            cubes.add(path.with_suffix(""))
        elif (declared or _is_named(path)) and path != options.lookup_table:
            others.append(path)
    frames = _radiometric(jpegs, declared) + [
        path
        for path in others
        if cubes.isdisjoint((path, path.with_suffix(""))) and _is_frame(path, declared)
    ]
    if declared and not frames:
        # Renderings, most likely. Reading them says so.
        frames = jpegs + [path for path in others if path.suffix.lower() in ARRAY_SUFFIXES]
    captures = []
    for path in sorted(frames):
        files = {"lookup_table": options.lookup_table, "mask": masks.get((path.parent, path.stem))}
        captures.append(Capture(path, {role: file for role, file in files.items() if file}))
    return captures
