"""Every modality. A new one is a `Sensor`, listed here."""

from typing import Any

from phytoflow.store.errors import InputError
from phytoflow.tasks.readiness.roles import plain
from phytoflow.tasks.sensors.contract import Sensor
from phytoflow.tasks.sensors.fluorescence import FLUORESCENCE
from phytoflow.tasks.sensors.hyperspectral import HYPERSPECTRAL
from phytoflow.tasks.sensors.photos import NIR, RGB
from phytoflow.tasks.sensors.point_clouds import POINT_CLOUD
from phytoflow.tasks.sensors.roots import ROOTS
from phytoflow.tasks.sensors.thermal import THERMAL
from phytoflow.tasks.traits.definitions import SHAPE_TRAITS, Trait

_LISTED: list[tuple[Sensor[Any], str]] = [
    (RGB, "rgb1 rgb2 vis visible colour color"),
    (NIR, ""),
    (ROOTS, "roots"),
    (POINT_CLOUD, "pointclouds 3d"),
    (THERMAL, "ir ir1"),
    (FLUORESCENCE, "fluo fc fc1 psii"),
    (HYPERSPECTRAL, "multispectral spectral hsi vnir swir"),
]
"""With their other names. The last has the first pick of a folder's files."""
SENSORS = {sensor.name: sensor for sensor, _ in _LISTED}
ALIASES = {name: each.name for each, more in _LISTED for name in (each.name, *more.split())}
PHOTOS = (RGB.name, NIR.name)


def modality_named(name: str, source: str) -> str:
    if plain(name) not in ALIASES:
        raise InputError(source, f"'{name}' is not a modality", f"Use {', '.join(SENSORS)}")
    return ALIASES[plain(name)]


def traits_of(modality: str) -> tuple[Trait, ...]:
    sensor = SENSORS[modality]
    return (*SHAPE_TRAITS * sensor.in_pixels, *sensor.traits)


BY_NAME = {
    each.name: each
    for modality in reversed(SENSORS)
    for trait in traits_of(modality)
    for each in (trait, trait.calibrated)[: 1 + trait.scalable]
}
